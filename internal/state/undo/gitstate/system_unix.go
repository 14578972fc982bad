//go:build unix

package gitstate

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func stampOf(path string) stamp {
	var s unix.Stat_t
	if unix.Lstat(path, &s) != nil {
		return stamp{}
	}
	return stamp{
		modified: s.Mtim.Nano(), changed: s.Ctim.Nano(), size: s.Size,
		device: uint64(s.Dev), inode: s.Ino, user: s.Uid, group: s.Gid, //nolint:unconvert // Dev is narrower on macOS
	}
}

// claim takes a lock on an open folder that ends when it is closed. It reports false if another process has it.
func claim(dir *os.File) bool {
	return !errors.Is(unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}
