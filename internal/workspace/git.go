package workspace

import (
	"os"
	"path/filepath"
	"strings"
)

// GitFolder returns the git folder of the work tree at repo: its .git, or for
// a linked worktree or a submodule, the folder that its .git file names.
func GitFolder(repo string) string {
	dotGit := filepath.Join(repo, ".git")
	if info, err := os.Stat(dotGit); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<16 {
		return dotGit // reading a FIFO would block
	}
	pointer, _ := os.ReadFile(dotGit)
	target, ok := strings.CutPrefix(strings.TrimSpace(string(pointer)), "gitdir: ")
	if !ok {
		return dotGit
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(repo, target)
	}
	return filepath.Clean(target)
}
