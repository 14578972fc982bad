package undo

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
)

// sessionDir is a session's own undo folder. It holds the journal, the messages
// of undone turns, and the marks that tell a later process what a crash left.
type sessionDir string

func (d sessionDir) path(name string) string { return filepath.Join(string(d), name) }

func (d sessionDir) has(name string) bool { return exists(d.path(name)) }

// busyFile exists while a write, a command or an undo is under way. A command
// keeps touching it, so that after a crash it says when the command was last alive.
const (
	busyFile  = "busy"
	heartbeat = 25 * time.Millisecond
)

// markBusy returns the time by the file system's clock, which lags the process's.
func (d sessionDir) markBusy() (now int64) {
	path := d.path(busyFile)
	_ = os.MkdirAll(string(d), store.DirMode)
	_ = os.WriteFile(path, nil, store.FileMode) // without it, less is taken for a command's work
	info, _ := snapshot.Stat(path)
	return info.Modified
}

func (d sessionDir) beat() (stop func()) {
	done := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		tick := time.NewTicker(heartbeat)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				_ = os.WriteFile(d.path(busyFile), nil, store.FileMode)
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

// When the disk is too full for the journal to say that a command was not watched,
// the name of an empty file says so, since that takes no block. Otherwise a later
// process would take the turn for one that changed nothing.
const missedFormat = "missed-%d-%d" // the turn's start comes first, so that the names sort by it

func (d sessionDir) markMissed(t Turn) {
	name := fmt.Sprintf(missedFormat, t.Began, t.Number)
	_ = os.WriteFile(d.path(name), nil, store.FileMode) // the person has been warned
}
