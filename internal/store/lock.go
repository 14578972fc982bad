package store

import (
	"context"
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
func Acquire(path string) (*Lock, error) {
	return acquire(path, func(f *flock.Flock) (bool, error) {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		ok, err := f.TryLockContext(ctx, 2*time.Millisecond)
		if errors.Is(err, context.DeadlineExceeded) {
			return false, nil
		}
		return ok, err
	})
}

// TryAcquire takes the lock at path, or fails at once with [ErrBusy].
func TryAcquire(path string) (*Lock, error) {
	return acquire(path, (*flock.Flock).TryLock)
}

func acquire(path string, try func(*flock.Flock) (bool, error)) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return nil, err
	}
	file := flock.New(path, flock.SetPermissions(FileMode))
	ok, err := try(file)
	if err == nil && !ok {
		err = ErrBusy
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return &Lock{file}, nil
}

// Release gives the lock up.
func (l *Lock) Release() {
	_ = l.file.Unlock() // at worst it lasts until the process ends
}
