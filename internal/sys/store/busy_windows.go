package store

import (
	"errors"

	"golang.org/x/sys/windows"
)

// isBusy counts "access denied", which is what replacing an open file gives.
func isBusy(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
}
