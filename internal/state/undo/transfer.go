package undo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
)

var errNoRoom = errors.New("too much to copy")

// copier copies a file or a whole folder, with modes and times.
type copier struct {
	ctx   context.Context
	link  bool  // a hard link will do for a file
	room  int64 // for the bytes that are really copied
	bytes int64 // of all the files
}

// copyTo makes to's folders, which are private.
func (c *copier) copyTo(to, from string) error {
	if err := os.MkdirAll(filepath.Dir(to), store.DirMode); err != nil {
		return err
	}
	return c.copy(to, from)
}

func (c *copier) copy(to, from string) error {
	info, err := os.Lstat(from)
	if err := cmp.Or(err, c.ctx.Err()); err != nil {
		return err
	}
	switch {
	case info.IsDir():
		err = c.copyFolder(to, from)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case c.link && os.Link(from, to) == nil:
		c.bytes += info.Size()
		return nil
	case !info.Mode().IsRegular():
		return nil // a socket or a FIFO holds nothing
	default:
		err = c.copyFile(to, from, info.Size())
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(to, info.Mode()&snapshot.ModeBits), os.Chtimes(to, time.Time{}, info.ModTime()))
}

func (c *copier) copyFolder(to, from string) error {
	entries, err := os.ReadDir(from)
	if err := cmp.Or(err, os.Mkdir(to, store.DirMode)); err != nil {
		return err
	}
	for _, e := range entries {
		if err := c.copy(filepath.Join(to, e.Name()), filepath.Join(from, e.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) copyFile(to, from string, size int64) error {
	c.bytes += size
	c.room -= size
	if c.room < 0 {
		return errNoRoom
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return create(to, source, store.FileMode)
}

func create(path string, content io.Reader, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, store.FileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Chmod(mode), f.Sync(), f.Close())
}

// duplicate copies from to a path that must be free. The copy appears whole or not at all.
func duplicate(to, from string, link bool) error {
	part := twinOf(to)
	discard(part)
	c := copier{ctx: context.Background(), link: link, room: math.MaxInt64}
	err := c.copyTo(part, from)
	if err == nil {
		err = store.Rename(part, to)
	}
	if err != nil {
		discard(part)
	}
	return err
}

// transfer moves from to a path that must be free, also across file systems.
func transfer(to, from string) error {
	if err := os.MkdirAll(filepath.Dir(to), store.DirMode); err != nil {
		return err
	}
	err := store.Rename(from, to)
	if !crossesDevices(err) {
		return err
	}
	if err := duplicate(to, from, false); err != nil {
		return err
	}
	// Out of the way first, so that a crash leaves no half of it under its own name.
	doomed := twinOf(from)
	if err := store.Rename(from, doomed); err != nil {
		discard(to)
		return err
	}
	discard(doomed)
	return nil
}

// twinOf names a temporary file beside path. The name is fixed, so that finishing
// after a crash clears it away.
func twinOf(path string) string { return filepath.Join(filepath.Dir(path), ".cell-undo-"+keyOf(path)) }

// discard deletes a copy that undo made, read-only folders and all.
func discard(root string) {
	_ = store.RemoveAll(root) // a clean-up tries again
}
