package store

import (
	"os"
	"time"
)

// Rename is [os.Rename], except that it waits a little for a file that is open.
// Windows refuses to move or replace one, and a reader, a virus scanner or an
// indexer may have any file open for a moment.
func Rename(from, to string) error {
	return whileBusy(isBusy, time.Sleep, func() error { return os.Rename(from, to) })
}

// whileBusy repeats try for as long as it fails with a busy error, up to about two
// seconds.
func whileBusy(busy func(error) bool, sleep func(time.Duration), try func() error) error {
	for pause := time.Millisecond; ; pause *= 2 {
		if err := try(); !busy(err) || pause > 1024*time.Millisecond {
			return err
		}
		sleep(pause)
	}
}
