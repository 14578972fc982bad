package undo

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"cell/internal/walk"
	"cell/internal/workspace"
)

// found is a path in the workspace. It has no info if it is not to be copied.
type found struct {
	path       string
	skip, gone bool
	info       fs.FileInfo
}

// list finds what a snapshot covers. A path that the last one covered stays
// covered, so that a new ignore rule does not look like a deletion.
func (s *Store) list(roots []name, knownOnly bool) ([]found, error) {
	all := make([]found, 0, len(s.seen))
	unread, unlisted := map[string]bool{}, maps.Clone(s.written)
	for _, root := range roots {
		root := string(root)
		all = append(all, found{path: root})
		if workspace.Within(root, s.Workspace.Home) {
			return nil, errTooLarge
		}
		for _, dir := range walk.Entries(s.Workspace, root, func(e walk.Entry) bool {
			if len(all) > s.maxEntries && !knownOnly {
				return false
			}
			skip := filepath.Base(e.Path) == ".git" || e.IsDir && s.Workspace.ProtectedFromWrites(e.Path) != ""
			if !skip && (e.Ignored || knownOnly) {
				last := s.seen[e.Path].Kind
				skip = (last == absent || last == opaque) && (e.IsDir || !s.written[e.Path])
			}
			delete(unlisted, e.Path)
			all = append(all, found{path: e.Path, skip: skip})
			return !skip
		}) {
			unread[dir] = true
		}
	}
	if len(all) > s.maxEntries && !knownOnly {
		return nil, errTooLarge
	}
	var wg sync.WaitGroup
	for part := range slices.Chunk(all, len(all)/runtime.GOMAXPROCS(0)+1) {
		wg.Go(func() {
			for i := range part {
				if f := &part[i]; !f.skip {
					f.stat(os.Lstat, !unread[f.path])
				}
			}
		})
	}
	wg.Wait()
	for path := range unlisted {
		f := found{path: path}
		f.stat(lstat, false)
		all = append(all, f)
	}
	return all, nil
}

func (f *found) stat(lstat func(string) (fs.FileInfo, error), entered bool) {
	info, err := lstat(f.path)
	if f.gone = missing(err); err == nil && (entered || !info.IsDir()) {
		f.info = info
	}
}

func outermost(dirs []string) (outer []name) {
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		if !slices.ContainsFunc(outer, func(o name) bool { return workspace.Within(string(o), dir) }) {
			outer = append(outer, name(dir))
		}
	}
	return outer
}
