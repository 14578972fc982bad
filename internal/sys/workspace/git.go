package workspace

import (
	"path/filepath"
	"strings"

	"cell/internal/sys/store"
)

// GitFolder returns the git folder of the work tree at repo: its .git, or for
// a linked worktree or a submodule, the folder that its .git file names.
func GitFolder(repo string) string {
	dotGit := filepath.Join(repo, ".git")
	pointer, _ := store.ReadRegular(dotGit, 1<<16)
	target, ok := strings.CutPrefix(strings.TrimSpace(string(pointer)), "gitdir: ")
	if !ok {
		return dotGit
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(repo, target)
	}
	return filepath.Clean(target)
}
