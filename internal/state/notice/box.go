package notice

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"cell/internal/sys/store"
)

// Box is one session's inbox. Its folder is made by the first notice.
type Box struct {
	session string
	dir     string
	log     *store.Log

	mu          sync.Mutex      // taken before the file lock, so that goroutines queue instead of polling for it
	undeletable map[string]bool // by id: notices that are done with, but whose files could not be deleted

	waking sync.Mutex
	wake   chan struct{} // closed by Wake; nil while nobody waits
}

func (b *Box) pendingDir() string    { return filepath.Join(b.dir, "pending") }
func (b *Box) path(id string) string { return filepath.Join(b.pendingDir(), id+extension) }

// locked runs do while no other cell changes the inbox. Listing needs it too: a
// folder that is read while it changes may show a later notice without an earlier.
func (b *Box) locked(do func() error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	lock, err := store.Acquire(filepath.Join(b.dir, "lock"))
	if err != nil {
		return err
	}
	defer lock.Release()
	return do()
}

// IDs lists the pending notices, oldest first, without locking or reading them.
func (b *Box) IDs() []string {
	dir, err := os.Open(b.pendingDir())
	if err != nil {
		return nil // nothing ever came
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0) // what it missed is found next time
	ids := names[:0]
	for _, name := range names {
		if id, ok := strings.CutSuffix(name, extension); ok && name[0] != '.' {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// load reads a notice. A file that is not one is moved out of the others' way.
func (b *Box) load(id string) (Notice, bool) {
	n, err := read(b.path(id))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		aside := store.FreePath(filepath.Join(b.dir, "damaged", id), extension)
		why := "unreadable (" + err.Error() + "); moved to " + aside
		if errors.Join(os.MkdirAll(filepath.Dir(aside), store.DirMode), store.Rename(b.path(id), aside)) == nil {
			b.log.Warnf("notice", "%s", why)
			b.record(Dropped, Notice{ID: id, Body: why}.cleaned())
		}
	}
	return n, err == nil && !b.undeletable[id]
}

// with runs do, under the lock, on the pending notices that f picks, if there are any.
func (b *Box) with(f Filter, do func([]Notice) error) error {
	if len(b.IDs()) == 0 {
		return nil
	}
	return b.locked(func() error {
		var picked []Notice
		for _, id := range b.IDs() {
			if n, ok := b.load(id); ok && f.Match(n) {
				picked = append(picked, n)
			}
		}
		if len(picked) == 0 {
			return nil
		}
		return do(picked)
	})
}

// Pending returns the notices that f picks, oldest first, and leaves them there.
func (b *Box) Pending(f Filter) (pending []Notice, err error) {
	err = b.with(f, func(picked []Notice) error {
		pending = picked
		return nil
	})
	return pending, err
}

// Take passes the notices that f picks to keep, which returns how many of them, from
// the first, it has stored. Those are then deleted. Only the session's owner may call
// it, and keep must store the ids durably, because after a crash [Box.Recover] asks
// for them.
func (b *Box) Take(f Filter, keep func([]Notice) (count int, err error)) error {
	return b.with(f, func(picked []Notice) error {
		count, err := keep(picked)
		if err != nil || count == 0 {
			return err
		}
		b.record(Delivered, picked[:count]...)
		b.remove(picked[:count]...)
		return nil
	})
}

// Recover finishes a [Box.Take] that a crash cut short: it deletes the pending notices
// that were already delivered. kept reports whether the owner has stored an id. The
// owner calls Recover on opening the session, before anything can remove those ids.
func (b *Box) Recover(kept func(id string) bool) error {
	return b.with(Filter{}, func(pending []Notice) error {
		seen, err := b.Seen()
		recorded := map[string]bool{}
		for _, r := range seen {
			recorded[r.ID] = true
		}
		for _, n := range pending {
			if recorded[n.ID] {
				b.remove(n)
			} else if kept(n.ID) {
				b.record(Delivered, n)
				b.remove(n)
			}
		}
		return err
	})
}

// Clear drops the notices that f picks, and counts them.
func (b *Box) Clear(f Filter) (count int, err error) {
	err = b.with(f, func(picked []Notice) error {
		b.record(Dropped, picked...)
		b.remove(picked...)
		count = len(picked)
		return nil
	})
	return count, err
}

// Withdraw drops those of these notices that are still pending.
func (b *Box) Withdraw(ids []string) error {
	return b.with(Filter{}, func(pending []Notice) error {
		picked := slices.DeleteFunc(pending, func(n Notice) bool { return !slices.Contains(ids, n.ID) })
		b.record(Dropped, picked...)
		b.remove(picked...)
		return nil
	})
}

func (b *Box) remove(notices ...Notice) {
	for _, n := range notices {
		if err := os.Remove(b.path(n.ID)); err != nil {
			b.log.Warnf("notice", "%v", err)
			if b.undeletable == nil {
				b.undeletable = map[string]bool{}
			}
			b.undeletable[n.ID] = true
		}
	}
}

// pollEvery bounds how late a waiter hears from another process.
const pollEvery = 20 * time.Millisecond

// Wait returns once a notice that f picks is pending, or done returns true, or ctx
// ends. Whoever makes done true must call [Box.Wake].
func (b *Box) Wait(ctx context.Context, f Filter, done func() bool) error {
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	passed := map[string]bool{} // so that each is read once
	for {
		woken := b.woken()
		if done() {
			return nil
		}
		for _, id := range b.IDs() {
			if !passed[id] && b.matches(id, f) {
				return nil
			}
			passed[id] = true
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-woken:
		case <-poll.C:
		}
	}
}

func (b *Box) matches(id string, f Filter) bool {
	n, err := read(b.path(id))
	b.mu.Lock()
	defer b.mu.Unlock()
	return err == nil && !b.undeletable[id] && f.Match(n)
}

func (b *Box) woken() <-chan struct{} {
	b.waking.Lock()
	defer b.waking.Unlock()
	if b.wake == nil {
		b.wake = make(chan struct{})
	}
	return b.wake
}

// Wake makes this process's waiters look again.
func (b *Box) Wake() {
	b.waking.Lock()
	defer b.waking.Unlock()
	if b.wake != nil {
		close(b.wake)
		b.wake = nil
	}
}
