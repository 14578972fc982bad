package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Appender adds whole lines to a file that only grows. If a crash left the file
// ending in part of a line, the next line starts after a newline, so that a
// reader loses only the torn one.
//
// The file is opened by the first append and stays open until Close. While it is
// open nothing else may write or replace it. An Appender is not safe for
// concurrent use.
type Appender struct {
	path     string
	file     *os.File // nil while closed; the fields below are then meaningless
	size     int64
	torn     bool // the file does not end in a newline
	unsynced bool
}

// NewAppender returns an Appender for path, which need not exist. It does no I/O.
func NewAppender(path string) *Appender { return &Appender{path: path} }

// Size returns the file's length in bytes, which is zero if it is missing.
func (a *Appender) Size() (int64, error) {
	if a.file != nil {
		return a.size, nil
	}
	info, err := os.Stat(a.path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Append writes lines, which must end in a newline, making the file and its
// folders if need be. If it fails, the part that was written is taken back.
func (a *Appender) Append(lines []byte) error { return a.append(lines, false) }

// AppendAndSync is Append followed by Sync, except that the lines are also taken
// back if the sync fails.
func (a *Appender) AppendAndSync(lines []byte) error { return a.append(lines, true) }

func (a *Appender) append(lines []byte, sync bool) error {
	if len(lines) == 0 {
		return nil
	}
	if err := a.open(); err != nil {
		return err
	}
	if a.torn {
		lines = append([]byte{'\n'}, lines...)
	}
	n, err := a.file.Write(lines)
	if err == nil && sync {
		err = a.file.Sync()
	}
	if err != nil {
		a.takeBack(n)
		return err
	}
	a.size += int64(n)
	a.torn = false
	a.unsynced = !sync
	return nil
}

// takeBack removes the n bytes that a failed append wrote, as on a full disk. If
// they cannot be removed, they count as a torn line.
func (a *Appender) takeBack(n int) {
	if n == 0 {
		return
	}
	// By path, because Windows cannot truncate through a handle that appends.
	if err := os.Truncate(a.path, a.size); err != nil {
		a.size += int64(n)
		a.torn = true
	}
}

func (a *Appender) open() error {
	if a.file != nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(a.path), DirMode); err != nil {
		return err
	}
	file, err := os.OpenFile(a.path, os.O_RDWR|os.O_CREATE|os.O_APPEND, FileMode)
	if err != nil {
		return err
	}
	size, torn, err := inspectEnd(file)
	if err != nil {
		_ = file.Close()
		return err
	}
	a.file, a.size, a.torn = file, size, torn
	return nil
}

// inspectEnd returns the file's size, and whether it ends in the middle of a line.
func inspectEnd(file *os.File) (size int64, torn bool, err error) {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return 0, false, err
	}
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return info.Size(), last[0] != '\n', err
}

// Sync makes what was appended survive a loss of power.
func (a *Appender) Sync() error {
	if !a.unsynced {
		return nil
	}
	if err := a.file.Sync(); err != nil {
		return err
	}
	a.unsynced = false
	return nil
}

// Close closes the file without syncing it. A later append opens it again, and
// sees what others have done to it meanwhile.
func (a *Appender) Close() error {
	if a.file == nil {
		return nil
	}
	err := a.file.Close()
	*a = Appender{path: a.path}
	return err
}
