// Package blob stores byte strings under their SHA-256, compressed, in a folder that many processes share.
//
//	release, _, err := s.Hold(ctx) // keeps collections out
//	defer release()
//	sum, err := s.Put(content)
//	err = s.Flush() // only now may sum be written down elsewhere
//
// Each [Store.Flush] adds one file, a pack, that holds the new blobs and an index of them. A pack gets its name
// only when it is whole and never changes, so writers do not wait for each other and a killed one harms nothing.
// Small packs are merged as they pile up. Nothing is removed but by [Store.Collect].
package blob

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// Store is one user's handle on a folder of blobs. It is safe for concurrent use.
type Store struct {
	folder folder
	added  atomic.Int64

	// mu keeps the files below open while they are read. It is never held while waiting for another process.
	mu      sync.RWMutex
	shelf   shelf
	draft   *draft       // the blobs since the last Flush, or nil
	unsound map[Sum]bool // blobs that Get found damaged, which Put stores anew
	holds   holds
}

// Open returns the store in dir, which need not exist. It does no I/O.
func Open(dir string) *Store {
	return &Store{folder: folder{dir: dir, codec: newCodec(), create: createFile}, unsound: map[Sum]bool{}}
}

// Added returns how many bytes this Store has added to the disk.
func (s *Store) Added() int64 { return s.added.Load() }

// Put stores data, unless the store has it already, and keeps no reference to it. The caller must have a
// [Store.Hold]. Get finds the blob at once; other Stores do after [Store.Flush]. A Put that fails leaves the
// earlier ones as they were.
func (s *Store) Put(data []byte) (Sum, error) {
	if len(data) > MaxSize {
		return Sum{}, fmt.Errorf("%d bytes are too many to store: the limit is %d MiB", len(data), MaxSize>>20)
	}
	sum := Of(data)
	stored, err := s.has(sum)
	if stored || err != nil {
		return sum, err
	}
	frame, err := s.folder.codec.compress(data)
	if err != nil {
		return sum, err
	}
	return sum, s.add(sum, frame)
}

// lockLoaded takes the read lock, with the packs open. After an error the lock is not held.
func (s *Store) lockLoaded() error {
	s.mu.RLock()
	for !s.shelf.loaded {
		s.mu.RUnlock()
		if err := s.reload(); err != nil {
			return err
		}
		s.mu.RLock()
	}
	return nil
}

func (s *Store) has(sum Sum) (bool, error) {
	if err := s.lockLoaded(); err != nil {
		return false, err
	}
	defer s.mu.RUnlock()
	if s.holds.count == 0 {
		return false, errors.New("a blob was stored without a hold on its store")
	}
	return s.draft.has(sum) || !s.unsound[sum] && s.shelf.has(sum), nil
}

func (s *Store) add(sum Sum, frame []byte) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draft.has(sum) {
		return nil
	}
	if s.draft == nil {
		s.draft, err = s.folder.newDraft()
		if err != nil {
			return err
		}
	}
	return s.draft.add(sum, frame)
}

// Flush makes the blobs that were Put durable, and visible to other Stores. If it fails, all Puts since the last
// Flush are forgotten, whichever goroutine made them, and the Store can be used again.
func (s *Store) Flush() error {
	s.mu.Lock()
	wrote := s.draft != nil
	err := s.flushLocked()
	s.mu.Unlock()
	if wrote && err == nil {
		_ = s.folder.mergeSmallPacks() // only speed depends on it, and the next Flush tries again
	}
	return err
}

func (s *Store) flushLocked() error {
	d := s.draft
	if d == nil {
		return nil
	}
	s.draft = nil
	s.shelf.loaded = false
	size, err := d.finish()
	s.added.Add(size)
	if err != nil {
		return err
	}
	for sum := range s.unsound {
		if d.has(sum) {
			delete(s.unsound, sum)
		}
	}
	return nil
}

// Get returns a blob's content, which it has checked against sum. The error for a blob that the store lacks wraps
// [io/fs.ErrNotExist]; that for one that fails the check wraps [ErrDamaged].
func (s *Store) Get(sum Sum) ([]byte, error) {
	data, err := s.get(sum)
	// The blob may be in a pack that is new. Look twice, as a listing made during a merge can miss both the old
	// pack and the new.
	for try := 0; err != nil && try < 2; try++ {
		err = s.reload()
		if err == nil {
			data, err = s.get(sum)
		}
	}
	if errors.Is(err, ErrDamaged) {
		s.mu.Lock()
		s.unsound[sum] = true
		s.mu.Unlock()
	}
	if err != nil {
		return nil, fmt.Errorf("stored copy %.12s: %w", sum, err)
	}
	return data, nil
}

func (s *Store) get(sum Sum) ([]byte, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if !s.draft.has(sum) {
		return s.shelf.get(sum, s.folder.codec)
	}
	frame, err := s.draft.frame(sum)
	if err != nil {
		return nil, err
	}
	return s.folder.codec.expand(frame, sum)
}

// Cost returns about how many bytes of disk a blob takes, which is zero if the store lacks it.
func (s *Store) Cost(sum Sum) int64 {
	if err := s.lockLoaded(); err != nil {
		return 0
	}
	defer s.mu.RUnlock()
	for _, p := range s.shelf.packs {
		e, found, _ := p.find(sum)
		if found {
			return int64(e.length) + int64(entrySize)
		}
	}
	return 0
}

func (s *Store) reload() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shelf.load(s.folder.dir)
}
