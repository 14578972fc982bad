package undo

import "io/fs"

func changedAt(info fs.FileInfo) int64 { return info.ModTime().UnixNano() }
