package undo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/safety/gate/script"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// maxKeptCopy is how much of one thing is copied where it cannot be hard-linked,
// as when the data folder is on another disk.
const maxKeptCopy = 256 << 20

// keepDoomed saves the opaque things that the running commands are seen to delete.
// A hard link costs no space while the file lives.
func (s *Store) keepDoomed(ctx context.Context, w *watch) {
	var doomed []name
	for _, c := range s.commands {
		doomed = append(doomed, s.opaqueBelow(w, c.Deleted, true)...)
		doomed = append(doomed, s.opaqueBelow(w, c.Swept, false)...)
	}
	if len(doomed) == 0 {
		return
	}
	w.Trash = newTrashName()
	slices.SortFunc(doomed, byPath)
	for _, n := range slices.Compact(doomed) {
		if len(w.Kept) > 0 && n.under(w.Kept[len(w.Kept)-1]) {
			continue
		}
		saved := s.shelf.trash(w.Trash, n)
		c := copier{ctx: ctx, link: true, room: maxKeptCopy}
		if err := c.copyTo(saved, n.in(s.Workspace)); err != nil {
			discard(saved) // undo will say that there is no copy
			continue
		}
		w.Kept = append(w.Kept, n)
		s.shelf.trashed += c.bytes
	}
}

// opaqueBelow returns what is opaque at or below some paths of the workspace.
func (s *Store) opaqueBelow(w *watch, paths []string, repositories bool) (found []name) {
	for _, path := range paths {
		n := nameOf(s.Workspace, path)
		tree, root, rel := s.locate(w.trees, n)
		if tree == nil {
			continue
		}
		if before, _ := s.baseline(w, n); before.opaque() && before.Why != snapshot.Protected {
			found = append(found, n)
		}
		tree.Opaques(rel, func(rel string, st snapshot.State) {
			n := s.below(root, rel)
			holdsData := workspace.Within(n.in(s.Workspace), s.Workspace.DataRoot)
			if !holdsData && (repositories || st.Why != snapshot.Repository) {
				found = append(found, n)
			}
		})
	}
	return found
}

// stillHas reports whether everything in saved is still in its place under original.
func stillHas(original, saved string) bool {
	return filepath.WalkDir(saved, func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			_, err = os.Lstat(original + path[len(saved):])
		}
		return err
	}) == nil
}

// Covers reports whether /undo could bring back all that a command is seen to
// delete or overwrite. If not, why names what it could not.
func (s *Store) Covers(ctx context.Context, files script.Files) (covered bool, why string) {
	if _, err := s.roots(); err != nil {
		return false, err.Error()
	}
	if files.Unsure {
		return false, "what it deletes is known only when it runs"
	}
	for _, path := range slices.Concat(files.Deleted, files.Swept) {
		info, err := snapshot.Stat(path)
		switch {
		case err != nil:
		case !s.Workspace.Contains(path):
			return false, path + " is outside the workspace"
		case slices.Contains(files.Deleted, path) && slices.Contains(s.Workspace.Roots(), path):
			return false, path + " is the workspace itself"
		case s.holdsHistory(path):
			return false, s.Workspace.Show(path) + " holds the repository's history"
		case !s.canLink(info) && !fitsIn(ctx, path, maxKeptCopy):
			return false, s.Workspace.Show(path) + " is too large to copy to the data folder's disk"
		}
	}
	for _, path := range files.Written {
		info, err := os.Stat(path)
		switch {
		case err != nil || !info.Mode().IsRegular():
		case !s.Workspace.Contains(path):
			return false, path + " is outside the workspace"
		case info.Size() > snapshot.MaxFile:
			return false, s.Workspace.Show(path) + " is too large to copy before it is written to"
		}
	}
	return true, ""
}

// holdsHistory reports whether path is the .git of a root, or a part of it that git cannot make again.
func (s *Store) holdsHistory(path string) bool {
	return filepath.Ext(path) != ".lock" && slices.ContainsFunc(s.Workspace.Roots(), func(root string) bool {
		git := filepath.Join(root, ".git")
		return path == git || slices.ContainsFunc([]string{"objects", "logs", "modules", "lfs"}, func(part string) bool {
			return workspace.Within(filepath.Join(git, part), path)
		})
	})
}

func (s *Store) canLink(info snapshot.Info) bool {
	_ = os.MkdirAll(s.Workspace.DataRoot, store.DirMode)
	data, err := snapshot.Stat(s.Workspace.DataRoot)
	return err == nil && data.Device == info.Device
}

func fitsIn(ctx context.Context, root string, room int64) bool {
	return filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			room -= info.Size()
		}
		if room < 0 {
			return errNoRoom
		}
		return errors.Join(err, ctx.Err())
	}) == nil
}
