package blob

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"cell/internal/sys/store"
)

const (
	lockName = "lock"
	// The length of this file is the number of collections so far. A file can be lengthened on a full disk.
	collectionsName = "collections"
	lockRetry       = 5 * time.Millisecond
)

// holds is what a Store remembers from one [Store.Hold] to the next.
type holds struct {
	count       int   // how many are not yet released
	begun       bool  // there has been one
	collections int64 // the number of collections at the last one
	forgot      bool  // the last release could not flush
}

// Hold keeps collections out until release is called, waiting first for one that is running. Any number of
// Stores may hold a folder, and a Store may hold it more than once. collected says that blobs may have gone
// since this Store's previous Hold, so that the caller must forget the sums that it has cached.
//
// The last release flushes what is left and closes the Store's files.
func (s *Store) Hold(ctx context.Context) (release func(), collected bool, err error) {
	if err := os.MkdirAll(s.folder.dir, store.DirMode); err != nil {
		return nil, false, err
	}
	lock := flock.New(filepath.Join(s.folder.dir, lockName), flock.SetPermissions(store.FileMode))
	taken, err := lock.TryRLock() // a free lock is taken even if ctx has ended, so that cancelled work is saved
	if !taken && err == nil {
		_, err = lock.TryRLockContext(ctx, lockRetry)
	}
	if err != nil {
		return nil, false, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	collections, err := s.folder.countCollections(0)
	if err != nil {
		_ = lock.Close()
		return nil, false, err
	}
	release = sync.OnceFunc(func() {
		s.endHold()
		_ = lock.Close() // at worst it lasts until the process ends
	})
	return release, s.beginHold(collections), nil
}

func (s *Store) beginHold(collections int64) (collected bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.holds
	s.holds = holds{count: last.count + 1, begun: true, collections: collections}
	if last.count == 0 {
		s.shelf.close() // a Get without a hold may have opened packs that have since been collected
	}
	return last.forgot || last.begun && last.collections != collections
}

func (s *Store) endHold() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holds.count--
	if s.holds.count == 0 {
		s.holds.forgot = s.flushLocked() != nil
		s.shelf.close()
	}
}
