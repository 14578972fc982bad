//go:build unix

package files

import (
	"io/fs"
	"os"
	"syscall"
)

// openFlags guard against a FIFO or a link that takes a checked file's place.
const openFlags = syscall.O_NONBLOCK | syscall.O_NOFOLLOW

func hardLinked(_ *os.File, info fs.FileInfo) bool {
	return info.Sys().(*syscall.Stat_t).Nlink > 1
}

// copyOwner gives f the owner and group of another file.
func copyOwner(f *os.File, of fs.FileInfo) error {
	stat := of.Sys().(*syscall.Stat_t)
	return f.Chown(int(stat.Uid), int(stat.Gid))
}
