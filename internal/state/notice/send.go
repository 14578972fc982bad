package notice

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"cell/internal/sys/store"
)

// ErrFull refuses a progress notice.
var ErrFull = errors.New("the inbox is full, and takes no progress notice until it is read")

// Send puts a notice in the inbox, and returns its id.
//
// The file appears whole and outlives any process, but is not synced: a hundred
// children report at once, and the worst that a loss of power leaves is a
// damaged notice, which blocks nothing.
func (b *Box) Send(n Notice) (id string, err error) {
	if len(n.Body) > MaxBody {
		return "", fmt.Errorf("the notice has %d bytes, and the limit is %d; put the text in a file and send its path",
			len(n.Body), MaxBody)
	}
	n = n.cleaned()
	if strings.TrimSpace(n.Body) == "" {
		return "", errors.New("the notice has no text")
	}
	if n.FromSession == b.session {
		n.FromSession = ""
	}
	// Not MkdirAll, which would bring back a session that has just gone.
	for _, dir := range []string{b.dir, b.pendingDir()} {
		if err := os.Mkdir(dir, store.DirMode); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", fmt.Errorf("cannot reach session %s: %w", b.session, err)
		}
	}
	defer b.Wake()
	err = b.locked(func() error {
		pending, now := b.IDs(), time.Now().UTC()
		if len(pending) >= MaxPending && n.Progress() {
			return ErrFull
		}
		n.Version, n.ID, n.Created = version, nextID(now, pending), strconv.AppendQuote(nil, now.Format(time.RFC3339))
		if err := b.write(n); err != nil {
			return err
		}
		b.evict(pending, len(pending)+1-MaxPending)
		return nil
	})
	return n.ID, err
}

func (b *Box) write(n Notice) error {
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	// the lock makes a fixed name safe, and crashes leave at most one such file
	draft := filepath.Join(b.dir, "draft")
	if err := os.WriteFile(draft, append(data, '\n'), store.FileMode); err != nil {
		return err
	}
	return store.Rename(draft, b.path(n.ID))
}

// evict drops count notices, oldest first. Progress notices go before any others, so
// that a flood of them cannot push out a notice that needs an answer.
func (b *Box) evict(ids []string, count int) {
	var progress, others []Notice
	for _, id := range ids {
		if len(progress) >= count {
			break
		}
		n, ok := b.load(id)
		switch {
		case !ok:
			count--
		case n.Progress():
			progress = append(progress, n)
		default:
			others = append(others, n)
		}
	}
	if count > 0 {
		dropped := slices.Concat(progress, others)[:count]
		b.record(Dropped, dropped...)
		b.remove(dropped...)
	}
}

// An id is nt-YYYYMMDD-HHMMSS-nanoseconds-random, so that names sort as sent.
const idTime = "nt-" + store.Stamp + ".000000000"

// nextID returns an id that sorts after the pending ones, even if the clock is coarse
// or was set back.
func nextID(now time.Time, pending []string) string {
	for _, id := range slices.Backward(pending) {
		if last, ok := timeOf(id); ok {
			if !now.After(last) {
				now = last.Add(time.Nanosecond)
			}
			break
		}
	}
	var random [3]byte
	_, _ = rand.Read(random[:]) // never fails
	return fmt.Sprintf("%s-%x", strings.Replace(now.Format(idTime), ".", "-", 1), random)
}

func timeOf(id string) (time.Time, bool) {
	if len(id) < len(idTime) {
		return time.Time{}, false
	}
	dot := strings.IndexByte(idTime, '.')
	t, err := time.Parse(idTime, id[:dot]+"."+id[dot+1:len(idTime)])
	return t, err == nil
}
