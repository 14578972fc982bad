package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cell/internal/store"
	"cell/internal/text"
)

const (
	maxFile   = 64 << 20
	maxFolder = 1 << 30
)

// outputFile is a file in the session's output folder, held to maxFile bytes.
type outputFile struct {
	file *os.File
	size int
	full bool
	err  error // of the write that failed
}

// createOutput makes KIND-N.log. Its number is the next in the folder, which
// other agents and earlier runs of the session share.
func (s *Shell) createOutput(kind string) (*outputFile, error) {
	dir := s.options.Workspace.Output
	if err := os.MkdirAll(dir, store.DirMode); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	s.makeRoom(dir, entries)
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
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, store.FileMode)
		if err == nil {
			return &outputFile{file: file}, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
}

// makeRoom deletes the oldest files until one more would fit in maxFolder.
// A running job keeps its file, however quiet it has been.
func (s *Shell) makeRoom(dir string, entries []fs.DirEntry) {
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	total := int64(maxFile)
	for _, info := range files {
		path := filepath.Join(dir, info.Name())
		if total += info.Size(); total > maxFolder && !s.Writing(path) {
			_ = os.Remove(path) // the next file tries again
		}
	}
}

func (f *outputFile) add(data []byte) {
	const notice = "\n[output past 64 MiB was not saved]\n"
	if f.full || f.err != nil {
		return
	}
	if room := maxFile - len(notice) - f.size; len(data) > room {
		data, f.full = []byte(text.Head(string(data), room)+notice), true
	}
	f.size += len(data)
	_, f.err = f.file.Write(data)
}

// path is as a model can give it back.
func (f *outputFile) path() string { return filepath.ToSlash(f.file.Name()) }

func (f *outputFile) close() { f.err = errors.Join(f.err, f.file.Close()) }
