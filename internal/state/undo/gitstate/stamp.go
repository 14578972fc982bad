package gitstate

import (
	"fmt"
	"time"
)

// stamp is what the file system says of a path. It is zero for one that is missing.
type stamp struct {
	modified, changed int64 // in nanoseconds
	size              int64
	device, inode     uint64
	user, group       uint32
}

// fingerprint is a text that differs once the file has been written.
func (s stamp) fingerprint() string { return fmt.Sprintf("%x.%x", s.modified, s.size) }

// stamps tell whether any of the paths that were read has changed since.
type stamps struct {
	paths  []string
	stamps []stamp
	recent bool // a path had changed so recently that another change might get the same time
}

// add stamps a path that is about to be read. It does nothing if s is nil.
func (s *stamps) add(path string) {
	if s == nil {
		return
	}
	now := time.Now()
	found := stampOf(path)
	tick := 20 * time.Millisecond
	if found.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // this file system may keep whole seconds only
	}
	s.recent = s.recent || now.Sub(time.Unix(0, found.changed)).Abs() < tick
	s.paths = append(s.paths, path)
	s.stamps = append(s.stamps, found)
}

// hold reports whether every path is surely as it was.
func (s *stamps) hold() bool {
	if s.recent {
		return false
	}
	for i, path := range s.paths {
		if stampOf(path) != s.stamps[i] {
			return false
		}
	}
	return true
}
