package store

import (
	"errors"

	"golang.org/x/sys/windows"
)

// isBusy reports whether err means that another process has the file open. Replacing
// an open file gives "access denied", so that counts too.
func isBusy(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
}
