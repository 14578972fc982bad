package notice

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"cell/internal/sys/store"
)

// State is what became of a notice.
type State string

// The states.
const (
	Delivered State = "delivered"
	Dropped   State = "dropped"
)

// Record is a line of seen.jsonl.
type Record struct {
	Notice
	State State `json:"state"`
}

// maxSeen is the size past which seen.jsonl is cut to its newer half.
const maxSeen = 1 << 20

func (b *Box) seenPath() string { return filepath.Join(b.dir, "seen.jsonl") }

// record adds to the trail. Delivery does not depend on it, so a failure is only logged.
func (b *Box) record(state State, notices ...Notice) {
	var lines []byte
	for _, n := range notices {
		n.Version = version
		line, _ := json.Marshal(Record{n, state}) // cannot fail: n was read from JSON
		lines = append(append(lines, line...), '\n')
	}
	if err := appendTrail(b.seenPath(), lines); err != nil {
		b.log.Warnf("notice", "%v", err)
	}
}

// appendTrail adds lines to the file at path, and keeps it within maxSeen.
func appendTrail(path string, lines []byte) error {
	file := store.NewAppender(path)
	if err := errors.Join(file.Append(lines), file.Close()); err != nil {
		return err
	}
	size, err := file.Size()
	if err != nil || size <= maxSeen {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, newer, _ := bytes.Cut(data[max(len(data)-maxSeen/2, 0):], []byte{'\n'})
	return store.WriteFile(path, newer)
}

// Seen returns the trail of delivered and dropped notices, oldest first.
func (b *Box) Seen() (records []Record, err error) {
	data, err := store.ReadFile(b.seenPath())
	for line := range bytes.Lines(data) {
		if r, ok := parseRecord(line); ok {
			records = append(records, r)
		}
	}
	return records, err
}

func parseRecord(line []byte) (r Record, ok bool) {
	err := json.Unmarshal(line, &r)
	r.Notice = r.cleaned()
	return r, err == nil && r.ID != ""
}

// Forget removes one notice from the trail.
func (b *Box) Forget(id string) error {
	missing := fmt.Errorf("no notice %.80q has been seen; /notices seen lists them", id)
	if _, err := os.Stat(b.seenPath()); err != nil {
		return missing
	}
	return b.locked(func() error {
		data, err := os.ReadFile(b.seenPath())
		if err != nil {
			return err
		}
		rest := bytes.Join(slices.DeleteFunc(slices.Collect(bytes.Lines(data)), func(line []byte) bool {
			r, ok := parseRecord(line)
			return ok && r.ID == id
		}), nil)
		if len(rest) == len(data) {
			return missing
		}
		return store.WriteFile(b.seenPath(), rest)
	})
}

// ArchiveSeen moves the trail to the session's saved folder. It returns the
// archive's path, or "" if there was nothing to keep.
func (b *Box) ArchiveSeen() (archive string, err error) {
	seen, err := b.Seen()
	if len(seen) == 0 {
		return "", err
	}
	err = b.locked(func() error {
		saved := filepath.Join(filepath.Dir(b.dir), "saved")
		if err := os.MkdirAll(saved, store.DirMode); err != nil {
			return err
		}
		archive = store.FreePath(filepath.Join(saved, "notice-"+time.Now().UTC().Format(store.Stamp)), ".jsonl")
		return store.Rename(b.seenPath(), archive)
	})
	return archive, err
}
