package jail

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/workspace"
)

// sharedGitFolder returns the git folder outside root that a commit there
// writes to, or "". A command may have written the .git file, so it is believed
// only if the other end agrees.
func sharedGitFolder(root string) string {
	dir, err := filepath.EvalSymlinks(workspace.GitFolder(root))
	if err != nil || workspace.Within(root, dir) {
		return ""
	}
	if common := commonFolder(dir); common != dir {
		back := strings.TrimSpace(string(readRegular(filepath.Join(dir, "gitdir"))))
		if !filepath.IsAbs(back) {
			back = filepath.Join(dir, back)
		}
		if tree, _ := filepath.EvalSymlinks(filepath.Dir(back)); tree == root {
			return common
		}
		return ""
	}
	// A submodule's git folder is kept by the repository around it.
	if outer := workspace.RepositoryOf(filepath.Dir(root)); outer != "" && isGitFolder(dir) &&
		workspace.Within(filepath.Join(workspace.GitFolder(outer), "modules"), dir) {
		return dir
	}
	return ""
}

// commonFolder returns the main git folder of a linked worktree's, or else dir.
func commonFolder(dir string) string {
	if parent := filepath.Dir(dir); filepath.Base(parent) == "worktrees" && isGitFolder(filepath.Dir(parent)) {
		return filepath.Dir(parent)
	}
	return dir
}

func isGitFolder(dir string) bool {
	return exists(filepath.Join(dir, "HEAD")) && isDir(filepath.Join(dir, "objects"))
}

// guardRepository protects the files by which the user's own git, outside the
// jail, could be made to run a program.
func (p *policy) guardRepository(root string) {
	if dotGit := filepath.Join(root, ".git"); exists(dotGit) && !isDir(dotGit) {
		p.ReadOnly = append(p.ReadOnly, dotGit)
	}
	dir, err := filepath.EvalSymlinks(workspace.GitFolder(root))
	if err == nil && isDir(dir) && inside(p.Work, dir) {
		p.guardGitFolder(commonFolder(dir))
	}
}

func (p *policy) guardGitFolder(dir string) {
	// Only what exists can be made read-only, and empty ones change nothing for git.
	hooks, config := filepath.Join(dir, "hooks"), filepath.Join(dir, "config")
	_ = os.Mkdir(hooks, 0o755)
	touch(config)
	p.ReadOnly = append(p.ReadOnly, existing(hooks, config)...)
	p.Banned = append(p.Banned, filepath.Join(dir, "commondir")) // would point git at another config

	settings := readRegular(config)
	perTree := bytes.Contains(bytes.ToLower(settings), []byte("worktreeconfig"))
	trees := []string{dir}
	linked, _ := os.ReadDir(filepath.Join(dir, "worktrees"))
	for _, entry := range linked {
		tree := filepath.Join(dir, "worktrees", entry.Name())
		if entry.IsDir() {
			trees = append(trees, tree)
			p.ReadOnly = append(p.ReadOnly, existing(filepath.Join(tree, "commondir"), filepath.Join(tree, "gitdir"))...)
		}
	}
	for _, tree := range trees {
		if own := filepath.Join(tree, "config.worktree"); perTree {
			touch(own)
			p.ReadOnly = append(p.ReadOnly, existing(own)...)
		}
	}

	// A submodule's config says where its work tree is, and so its .git file.
	for line := range strings.Lines(string(settings)) {
		if tree, ok := strings.CutPrefix(strings.TrimSpace(line), "worktree = "); ok {
			if pointer := filepath.Join(dir, tree, ".git"); exists(pointer) && !isDir(pointer) && !slices.Contains(p.ReadOnly, pointer) {
				p.ReadOnly = append(p.ReadOnly, pointer)
			}
		}
	}
	for _, tree := range trees {
		_ = filepath.WalkDir(filepath.Join(tree, "modules"), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || !isGitFolder(path) {
				return nil
			}
			p.guardGitFolder(path)
			return fs.SkipDir
		})
	}
}

// touch creates a missing file, and never through a link.
func touch(path string) {
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644); err == nil {
		_ = f.Close()
	}
}

// readRegular returns nothing for a FIFO, which would block, or a huge file.
func readRegular(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}
