package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrBusy says that someone else holds a lock.
var ErrBusy = errors.New("held by another process")

// Lock excludes other processes, and other holders in this one. The kernel
// releases it if the process dies. Its file is never renamed.
type Lock struct{ file *flock.Flock }

// Acquire takes the lock at path, waiting a few seconds if it is busy.
func Acquire(path string) (*Lock, error) { return AcquireWithin(path, 10*time.Second) }

// AcquireWithin takes the lock at path, or fails with [ErrBusy] after wait.
func AcquireWithin(path string, wait time.Duration) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return nil, err
	}
	file := flock.New(path, flock.SetPermissions(FileMode))
	for deadline := time.Now().Add(wait); ; time.Sleep(2 * time.Millisecond) {
		ok, err := file.TryLock()
		if ok {
			return &Lock{file}, nil
		}
		if err == nil && !time.Now().Before(deadline) {
			err = ErrBusy
		}
		if err != nil {
			return nil, fmt.Errorf("lock %s: %w", path, err)
		}
	}
}

// TryAcquire takes the lock at path, or fails at once with [ErrBusy].
func TryAcquire(path string) (*Lock, error) { return AcquireWithin(path, 0) }

// Held reports whether someone holds the lock at path. It creates nothing.
func Held(path string) bool {
	file := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer file.Close()
	free, err := file.TryRLock()
	return !free && err == nil
}

// Release gives the lock up.
func (l *Lock) Release() {
	_ = l.file.Unlock() // at worst it lasts until the process ends
}
