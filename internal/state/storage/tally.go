package storage

import (
	"encoding/json"
	"path/filepath"
	"time"

	"cell/internal/sys/store"
)

const (
	tallyVersion = 1
	// cleanInterval is how often old turns are looked for.
	cleanInterval = 24 * time.Hour
	// retryInterval is how soon a clean-up that ended over the limit is tried again.
	retryInterval = 5 * time.Minute
)

// tally is storage.json: an estimate of the bytes in use, which spares most turns from measuring them.
type tally struct {
	Version  int       `json:"version"`
	Measured int64     `json:"measured"` // what the last clean-up left
	Added    int64     `json:"added"`    // what has been stored since
	Next     time.Time `json:"next"`     // when to clean up in any case
	Limits             // those of the last clean-up
}

func (t tally) due(limits Limits, now time.Time) bool {
	switch {
	case t.Limits != limits, now.After(t.Next), t.Next.Sub(now) > cleanInterval: // the last: the clock was set back
		return true
	case t.Measured > limits.MaxBytes: // what is left could not go, so wait for something that can
		return t.Added > limits.MaxBytes/headroom
	default:
		return t.Measured+t.Added > limits.MaxBytes
	}
}

// Count adds newly stored bytes to the tally, and reports whether a clean-up is due. It may be due even after an
// error, such as a full disk.
func (k Keeper) Count(added int64) (due bool, err error) {
	err = k.updateTally(func(t *tally) {
		t.Added += added
		due = t.due(k.Limits, time.Now())
	})
	return due, err
}

func (k Keeper) updateTally(change func(*tally)) error {
	path := filepath.Join(k.Root, "storage.json")
	return store.Update(path, func(old []byte) ([]byte, error) {
		var t tally
		err := json.Unmarshal(old, &t)
		if err := store.CheckVersion(path, t.Version, tallyVersion); err != nil {
			return nil, err
		}
		if err != nil {
			t = tally{} // which makes a clean-up due, and that measures afresh
		}
		t.Version = tallyVersion
		change(&t)
		return json.Marshal(t)
	})
}
