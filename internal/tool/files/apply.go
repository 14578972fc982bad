package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"cell/internal/chat"
	"cell/internal/sys/store"
)

// ErrChanged says that a file is no longer what a change was worked out from.
var ErrChanged = errors.New("the file changed meanwhile, so nothing was written; read it again")

// apply makes a change, provided that the file still holds c.Old, or for a
// creation still does not exist. Mode, owner and links are kept, and a failure
// leaves the old file whole.
func apply(c chat.Change) error {
	if c.Create {
		return create(c)
	}

	f, info, err := openRegular(c.Path, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	defer f.Close()
	if err := writable(info); err != nil {
		return err
	}
	if same, err := holds(f, c.Old); err != nil {
		return err
	} else if !same {
		return ErrChanged
	}
	if !hardLinked(f, info) {
		if twin, err := newTwin(c.Path, info); err == nil {
			f.Close() // Windows cannot rename over an open file
			return replace(twin, c, info.Mode())
		}
	}
	return overwrite(f, c)
}

func create(c chat.Change) error {
	if err := stillResolved(c.Path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.Path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(c.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	_, err = f.Write(c.New)
	if err = errors.Join(err, f.Close()); err != nil {
		os.Remove(c.Path)
	}
	return err
}

// newTwin makes an empty file that can take another's place. It fails where the
// folder is not writable, or the owner cannot be kept.
func newTwin(path string, info fs.FileInfo) (*os.File, error) {
	twin, err := newScratch(filepath.Dir(path), ".cell-*.tmp")
	if err != nil {
		return nil, err
	}
	if err := copyOwner(twin, info); err != nil {
		twin.Close()
		os.Remove(twin.Name())
		return nil, err
	}
	return twin, nil
}

// replace fills twin and renames it over the file.
func replace(twin *os.File, c chat.Change, mode fs.FileMode) error {
	_, err := twin.Write(c.New)
	// The mode comes last, because a write clears the setuid bit.
	err = errors.Join(err, twin.Chmod(mode), twin.Sync(), reveal(twin), twin.Close())
	if err == nil {
		err = store.Rename(twin.Name(), c.Path)
	}
	if err != nil {
		os.Remove(twin.Name())
		return fmt.Errorf("the write failed, and the file is as it was: %w", err)
	}
	return nil
}

// rewritable is what overwrite needs of an [os.File].
type rewritable interface {
	io.WriterAt
	Truncate(size int64) error
	Sync() error
}

// overwrite changes a file in place, which keeps its links and owner. It is not
// atomic, so a backup lies on disk for as long as it takes.
func overwrite(f rewritable, c chat.Change) error {
	backup, err := backUp(c)
	if err != nil {
		return fmt.Errorf("no backup could be made, so the file is as it was: %w", err)
	}
	if err = fill(f, c.New); err != nil {
		if fill(f, c.Old) != nil {
			return fmt.Errorf("the write failed, and the old content is in %s: %w", backup, err)
		}
		err = fmt.Errorf("the write failed, and the file is as it was: %w", err)
	}
	os.Remove(backup)
	return err
}

func fill(f rewritable, data []byte) error {
	if _, err := f.WriteAt(data, 0); err != nil {
		return err
	}
	return errors.Join(f.Truncate(int64(len(data))), f.Sync())
}

func backUp(c chat.Change) (path string, err error) {
	f, err := newScratch(filepath.Dir(c.Path), ".cell-*.bak")
	if err != nil {
		f, err = os.CreateTemp("", "cell-*.bak")
		if err != nil {
			return "", err
		}
	}
	if err := errors.Join(fill(f, c.Old), reveal(f), f.Close()); err != nil {
		os.Remove(f.Name())
		return "", err
	}
	return f.Name(), nil
}

// HardLinked reports whether a file has other names, under which a change would show too.
func HardLinked(path string) bool {
	f, err := os.OpenFile(path, os.O_RDONLY|openFlags, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	info, err := regular(f.Stat())
	return err == nil && hardLinked(f, info)
}
