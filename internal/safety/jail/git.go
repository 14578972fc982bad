package jail

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// sharedGitFolder returns the git folder outside root that a commit in root writes to,
// or "". A jailed command may have forged root's .git file, so it is believed only if
// that folder names root as its worktree, or is a submodule's folder in the repository
// around root.
func sharedGitFolder(root string) string {
	dir, err := filepath.EvalSymlinks(workspace.GitFolder(root))
	if err != nil || workspace.Within(root, dir) {
		return ""
	}
	common := filepath.Dir(filepath.Dir(dir))
	if filepath.Base(filepath.Dir(dir)) == "worktrees" && isGitFolder(common) {
		back := strings.TrimSpace(string(readRegular(filepath.Join(dir, "gitdir"))))
		if !filepath.IsAbs(back) {
			back = filepath.Join(dir, back)
		}
		tree, _ := filepath.EvalSymlinks(filepath.Dir(back))
		if tree == root {
			return common
		}
		return ""
	}
	// A submodule's git folder is kept by the repository around it.
	outer := workspace.RepositoryOf(filepath.Dir(root))
	if outer != "" && isGitFolder(dir) &&
		workspace.Within(filepath.Join(workspace.GitFolder(outer), "modules"), dir) {
		return dir
	}
	return ""
}

func isGitFolder(dir string) bool {
	return exists(filepath.Join(dir, "HEAD")) && isDir(filepath.Join(dir, "objects"))
}

// guardRepository protects the files by which the user's own git, outside the jail,
// could be made to run a program. It relies on no file that an earlier command could
// have removed. If a command has made a folder unreadable to hide what is in it, the
// whole folder becomes read-only.
func (p *policy) guardRepository(root, shared string) {
	dotGit := filepath.Join(root, ".git")
	if info, err := os.Lstat(dotGit); errors.Is(err, fs.ErrPermission) || err == nil && info.Mode().IsRegular() {
		p.ReadOnly = append(p.ReadOnly, dotGit)
	}
	dir, _ := filepath.EvalSymlinks(workspace.GitFolder(root))
	dir = cmp.Or(shared, dir)
	if inside(p.Work, dir) {
		p.Pinned = append(p.Pinned, dotGit) // it may be a link
		p.guardGitFolder(dir)
	}
}

// folders lists the folders in dir, unless dir is a link.
func (p *policy) folders(dir string) (paths []string) {
	if _, err := os.Readlink(dir); err == nil {
		return nil
	}
	entries, err := os.ReadDir(dir + "/.") // with "/.", this also fails if dir lacks search permission
	if errors.Is(err, fs.ErrPermission) {
		p.ReadOnly = append(p.ReadOnly, dir)
	}
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// guard makes the named files read-only. Only a file that exists can be protected, so
// a missing one is first created empty, which changes nothing for git. If that fails,
// all of dir is protected.
func (p *policy) guard(dir string, names ...string) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if name == "hooks" {
			_ = os.Mkdir(path, 0o755)
		} else {
			touch(path)
			p.Configs = append(p.Configs, path)
		}
		if _, err := os.Lstat(path); err != nil {
			path = dir
		}
		p.ReadOnly = append(p.ReadOnly, path)
	}
}

func (p *policy) guardGitFolder(dir string) {
	p.guard(dir, "hooks", "config")
	p.Banned = append(p.Banned, filepath.Join(dir, "commondir")) // would point git at another config

	settings := string(readRegular(filepath.Join(dir, "config")))
	for _, tree := range append(p.folders(filepath.Join(dir, "worktrees")), dir) {
		if tree != dir {
			p.ReadOnly = append(p.ReadOnly, filepath.Join(tree, "commondir"), filepath.Join(tree, "gitdir"))
		}
		if strings.Contains(strings.ToLower(settings), "worktreeconfig") {
			p.guard(tree, "config.worktree")
		}
		p.guardSubmodules(filepath.Join(tree, "modules"))
	}
	// A submodule's config says where its work tree is, and so its .git file.
	for line := range strings.Lines(settings) {
		if tree, ok := strings.CutPrefix(strings.TrimSpace(line), "worktree = "); ok {
			pointer := filepath.Join(dir, tree, ".git")
			if !isDir(pointer) {
				p.ReadOnly = append(p.ReadOnly, pointer)
			}
		}
	}
}

// guardSubmodules looks at any depth, as a submodule's name may have slashes.
func (p *policy) guardSubmodules(dir string) {
	config := filepath.Join(dir, "config")
	found := exists(config) && !isDir(config)
	if found {
		p.guardGitFolder(dir)
	}
	gitsOwn := []string{"objects", "refs", "logs", "lfs", "modules", "worktrees"}
	for _, folder := range p.folders(dir) {
		if !found || !slices.Contains(gitsOwn, filepath.Base(folder)) {
			p.guardSubmodules(folder)
		}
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
	data, _ := store.ReadRegular(path, 1<<20)
	return data
}
