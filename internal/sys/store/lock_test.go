package store

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"
)

func TestAWaitForALockEndsWithItsContextOrItsTime(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "lock")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	held, err := AcquireContext(cancelled, path)
	if err != nil {
		t.Fatalf("a free lock, with a cancelled context: %v", err)
	}
	if _, err := AcquireContext(cancelled, path); !errors.Is(err, context.Canceled) {
		t.Errorf("a busy lock, with a cancelled context: %v", err)
	}
	for _, wait := range []time.Duration{0, 5 * time.Millisecond} {
		if _, err := AcquireWithin(path, wait); !errors.Is(err, ErrBusy) {
			t.Errorf("a busy lock, within %v: %v", wait, err)
		}
	}

	time.AfterFunc(5*time.Millisecond, held.Release)
	next, err := AcquireContext(t.Context(), path)
	if err != nil {
		t.Fatalf("a lock released during the wait: %v", err)
	}
	next.Release()
}
