// Package workspace knows where a session works: how a path given by a model
// resolves, and which paths are protected.
package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Workspace is the folders of one session. All its paths are absolute and
// resolved, and it does not change once made.
type Workspace struct {
	Options
	// Root is the git repository around Dir, unless that is Home; else Dir.
	Root string

	secrets func() []secret
	globs   []glob

	origin  *Workspace // of a private one
	mounted bool
}

// Options are what a [Workspace] is made from.
type Options struct {
	Dir      string   // the session's directory, where relative paths start
	Added    []string // more folders that count as workspace
	Home     string
	DataRoot string
	Output   string   // the session's output folder, inside DataRoot
	Archives string   // the folder of its archives, likewise
	Globs    []string // protected_paths
	// Denied, if set, reports whether a rule forbids reading a path.
	Denied func(path string) bool
}

// New resolves the options and finds the workspace's root.
func New(o Options) (*Workspace, error) {
	o.Added = slices.Clone(o.Added)
	folders := []*string{&o.Dir}
	for i := range o.Added {
		folders = append(folders, &o.Added[i])
	}
	for _, p := range folders {
		if info, err := os.Stat(*p); err != nil {
			return nil, fmt.Errorf("cannot use a folder as workspace: %w", err)
		} else if !info.IsDir() {
			return nil, fmt.Errorf("%s is not a folder", *p)
		}
	}
	for _, p := range append(folders, &o.Home, &o.DataRoot, &o.Output, &o.Archives) {
		if *p == "" {
			continue
		}
		var err error
		*p, err = Real(*p)
		if err != nil {
			return nil, err
		}
	}
	w := &Workspace{Options: o, Root: o.Dir}
	repo := RepositoryOf(o.Dir)
	if repo != "" && repo != o.Home {
		w.Root = repo
	}
	w.secrets = sync.OnceValue(w.findSecrets)
	for _, pattern := range o.Globs {
		g, err := w.newGlob(pattern)
		if err != nil {
			return nil, err
		}
		w.globs = append(w.globs, g)
	}
	return w, nil
}

// RepositoryOf returns the top of the git work tree around dir, or "".
func RepositoryOf(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// Roots returns every folder that counts as workspace.
func (w *Workspace) Roots() []string {
	return append([]string{w.Root}, w.Added...)
}

// Contains reports whether a resolved path is in the workspace.
func (w *Workspace) Contains(path string) bool {
	return Within(w.Root, path) || slices.ContainsFunc(w.Added, func(dir string) bool { return Within(dir, path) })
}

// Show returns a resolved path as a model should see it, and can give it back:
// relative to the session's directory if it is in the same tree, else absolute.
func (w *Workspace) Show(path string) string {
	if Within(w.Root, path) {
		if rel, err := filepath.Rel(w.Dir, path); err == nil {
			path = rel
		}
	}
	return filepath.ToSlash(path)
}

// Within reports whether path is dir or below it. Both are clean and absolute.
func Within(dir, path string) bool {
	if dir == "" {
		return false
	}
	rest, ok := strings.CutPrefix(Fold(path), Fold(dir))
	return ok && (rest == "" || rest[0] == filepath.Separator || dir[len(dir)-1] == filepath.Separator)
}
