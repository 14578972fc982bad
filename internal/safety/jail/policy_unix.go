//go:build linux || darwin

package jail

import (
	"path/filepath"
	"slices"
)

// guarded returns the paths that must not change, with where their links lead.
func (p policy) guarded() []string {
	paths := slices.Concat(p.ReadOnly, p.Hidden)
	for _, path := range p.ReadOnly {
		if real, err := filepath.EvalSymlinks(path); err == nil && real != path {
			paths = append(paths, real)
		}
	}
	return paths
}

// pinned returns what must keep its name. Were a folder above a guarded path
// renamed, the next command would find that path unguarded.
func (p policy) pinned() (paths []string) {
	open := slices.Concat(p.Work, p.Writable, p.Lasting)
	for _, path := range slices.Concat(p.guarded(), p.Pinned, p.Work, p.Lasting) {
		for ; path != "/" && inside(open, filepath.Dir(path)); path = filepath.Dir(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// discarding returns the outermost folders where writes do not last.
func (p policy) discarding() []string {
	return slices.DeleteFunc(outermost(p.Work), func(dir string) bool { return !p.discards(dir) })
}

// below returns those of paths that are dir or lie in it.
func below(dir string, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !inside([]string{dir}, path) })
}
