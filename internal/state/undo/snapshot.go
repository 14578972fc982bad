package undo

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"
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

// snapshot copies what is new in the workspace, and returns how it differs from
// what was last seen. With knownOnly, it copies no path that is new.
func (s *Store) snapshot(roots []name, knownOnly bool) ([]sight, error) {
	now := time.Now()
	all, err := s.list(roots, knownOnly)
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
	case s.Workspace.ProtectedFromWrites(f.path) != "": // asked late, as globs are slow
		next.Kind = opaque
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
	listed := make(map[string]found, len(all))
	for _, f := range all {
		listed[f.path] = f
	}
	for path, last := range s.seen {
		if _, ok := listed[path]; ok {
			continue
		}
		next := sight{Path: name(path)}
		if s.command != nil && hidden(path, listed) {
			next.Kind = opaque
		}
		if next != last {
			news = append(news, next)
		}
	}
	return news
}

// hidden reports whether a path that is not listed is out of sight, and not gone.
func hidden(path string, listed map[string]found) bool {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if f, ok := listed[dir]; ok {
			return f.info == nil && !f.gone
		}
	}
	return true
}

// before returns what the last snapshot says was at a path, and whether it can tell.
func (s *Store) before(path string) (state, bool) {
	if last, ok := s.seen[path]; ok {
		return last.state, last.Kind != opaque || last.Stamp != stamp{}
	}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if last, ok := s.seen[dir]; ok {
			return state{}, last.Kind != opaque
		}
	}
	return state{}, false
}
