// Package undo notes what each turn changes, and takes turns back. It keeps three rules.
//
// It destroys nothing. Whatever it takes out of the workspace is moved to a trash
// folder, and never deleted.
//
// It takes back the whole turn, or says exactly what it did not: see [Report].
//
// Its cost follows what changed. The sessions of a workspace share one [Shelf] of
// contents and snapshots, and each has only a journal of its own. A step is in the
// journal before it is taken, so whatever a crash cuts short is finished when the
// session is next opened.
//
// A [Store] hands each operation to one of three parts, which share a logbook and an archive:
//
//	writer       notes what write and edit do
//	watcher      notes what commands do, and saves what they are seen to delete
//	  scanner      compares the workspace before and after
//	  attribution  works out what a command moved, and what was not its doing
//	mover        undoes and redoes
//	  planner      checks a move against the files as they are
//	  restorer     carries it out
//	logbook      the journal, and the ledger that it adds up to
//	archive      the hold on the shelf, and the caches that depend on it
//
// version1*.go convert what an earlier cell stored.
package undo

import (
	"context"
	"fmt"
	"sync/atomic"

	"cell/internal/chat"
	"cell/internal/safety/gate/script"
	"cell/internal/sys/workspace"
)

// Turn names one step of history. The number alone would not, since it is used
// again after an undo.
type Turn struct {
	Number int   `json:"number"`
	Began  int64 `json:"began"` // Unix milliseconds
	// Job is set for a job that the user ran, which is a step with no messages.
	Job string `json:"job,omitempty"`
}

// Conversation is the other half of a turn. After a crash, either method may be
// asked again to do what it has done.
type Conversation interface {
	// TakeBack moves the turn's messages to the file at stash.
	TakeBack(t Turn, stash string) error
	// PutBack reverses TakeBack.
	PutBack(t Turn, stash string) error
}

// Options are what a Store is made from.
type Options struct {
	Dir          string // the session's own undo folder
	Workspace    *workspace.Workspace
	Environ      []string // for git
	Conversation Conversation
	Warn         func(text string)
}

// Store is one session's record of changes. Writes and commands may overlap, from
// any goroutine: it lets one at a time through to the parts that do the work.
type Store struct {
	Options

	// turnstile admits one operation at a time to the fields below. Unlike a mutex,
	// it can be waited for with a context.
	turnstile chan struct{}
	pins      atomic.Int32

	loaded  bool
	archive *archive
	log     *logbook
	writer  writer
	watcher watcher
	mover   mover
}

// New touches nothing on disk. The folders are made by the first change.
func New(o Options) *Store {
	ws, dir, archive := o.Workspace, sessionDir(o.Dir), &archive{}
	log := &logbook{journal: journal{path: dir.path(JournalFile)}, dir: dir, archive: archive, warn: o.Warn}
	scanner := scanner{ws: ws, archive: archive, maxEntries: maxEntries, maxBytes: maxBytes}
	return &Store{
		Options:   o,
		turnstile: make(chan struct{}, 1),
		archive:   archive,
		log:       log,
		writer:    writer{ws: ws, log: log, archive: archive},
		watcher:   watcher{ws: ws, log: log, archive: archive, scanner: scanner, warn: o.Warn},
		mover:     mover{ws: ws, log: log, archive: archive, conversation: o.Conversation, warn: o.Warn},
	}
}

// Write notes the changes that run makes. If the old bytes cannot be kept, it
// does not call run. No two writes of a session run at once.
func (s *Store) Write(ctx context.Context, t Turn, changes []*chat.Change, run func()) error {
	err := s.with(ctx, func() error {
		s.watcher.advance(ctx, t)
		if err := s.writer.begin(t, changes); err != nil {
			return err
		}
		defer s.writer.end(false)
		run()
		return nil
	})
	if err != nil {
		return fmt.Errorf("the file is as it was, since no copy could be kept for /undo: %w", err)
	}
	return nil
}

// Command calls run, and notes what changed in the workspace meanwhile. Where it
// cannot, it warns and still calls run: the command may be what frees the disk.
// Its only error is that ctx ended first.
//
// Commands may overlap. The workspace is watched for as long as any of them runs,
// and what changes counts towards the latest turn that has made a call.
func (s *Store) Command(ctx context.Context, t Turn, line string, files script.Files, run func()) error {
	c := &command{line, files}
	defer func() {
		// Whatever else fails, the command must leave the list.
		s.turnstile <- struct{}{}
		defer s.leave()
		s.watcher.remove(context.WithoutCancel(ctx), t, c)
	}()
	err := s.with(ctx, func() error {
		s.watcher.add(ctx, t, c)
		return nil
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		s.Warn("/undo does not cover this command: " + err.Error())
		s.log.dir.markMissed(t)
	}
	run()
	return nil
}

// Recover finishes what a crash cut short, if anything.
func (s *Store) Recover(ctx context.Context) error {
	if !s.log.dir.has(busyFile) {
		return nil
	}
	return s.with(ctx, func() error { return nil })
}

// Pin keeps every clean-up away from the shelf, from its next use until unpin.
// A turn pins it for as long as it runs.
func (s *Store) Pin() (unpin func()) {
	s.pins.Add(1)
	return func() {
		s.pins.Add(-1)
		s.turnstile <- struct{}{}
		s.leave()
	}
}

// Added returns how many bytes this session has put on the shelf since it opened.
func (s *Store) Added() int64 {
	s.turnstile <- struct{}{}
	defer s.leave()
	return s.archive.added()
}

// with calls do when the store is open, up to date and not otherwise in use.
func (s *Store) with(ctx context.Context, do func() error) error {
	select {
	case s.turnstile <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer s.leave()
	if err := s.open(ctx); err != nil {
		return err
	}
	return do()
}

// leave lets the next operation in. It lets a clean-up in too, unless there are
// contents on the shelf that are needed and that no journal may name yet.
func (s *Store) leave() {
	s.log.journal.retry()
	if s.pins.Load() == 0 && s.log.watch == nil && len(s.log.journal.unsaved) == 0 {
		s.archive.letGo()
	}
	<-s.turnstile
}

func (s *Store) open(ctx context.Context) error {
	if err := s.archive.open(s.log.journal.path, s.Workspace, s.Environ); err != nil {
		return err
	}
	collected, err := s.archive.hold(ctx)
	if err != nil {
		return err
	}
	if s.loaded && !collected {
		return nil
	}
	return s.load(context.WithoutCancel(ctx))
}

// load reads the journal, and leaves no step in it unfinished.
func (s *Store) load(ctx context.Context) error {
	s.loaded = false
	s.archive.forgetCaches()
	if err := upgrade(s.log.dir, s.Workspace, s.archive); err != nil {
		return err
	}
	if err := s.log.read(); err != nil {
		return err
	}
	s.writer.recover()
	s.watcher.recover(ctx)
	s.log.recoverMissed()
	if err := s.mover.recover(ctx); err != nil {
		return err
	}
	s.loaded = true
	s.log.clearBusy()
	return nil
}
