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
//	write.go, watch.go   note what a write or a command does
//	attribute.go         works out what a command moved, and what was not its doing
//	keep.go              saves what a command is seen to delete
//	ledger.go            what the journal adds up to
//	plan.go, restore.go  check an undo against the files as they are, and carry it out
//	version1*.go         convert what an earlier cell stored
package undo

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"

	"cell/internal/state/undo/gitstate"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/workspace"
)

// The limits of a snapshot. Past them, what is new is named but not copied.
const (
	maxEntries = 400_000
	maxBytes   = 1536 << 20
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
// any goroutine.
type Store struct {
	Options
	maxEntries, maxBytes int64

	// turnstile admits one operation at a time to the fields below. Unlike a mutex,
	// it can be waited for with a context.
	turnstile chan struct{}
	pins      atomic.Int32

	ledger
	journal journal
	loaded  bool
	shelf   *Shelf
	release func() // of the shelf's shared lock, while it is held
	repo    *gitstate.Repo
	trees   map[name]*snapshot.Tree // the latest snapshot of each root

	commands []*command // those that are running
	stopBeat func()
	finished *Report // of an undo that a crash cut short, until the person has seen it
}

// New touches nothing on disk. The folders are made by the first change.
func New(o Options) *Store {
	return &Store{
		Options: o, maxEntries: maxEntries, maxBytes: maxBytes, turnstile: make(chan struct{}, 1),
		journal: journal{path: filepath.Join(o.Dir, JournalFile)},
	}
}

func (s *Store) path(name string) string { return filepath.Join(s.Dir, name) }

func (s *Store) has(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

// Recover finishes what a crash cut short, if anything.
func (s *Store) Recover(ctx context.Context) error {
	if !s.has(busyFile) {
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
	if s.shelf == nil {
		return 0
	}
	return s.shelf.Blobs.Added() + s.shelf.trashed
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
	s.journal.retry()
	if s.release != nil && s.pins.Load() == 0 && s.watch == nil && len(s.journal.unsaved) == 0 {
		s.release()
		s.release = nil
	}
	<-s.turnstile
}

func (s *Store) open(ctx context.Context) error {
	if s.shelf == nil {
		key, err := ShelfKey(s.journal.path)
		if err != nil {
			return err
		}
		s.shelf = shelfFor(s.Workspace, key)
		s.repo = gitstate.Open(s.Workspace.Root, s.Environ, s.shelf.Blobs)
	}
	if s.release == nil {
		release, collected, err := s.shelf.Blobs.Hold(ctx)
		if err != nil {
			return err
		}
		s.release, s.loaded = release, s.loaded && !collected
	}
	if s.loaded {
		return nil
	}
	return s.load(context.WithoutCancel(ctx))
}

// load reads the journal, and leaves no step in it unfinished.
func (s *Store) load(ctx context.Context) (err error) {
	s.forgetCaches()
	if err := s.upgrade(); err != nil {
		return err
	}
	s.ledger, err = s.journal.read()
	if err != nil {
		return err
	}
	s.Shelf = s.shelf.Key
	steps := []func(context.Context) error{s.recoverWrite, s.recoverWatch, s.recoverMissed, s.recoverMove}
	for _, finish := range steps {
		if err := finish(ctx); err != nil {
			return err
		}
	}
	s.loaded = true
	s.clearBusy()
	return nil
}

// forgetCaches is for when contents that they refer to may not be on the shelf.
func (s *Store) forgetCaches() {
	s.trees = map[name]*snapshot.Tree{}
	s.repo.Forget()
}

// flush puts new contents on disk, before anything there refers to them.
func (s *Store) flush() error {
	err := s.shelf.Blobs.Flush()
	if err != nil {
		s.forgetCaches()
	}
	return err
}

// announce journals a step that is about to be taken. After an error it must not be.
func (s *Store) announce(e entry) error {
	if err := s.flush(); err != nil {
		return err
	}
	if err := s.journal.append(s.shelf.Key, &e); err != nil {
		return err
	}
	s.apply(&e)
	return nil
}

// note journals what has happened. If the disk is full it still holds for this
// process, and is saved as soon as it can be.
func (s *Store) note(e entry) {
	if err := s.journal.append(s.shelf.Key, &e); err != nil {
		s.journal.keep(s.shelf.Key, &e)
		if e.Missed != "" {
			s.markMissed(e.Turn)
		}
		s.Warn("/undo may miss a change after cell exits: " + err.Error())
	}
	s.apply(&e)
}
