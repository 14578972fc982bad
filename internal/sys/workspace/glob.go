package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// glob is an entry of protected_paths. Whatever is below a match is covered too.
type glob struct {
	base    string // resolved; empty where the pattern matches at any depth
	pattern string // below base; empty for base itself
}

// newGlob reads a pattern as git would: with no slash it matches anywhere, and
// otherwise a relative one starts at the workspace's root.
func (w *Workspace) newGlob(given string) (glob, error) {
	pattern := strings.TrimSuffix(filepath.ToSlash(given), "/")
	if !doublestar.ValidatePattern(pattern) || pattern == "" {
		return glob{}, fmt.Errorf("protected_paths: %q is not a valid glob", given)
	}
	name, anyDepth := strings.CutPrefix(pattern, "**/")
	if anyDepth || !strings.Contains(pattern, "/") && pattern != "~" {
		return glob{pattern: "**/" + name}, nil
	}
	base, rest := pattern, ""
	if strings.ContainsAny(pattern, "*?[{") {
		base, rest = doublestar.SplitPattern(pattern)
	}
	base, err := Real(w.Abs(w.Root, filepath.FromSlash(base)))
	return glob{base, rest}, err
}

// covers reports whether a path is a match or below one. The path has been through
// [Fold], and has forward slashes.
func (g glob) covers(slashed string) bool {
	rest, ok := strings.CutPrefix(slashed+"/", strings.TrimSuffix(filepath.ToSlash(Fold(g.base)), "/")+"/")
	if g.base == "" {
		rest, ok = strings.TrimPrefix(slashed, "/"), true
	}
	return ok && (g.pattern == "" || doublestar.MatchUnvalidated(Fold(g.pattern)+"/**", strings.TrimSuffix(rest, "/")))
}

// existing finds the matches. A pattern for any depth is looked for only in roots.
func (g glob) existing(roots []string) (paths []string) {
	if g.base != "" {
		roots = []string{g.base}
	}
	for _, root := range roots {
		if _, err := os.Lstat(root); (err == nil || errors.Is(err, fs.ErrPermission)) && g.pattern == "" {
			return []string{root}
		}
		_ = doublestar.GlobWalk(unreadableRecorder{root, &paths}, g.pattern, func(rel string, entry fs.DirEntry) error {
			if entry.Type()&fs.ModeSymlink == 0 { // paths are judged by where they lead
				paths = append(paths, filepath.Join(root, rel))
			}
			return nil
		}, doublestar.WithNoFollow())
	}
	return paths
}

// unreadableRecorder is the file system under root. It adds each path that it may not
// read to paths, as if it matched, because one jailed command could hide a secret in
// an unreadable folder for the next to open up.
type unreadableRecorder struct {
	root  string
	paths *[]string
}

func (n unreadableRecorder) Open(name string) (fs.File, error) { return os.DirFS(n.root).Open(name) }

func (n unreadableRecorder) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(os.DirFS(n.root), name)
	n.note(name, err)
	return info, err
}

func (n unreadableRecorder) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(os.DirFS(n.root), name)
	n.note(name, err)
	return entries, err
}

func (n unreadableRecorder) note(name string, err error) {
	if errors.Is(err, fs.ErrPermission) {
		*n.paths = append(*n.paths, filepath.Join(n.root, name))
	}
}
