package undo

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// maxKeptCopy is how much of one thing is copied where it cannot be hard-linked,
// as when the data folder is on another disk.
const maxKeptCopy = 256 << 20

// keepDoomed saves the opaque things that the running commands are seen to delete.
// A hard link costs no space while the file lives.
func (wr *watcher) keepDoomed(ctx context.Context, w *watch) {
	var doomed []name
	for _, c := range wr.commands {
		doomed = append(doomed, w.opaqueBelow(wr.ws, c.Deleted, true)...)
		doomed = append(doomed, w.opaqueBelow(wr.ws, c.Swept, false)...)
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
		saved := wr.archive.shelf.trash(w.Trash, n)
		c := copier{ctx: ctx, link: true, room: maxKeptCopy}
		if err := c.copyTo(saved, n.in(wr.ws)); err != nil {
			discard(saved) // undo will say that there is no copy
			continue
		}
		w.Kept = append(w.Kept, n)
		wr.archive.shelf.trashed += c.bytes
	}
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
