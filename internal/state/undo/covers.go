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

// Covers reports whether /undo could bring back all that a command is seen to
// delete or overwrite. If not, why names what it could not.
func (s *Store) Covers(ctx context.Context, files script.Files) (covered bool, why string) {
	if _, err := rootsOf(s.Workspace); err != nil {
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
		case holdsHistory(s.Workspace, path):
			return false, s.Workspace.Show(path) + " holds the repository's history"
		case !canLink(s.Workspace, info) && !fitsIn(ctx, path, maxKeptCopy):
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
func holdsHistory(ws *workspace.Workspace, path string) bool {
	parts := []string{"objects", "logs", "modules", "lfs"}
	return filepath.Ext(path) != ".lock" && slices.ContainsFunc(ws.Roots(), func(root string) bool {
		git := filepath.Join(root, ".git")
		return path == git || slices.ContainsFunc(parts, func(part string) bool {
			return workspace.Within(filepath.Join(git, part), path)
		})
	})
}

func canLink(ws *workspace.Workspace, info snapshot.Info) bool {
	_ = os.MkdirAll(ws.DataRoot, store.DirMode)
	data, err := snapshot.Stat(ws.DataRoot)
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
