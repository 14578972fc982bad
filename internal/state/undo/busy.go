package undo

import (
	"os"
	"sync"
	"time"

	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
)

// busyFile exists while a write, a command or an undo is under way. A command
// keeps touching it, so that after a crash it says when the command was last alive.
const (
	busyFile  = "busy"
	heartbeat = 25 * time.Millisecond
)

// markBusy returns the time by the file system's clock, which lags the process's.
func (s *Store) markBusy() (now int64) {
	path := s.path(busyFile)
	_ = os.MkdirAll(s.Dir, store.DirMode)
	_ = os.WriteFile(path, nil, store.FileMode) // without it, less is taken for a command's work
	info, _ := snapshot.Stat(path)
	return info.Modified
}

func (s *Store) clearBusy() {
	if s.write == nil && s.watch == nil && s.move == nil && len(s.journal.unsaved) == 0 {
		os.Remove(s.path(busyFile))
	}
}

func (s *Store) beat() (stop func()) {
	done := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		tick := time.NewTicker(heartbeat)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				_ = os.WriteFile(s.path(busyFile), nil, store.FileMode)
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		beating.Wait()
	}
}
