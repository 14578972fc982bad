package undo

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"cell/internal/sys/walk"
	"cell/internal/sys/workspace"
)

// found is a path in the workspace. It has no info if it is not to be copied.
type found struct {
	path       string
	skip, gone bool
	info       fs.FileInfo
}

// list finds what a snapshot covers.
func (s *Store) list(roots []name, knownOnly bool) ([]found, error) {
	if slices.ContainsFunc(roots, func(root name) bool { return workspace.Within(string(root), s.Workspace.Home) }) {
		return nil, errTooLarge
	}
	var l listing
	full := func() bool { return l.count > s.maxEntries && !knownOnly }
	unread, unlisted := map[string]bool{}, maps.Clone(s.written)
	visit := func(e walk.Entry) bool {
		if full() {
			return false
		}
		skip := s.skips(e, knownOnly)
		l.add(found{path: e.Path, skip: skip})
		delete(unlisted, e.Path)
		return !skip
	}
	for _, root := range roots {
		l.add(found{path: string(root)})
		for _, dir := range walk.Entries(s.Workspace, string(root), visit) {
			unread[dir] = true
		}
	}
	all := l.wait()
	if full() {
		return nil, errTooLarge
	}
	for i, f := range all {
		if unread[f.path] {
			all[i].info = nil
		}
	}
	for path := range unlisted {
		info, err := lstat(path)
		if err != nil || info.IsDir() {
			info = nil
		}
		all = append(all, found{path: path, gone: missing(err), info: info})
	}
	return all, nil
}

// skips reports whether a snapshot leaves an entry out. What the last one covered
// stays covered, so that a new ignore rule does not look like a deletion.
func (s *Store) skips(e walk.Entry, knownOnly bool) bool {
	if filepath.Base(e.Path) == ".git" || e.IsDir && s.Workspace.ProtectedFromWrites(e.Path) != "" {
		return true
	}
	if !e.Ignored && !knownOnly {
		return false
	}
	last := s.seen[e.Path].Kind
	return (last == absent || last == opaque) && (e.IsDir || !s.written[e.Path])
}

// listing stats paths in batches while the walk goes on, since that is most of
// the cost of a snapshot.
type listing struct {
	count   int
	next    []found
	batches [][]found
	wg      sync.WaitGroup
}

func (l *listing) add(f found) {
	l.count++
	if l.next = append(l.next, f); len(l.next) == 256 {
		l.start()
	}
}

func (l *listing) start() {
	batch := l.next
	l.batches, l.next = append(l.batches, batch), make([]found, 0, len(batch))
	l.wg.Go(func() {
		for i, f := range batch {
			if !f.skip {
				info, err := os.Lstat(f.path)
				batch[i].info, batch[i].gone = info, missing(err)
			}
		}
	})
}

func (l *listing) wait() []found {
	l.start()
	l.wg.Wait()
	return slices.Concat(l.batches...)
}

func outermost(dirs []string) (outer []name) {
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		if !slices.ContainsFunc(outer, func(o name) bool { return workspace.Within(string(o), dir) }) {
			outer = append(outer, name(dir))
		}
	}
	return outer
}
