package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The limits of a session's output folder.
const (
	MaxOutputFile   = 64 << 20
	MaxOutputFolder = 1 << 30
)

// CreateOutput makes KIND-N.log with the next number in dir, which other agents
// and earlier runs share. To make room it deletes the oldest files that are not in use.
func CreateOutput(dir, kind string, inUse func(path string) bool) (*os.File, error) {
	if err := os.MkdirAll(dir, DirMode); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	makeRoom(dir, entries, inUse)
	n := 0
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), kind+"-"); ok {
			taken, _ := strconv.Atoi(strings.TrimSuffix(rest, ".log"))
			n = max(n, taken)
		}
	}
	for {
		n++
		path := filepath.Join(dir, fmt.Sprintf("%s-%d.log", kind, n))
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, FileMode); !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

func makeRoom(dir string, entries []fs.DirEntry, inUse func(path string) bool) {
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	total := int64(MaxOutputFile)
	for _, info := range files {
		path := filepath.Join(dir, info.Name())
		total += info.Size()
		if total > MaxOutputFolder && !inUse(path) {
			_ = os.Remove(path) // the next file tries again
		}
	}
}
