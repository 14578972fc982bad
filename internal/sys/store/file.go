// Package store keeps files safe when many processes share one data root and
// any of them may be killed: locks, atomic replacement, and the log.
package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Everything under the data root is private to the user.
const (
	DirMode  = 0o700
	FileMode = 0o600
)

// ReadFile is [os.ReadFile], except that a missing file reads as empty.
func ReadFile(path string) (data []byte, err error) {
	err = whileBusy(isBusy, time.Sleep, func() error {
		data, err = os.ReadFile(path)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// WriteFile replaces the file whole or not at all, making its folders. A
// symbolic link is written through, as people keep config in other repositories.
func WriteFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return err
	}
	return replace(path, bytes.NewReader(data))
}

func replace(path string, content io.Reader) error {
	temp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		_ = temp.Chmod(old.Mode()) // failing that, it stays private
	}
	_, err = io.Copy(temp, content)
	if err = cmp.Or(err, temp.Sync(), temp.Close()); err == nil {
		err = Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// Update changes a file that other processes share: lock, read, change, replace.
// A missing file reads as empty. Nothing is written if change fails or returns
// the same bytes.
func Update(path string, change func(old []byte) ([]byte, error)) error {
	return UpdateThen(path, nil, change)
}

// UpdateThen is [Update] for a change that stands or falls with another. then, if
// not nil, makes that one afterwards. If it fails, the file is put back as it was.
func UpdateThen(path string, then func() error, change func(old []byte) ([]byte, error)) error {
	lock, err := Acquire(path + ".lock")
	if err != nil {
		return err
	}
	defer lock.Release()

	old, err := ReadFile(path)
	if err != nil {
		return err
	}
	data, err := change(old)
	if err != nil {
		return err
	}
	changed := !bytes.Equal(data, old)
	if changed {
		err = WriteFile(path, data)
	}
	if err != nil || then == nil {
		return err
	}
	err = then()
	switch {
	case err == nil || !changed:
		return err
	case old == nil:
		return errors.Join(err, os.Remove(path))
	}
	return errors.Join(err, WriteFile(path, old))
}

// CopyFolder copies a tree of the data root, if it exists. Unlike [os.CopyFS], it
// keeps the copy private.
func CopyFolder(to, from string) error {
	err := fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(to, name), DirMode)
		}
		file, err := os.Open(filepath.Join(from, name))
		if err != nil {
			return err
		}
		defer file.Close()
		return replace(filepath.Join(to, name), file)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Stamp is the layout of the UTC time in a file's name.
const Stamp = "20060102-150405"

// FreePath returns stem+ext, or the first of stem-1+ext, stem-2+ext, … that does not exist.
func FreePath(stem, ext string) string {
	path := stem + ext
	for n := 1; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = fmt.Sprintf("%s-%d%s", stem, n, ext)
	}
}

// CheckVersion refuses a file that a later cell wrote.
func CheckVersion(path string, found, known int) error {
	if found > known {
		return fmt.Errorf("%s has format version %d, and this cell knows %d: upgrade cell", path, found, known)
	}
	return nil
}
