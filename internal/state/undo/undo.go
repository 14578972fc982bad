// Package undo notes what each call changes in the workspace, and takes turns back.
//
// It needs no git. Contents are copied into packs, and a journal says what they
// are. A step is in the journal before it is taken, so whatever a crash cuts
// short is finished when the store is next opened.
package undo

import (
	"os"
	"path/filepath"
	"sync"

	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

const (
	maxFile     = 32 << 20
	maxSnapshot = 256 << 20
	maxEntries  = 50_000
	maxStore    = 1 << 30
)

// Turn names a turn. The number alone would not, since it is used again after an
// undo.
type Turn struct {
	Number int   `json:"number"`
	Began  int64 `json:"began"` // Unix milliseconds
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
	Dir          string // the store's own folder
	Workspace    *workspace.Workspace
	Conversation Conversation
	Warn         func(text string)
}

// Store is one session's record of changes. Writes and commands may overlap.
type Store struct {
	Options
	maxEntries int
	maxStore   int64

	mu sync.Mutex
	ledger
	packs       packs
	loaded      bool
	journalSize int64
	tooLarge    bool
	running     int    // commands
	stopBeat    func() // nil unless they are being watched
}

// New touches nothing on disk. The folder is made by the first change.
func New(o Options) *Store {
	return &Store{Options: o, maxEntries: maxEntries, maxStore: maxStore, packs: packs{dir: filepath.Join(o.Dir, "packs")}}
}

func (s *Store) path(name string) string { return filepath.Join(s.Dir, name) }

func (s *Store) has(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

// Recover finishes what a crash cut short, if anything.
func (s *Store) Recover() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.has(busyFile) {
		return nil
	}
	return s.load()
}

// load reads the store, once, and leaves no step unfinished.
func (s *Store) load() error {
	if s.loaded {
		return nil
	}
	if err := s.replay(); err != nil {
		return err
	}
	s.index()
	for _, finish := range []func() error{s.recoverWrite, s.recoverCommand, s.recoverMove} {
		if err := finish(); err != nil {
			return err
		}
	}
	os.Remove(s.path(busyFile))
	s.loaded = true
	return nil
}

// prepare is load for a caller that will add to the store.
func (s *Store) prepare() error {
	if err := s.load(); err != nil {
		return err
	}
	return os.MkdirAll(s.packs.dir, store.DirMode)
}
