package store

import (
	"io/fs"
	"path/filepath"
	"slices"
)

// TreeSize returns the bytes in the files under root, leaving out the folders in skip.
func TreeSize(root string, skip ...string) (total int64) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // it is missing, or was deleted meanwhile
		case entry.IsDir() && slices.Contains(skip, path):
			return fs.SkipDir
		case entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}
