//go:build unix

package snapshot

import (
	"os"
	"syscall"
)

// openFile neither follows a link nor waits on a FIFO that has just taken a file's place.
func openFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}
