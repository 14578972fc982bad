package undo

import (
	"io/fs"
	"syscall"
)

// changedAt is the time of the last change, which unlike mtime no program can set.
func changedAt(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctimespec.Nano() }
