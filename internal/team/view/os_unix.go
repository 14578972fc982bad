//go:build unix

package view

import (
	"os"
	"syscall"
)

// noWait keeps a FIFO that has taken a file's place from blocking its reader.
const noWait = syscall.O_NONBLOCK

// copyOwner gives a file the owner and group of another, if that exists and the user may.
func copyOwner(path, from string) {
	if info, err := os.Lstat(from); err == nil {
		stat := info.Sys().(*syscall.Stat_t)
		_ = os.Lchown(path, int(stat.Uid), int(stat.Gid))
	}
}
