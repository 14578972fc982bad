package files

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/chat"
	"cell/internal/sys/store"
)

// batch makes several changes, and can take them back.
type batch struct {
	made  []reversal
	aside []string // deleted files, which only have another name until all has succeeded
}

// reversal takes back one step of the change to a path.
type reversal struct {
	path string
	run  func() error
}

// applyAll makes all the changes, or none. Deletions come last, so that a crash
// in the middle of a move leaves the file under one name at least.
func (s *Set) applyAll(outcomes []outcome) error {
	var b batch
	for _, deletions := range []bool{false, true} {
		for _, o := range outcomes {
			if o.change.Delete != deletions {
				continue
			}
			if err := b.apply(*o.change, o.mode); err != nil {
				return s.rollBack(&b, s.explain(o.change.Path, err))
			}
		}
	}
	var left []error
	for _, path := range b.aside {
		left = append(left, os.Remove(path))
	}
	if err := errors.Join(left...); err != nil {
		return fmt.Errorf("the patch was applied, but a deleted file is left under another name: %w", err)
	}
	return nil
}

func (s *Set) rollBack(b *batch, cause error) error {
	var stuck []error
	for _, r := range slices.Backward(b.made) {
		if err := r.run(); err != nil {
			stuck = append(stuck, fmt.Errorf("%s: %w", s.ws.Show(r.path), err))
		}
	}
	if len(stuck) > 0 {
		return fmt.Errorf("the patch failed (%w), and these files could not be put back:\n%w",
			cause, errors.Join(stuck...))
	}
	return unapplied(cause)
}

func (b *batch) apply(c chat.Change, mode fs.FileMode) error {
	switch {
	case c.Delete:
		return b.remove(c)
	case c.Create:
		return b.create(c, mode)
	}
	if err := apply(c); err != nil {
		return err
	}
	b.did(c.Path, func() error { return apply(chat.Change{Path: c.Path, Old: c.New, New: c.Old}) })
	return nil
}

func (b *batch) did(path string, reverse func() error) {
	b.made = append(b.made, reversal{path, reverse})
}

// create makes a file and its folders. A mode of 0 means the usual one.
func (b *batch) create(c chat.Change, mode fs.FileMode) error {
	var missing []string
	for dir := filepath.Dir(c.Path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	b.did(c.Path, func() error {
		for _, dir := range missing {
			os.Remove(dir) // it stays if someone else has put a file in it
		}
		return nil
	})
	first := c
	if mode != 0 { // a private file gets its mode before its content
		first.New = nil
	}
	if err := apply(first); err != nil {
		return err
	}
	b.did(c.Path, func() error { return os.Remove(c.Path) })
	if mode == 0 {
		return nil
	}
	if err := os.Chmod(c.Path, mode); err != nil {
		return err
	}
	return apply(chat.Change{Path: c.Path, New: c.New})
}

// remove sets a file aside, provided that it still holds c.Old.
func (b *batch) remove(c chat.Change) error {
	now, _, err := load(c.Path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, c.Old) {
		return ErrChanged
	}
	aside := filepath.Join(filepath.Dir(c.Path), ".cell-"+rand.Text()+".tmp") // undo clears these after a crash
	if err := store.Rename(c.Path, aside); err != nil {
		return err
	}
	b.aside = append(b.aside, aside)
	b.did(c.Path, func() error { return store.Rename(aside, c.Path) })
	return nil
}
