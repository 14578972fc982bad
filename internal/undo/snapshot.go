package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"cell/internal/walk"
	"cell/internal/workspace"
)

var errTooLarge = errors.New("the workspace is too large to snapshot")

// sight is what a snapshot saw at a path.
type sight struct {
	Path name `json:"path"`
	state
	Stamp stamp `json:"stamp,omitzero"`
}

// stamp is a file's size, modification time and change time. While it stays the
// same the file is not read again.
type stamp [3]int64

func stampOf(info fs.FileInfo) stamp {
	return stamp{info.Size(), info.ModTime().UnixNano(), changedAt(info)}
}

// settled reports whether a write after now would change the stamp, which it
// need not do within one tick of the file system's clock.
func (s stamp) settled(now time.Time) bool {
	tick := 20 * time.Millisecond
	if s[2]%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return s[2] < now.Add(-tick).UnixNano()
}

// found is a path in the workspace. It has no info if it is not to be copied.
type found struct {
	path       string
	skip, gone bool
	info       fs.FileInfo
}

// list finds what a snapshot covers. A path that the last one covered stays
// covered, so that a new ignore rule does not look like a deletion.
func (s *Store) list(knownOnly bool) ([]found, error) {
	all := make([]found, 0, len(s.seen))
	unread, unlisted := map[string]bool{}, maps.Clone(s.written)
	for _, root := range outermost(s.Workspace.Roots()) {
		if workspace.Within(root, s.Workspace.Home) {
			return nil, errTooLarge
		}
		for _, dir := range walk.Entries(s.Workspace, root, func(e walk.Entry) bool {
			if len(all) > s.maxEntries && !knownOnly {
				return false
			}
			skip := filepath.Base(e.Path) == ".git" || s.Workspace.ProtectedFromWrites(e.Path) != ""
			if !skip && (e.Ignored || knownOnly) {
				last := s.seen[e.Path].Kind
				skip = last == absent || last == opaque
				skip = skip && (!s.written[e.Path] || isFolder(e.Path))
			}
			delete(unlisted, e.Path)
			all = append(all, found{path: e.Path, skip: skip})
			return !skip
		}) {
			if unread[dir] = true; dir == root {
				return nil, fmt.Errorf("%s cannot be read", root)
			}
		}
	}
	if len(all) > s.maxEntries && !knownOnly {
		return nil, errTooLarge
	}
	var wg sync.WaitGroup
	for part := range slices.Chunk(all, len(all)/runtime.GOMAXPROCS(0)+1) {
		wg.Go(func() {
			for i := range part {
				if f := &part[i]; !f.skip && !unread[f.path] {
					f.stat(os.Lstat)
				}
			}
		})
	}
	wg.Wait()
	for path := range unlisted {
		f := found{path: path}
		f.stat(lstat)
		all = append(all, f)
	}
	return all, nil
}

func (f *found) stat(lstat func(string) (fs.FileInfo, error)) {
	var err error
	f.info, err = lstat(f.path)
	f.gone = missing(err)
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func outermost(dirs []string) (outer []string) {
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		if !slices.ContainsFunc(outer, func(o string) bool { return workspace.Within(o, dir) }) {
			outer = append(outer, dir)
		}
	}
	return outer
}

// snapshot copies what is new in the workspace, and returns how it differs from
// what was last seen. With knownOnly, it copies no path that is new.
func (s *Store) snapshot(knownOnly bool) ([]sight, error) {
	now := time.Now()
	all, err := s.list(knownOnly)
	if err != nil {
		return nil, err
	}
	var size int64
	for _, f := range all {
		if f.info != nil && f.info.Mode().IsRegular() && f.info.Size() <= maxFile {
			size += f.info.Size()
		}
	}
	if size > maxSnapshot && !knownOnly {
		return nil, errTooLarge
	}
	var news []sight
	stillThere := 0
	for _, f := range all {
		last, known := s.seen[f.path]
		if known {
			stillThere++
		}
		if next := s.see(f, last, now); !known || next != last {
			news = append(news, next)
		}
	}
	if stillThere < len(s.seen) {
		news = append(news, s.lost(all)...)
	}
	return news, nil
}

func (s *Store) see(f found, last sight, now time.Time) sight {
	next := sight{Path: name(f.path)}
	switch {
	case f.gone:
	case f.info == nil:
		next.Kind = opaque
	case f.info.IsDir():
		next.state, _ = describe(f.path, f.info)
	case stampOf(f.info) == last.Stamp && (last.Kind != file || f.info.Mode()&modeBits == last.Mode):
		return last
	default:
		next.state = s.packs.keep(describe(f.path, f.info))
		if st := stampOf(f.info); st.settled(now) || next.Kind == opaque {
			next.Stamp = st
		}
	}
	return next
}

// lost returns the paths that were seen last time and are not in the list.
func (s *Store) lost(all []found) (news []sight) {
	listed := make(map[string]bool, len(all))
	for _, f := range all {
		listed[f.path] = true
	}
	for path, last := range s.seen {
		if listed[path] {
			continue
		}
		next := sight{Path: name(path)}
		if _, err := lstat(path); !missing(err) { // out of sight, but not gone
			next.Kind = opaque
		}
		if next != last {
			news = append(news, next)
		}
	}
	return news
}

// before returns what the last snapshot says was at a path, and whether it can tell.
func (s *Store) before(path string) (state, bool) {
	if last, ok := s.seen[path]; ok {
		return last.state, last.Kind != opaque || last.Stamp != stamp{}
	}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if last, ok := s.seen[dir]; ok {
			if last.Kind == opaque {
				return state{}, false
			}
			break
		}
	}
	return state{}, s.Workspace.Contains(path)
}
