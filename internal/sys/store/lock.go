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

const (
	lockPatience = 10 * time.Second
	lockRetry    = 2 * time.Millisecond
)

// Acquire is [AcquireContext] for a caller that has no context.
func Acquire(path string) (*Lock, error) { return AcquireContext(context.Background(), path) }

// AcquireContext takes the lock at path. If the lock is busy it waits, and fails
// with [ErrBusy] after ten seconds, or with ctx's cause if ctx ends first. A free
// lock is taken even if ctx has ended, so that cancelled work can still be saved.
func AcquireContext(ctx context.Context, path string) (*Lock, error) {
	return acquire(ctx, path, lockPatience)
}

// AcquireWithin takes the lock at path, or fails with [ErrBusy] after wait.
func AcquireWithin(path string, wait time.Duration) (*Lock, error) {
	return acquire(context.Background(), path, wait)
}

// TryAcquire takes the lock at path, or fails at once with [ErrBusy].
func TryAcquire(path string) (*Lock, error) { return AcquireWithin(path, 0) }

func acquire(ctx context.Context, path string, wait time.Duration) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return nil, err
	}
	file := flock.New(path, flock.SetPermissions(FileMode))
	taken, err := file.TryLock() // TryLockContext does not try even once if its context has ended
	if !taken && err == nil {
		ctx, cancel := context.WithTimeoutCause(ctx, wait, ErrBusy)
		defer cancel()
		_, err = file.TryLockContext(ctx, lockRetry)
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return &Lock{file}, nil
}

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
