package view

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// The most that a view by a copy may hold.
const (
	mostCopiedEntries = 400_000
	mostCopiedBytes   = 8 << 30
)

// copyWorkspace copies all but the secrets, and notes the base of every file that git does not ignore.
func (v *View) copyWorkspace(ctx context.Context) error {
	origin := v.folder.origin
	names, err := copyable(ctx, origin)
	if err != nil {
		return err
	}
	tree, err := workspace.Real(v.folder.path(copyFolder))
	if err != nil {
		return err
	}
	for _, n := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		// A file that has gone meanwhile is no loss, nor is one that the user cannot read.
		err := copyEntry(n.in(tree), n.in(origin.Root))
		if err != nil && !snapshot.Missing(err) && !errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("cannot copy the workspace: %w", err)
		}
	}
	noteBase := func(n name) error {
		copied, err := v.folder.look(n.in(tree))
		if err != nil {
			return err
		}
		return errors.Join(v.bases.set(base{Name: n, version: copied}), ctx.Err())
	}
	return scanner{origin.Private(tree, false), listIn(tree), noteBase, func(name) {}}.run()
}

// copyable lists what is to be copied, parents first, so that too large a workspace is refused before any work.
func copyable(ctx context.Context, ws *workspace.Workspace) (names []name, err error) {
	var size int64
	err = filepath.WalkDir(ws.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return ctx.Err() // an unreadable folder stays empty
		}
		// Git needs its config, which is protected in the copy as it is here.
		secret := ws.Protected(path) != "" && (entry.Name() != "config" || !isGitFolder(filepath.Dir(path)))
		if !secret {
			names = append(names, nameIn(ws.Root, path))
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		switch {
		case len(names) > mostCopiedEntries || size > mostCopiedBytes:
			return fmt.Errorf("there is no overlay here, and the workspace is too large to copy: "+
				"the limits are %d entries and %d GiB", mostCopiedEntries, mostCopiedBytes>>30)
		case entry.IsDir() && (secret || isObjectStore(path)):
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return names, err
}

func isGitFolder(path string) bool {
	return exists(filepath.Join(path, "HEAD")) && isFolder(filepath.Join(path, "objects"))
}

func isObjectStore(path string) bool {
	return filepath.Base(path) == "objects" && filepath.Base(filepath.Dir(path)) == ".git"
}

func copyEntry(to, from string) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.IsDir() && isObjectStore(from): // git borrows the objects, which can be most of a project
		return store.WriteFile(filepath.Join(to, "info", "alternates"), []byte(filepath.ToSlash(from)+"\n"))
	case info.IsDir():
		return os.Mkdir(to, info.Mode().Perm()|store.DirMode)
	case info.Mode().IsRegular():
		return copyFile(to, from, info)
	case info.Mode()&fs.ModeSymlink == 0:
		return nil // a socket or the like
	}
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}

// copyFile keeps the file's time, by which build tools tell what is up to date.
func copyFile(to, from string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, store.FileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	err = errors.Join(err, target.Chmod(info.Mode().Perm()), target.Close())
	return errors.Join(err, os.Chtimes(to, info.ModTime(), info.ModTime()))
}
