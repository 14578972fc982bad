package store

import (
	"errors"
	"io/fs"
	"testing"
	"time"
)

func TestWhileBusy(t *testing.T) {
	t.Parallel()
	errBusy := errors.New("busy")
	for _, c := range []struct {
		busyTries  int
		then, want error
		waited     time.Duration
	}{
		{0, fs.ErrNotExist, fs.ErrNotExist, 0},
		{3, nil, nil, 7 * time.Millisecond},
		{99, nil, errBusy, 2047 * time.Millisecond},
	} {
		var waited time.Duration
		tries := 0
		err := whileBusy(func(err error) bool {
			return errors.Is(err, errBusy)
		}, func(d time.Duration) { waited += d }, func() error {
			tries++
			if tries <= c.busyTries {
				return errBusy
			}
			return c.then
		})
		if !errors.Is(err, c.want) || waited != c.waited {
			t.Errorf("busy for %d tries: got %v after %v", c.busyTries, err, waited)
		}
	}
}
