package undo

import (
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"cell/internal/sys/store"
)

// busyFile exists while a command or an undo is under way. A command keeps
// touching it, so that after a crash it says when the command was last alive.
const (
	busyFile  = "busy"
	heartbeat = 25 * time.Millisecond
)

// Command calls run, and notes what changed in the workspace meanwhile. Where it
// cannot, it warns and still calls run: the command may be what frees the disk.
//
// Commands may overlap. The workspace is watched for as long as any of them runs,
// and what changes counts towards the latest turn that has made a call.
func (s *Store) Command(t Turn, run func()) {
	s.count(t, +1)
	defer s.count(t, -1)
	run()
}

func (s *Store) count(t Turn, commands int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running += commands
	s.rewatch(t)
}

// rewatch records what has changed so far, and watches on if a command is running.
func (s *Store) rewatch(t Turn) {
	if s.stopBeat != nil {
		if s.command.Turn.Began > t.Began {
			t = s.command.Turn
		}
		s.report(s.endCommand(time.Time{}))
		s.stopBeat()
		s.command, s.stopBeat = nil, nil
	}
	if s.running > 0 {
		s.stopBeat = s.beginCommand(t)
	}
}

func (s *Store) beginCommand(t Turn) (stop func()) {
	if err := s.prepare(); err != nil {
		s.report(err)
		return nil
	}
	if !s.tooLarge {
		roots := outermost(s.Workspace.Roots())
		news, err := s.snapshot(roots, false)
		if err == nil {
			err = s.log(entry{Op: opCommand, Turn: t, Roots: roots, Seen: news})
		}
		if err == nil {
			return s.beat()
		}
		s.tooLarge = errors.Is(err, errTooLarge)
		s.Warn("/undo covers write and edit here, but not commands: " + err.Error())
	}
	if len(s.done) == 0 || top(s.done).Turn != t || !top(s.done).Missed {
		s.report(s.log(entry{Op: opMissed, Turn: t}))
	}
	return nil
}

func (s *Store) touch() error { return os.WriteFile(s.path(busyFile), nil, store.FileMode) }

func (s *Store) beat() (stop func()) {
	s.report(s.touch())
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		for tick := time.Tick(heartbeat); ; {
			select {
			case <-tick:
				_ = s.touch() // without it, less is taken for the command's work
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		wg.Wait()
		os.Remove(s.path(busyFile))
	}
}

// endCommand records how the workspace differs from the snapshot before the
// command. After a crash, lastAlive says until when the command was running.
func (s *Store) endCommand(lastAlive time.Time) error {
	t := s.command.Turn
	news, err := s.snapshot(s.command.Roots, false)
	if err != nil {
		// What the command overwrote matters more than the heap of files it made.
		news, _ = s.snapshot(s.command.Roots, true)
		if err := s.log(entry{Op: opMissed, Turn: t}); err != nil {
			return err
		}
	}
	after := map[name]sight{}
	changes := s.of(t).Changes
	for _, c := range changes[min(s.commandFrom, len(changes)):] { // written meanwhile
		after[c.Path] = s.seen[c.path()]
	}
	written := maps.Clone(after)
	for _, n := range news {
		after[n.Path] = n
	}
	var made []change
	for _, path := range slices.Sorted(maps.Keys(after)) {
		n := after[path]
		before, known := s.before(string(path))
		_, overlaps := written[path]
		switch {
		case !known, before.Kind == absent && n.Kind == opaque && n.Stamp == stamp{}: // ignored
		case before.same(n.state) && before.Kind != opaque && !overlaps:
		case !lastAlive.IsZero() && changedSince(string(path), lastAlive):
			// It may be the user's work. If the turn wrote it too, that will conflict.
			if !slices.ContainsFunc(changes, func(c change) bool { return c.Path == path }) {
				made = append(made, change{Path: path, Before: before, After: state{Kind: opaque}})
			}
		default:
			made = append(made, change{Path: path, Before: before, After: n.state})
		}
	}
	if err := s.log(entry{Op: opRan, Turn: t, Changes: made, Seen: news}); err != nil {
		return err
	}
	return s.prune()
}

// changedSince is false for a folder, which goes only if it is empty, and for
// what is gone, since putting it back overwrites nothing.
func changedSince(path string, t time.Time) bool {
	info, err := lstat(path)
	return err == nil && !info.IsDir() && changedAt(info) >= t.UnixNano()
}

func (s *Store) recoverCommand() error {
	if s.command == nil {
		return nil
	}
	info, err := os.Stat(s.path(busyFile))
	if err != nil { // there is no telling what the command did, if it began at all
		t := s.command.Turn
		return errors.Join(s.log(entry{Op: opMissed, Turn: t}), s.log(entry{Op: opRan, Turn: t}))
	}
	return s.endCommand(info.ModTime())
}
