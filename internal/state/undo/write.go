package undo

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/chat"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/workspace"
)

// writer records what the file tools and merges change. They say so beforehand, so nothing is scanned.
type writer struct {
	ws      *workspace.Workspace
	log     *logbook
	archive *archive
}

// begin keeps both contents of each file, and announces the write.
func (w *writer) begin(t Turn, changes []*chat.Change) error {
	var planned []change
	for _, c := range changes {
		file, err := w.plan(c)
		if err != nil {
			_ = w.archive.flush() // which makes the shelf usable again
			return err
		}
		planned = append(planned, file)
		for dir := filepath.Dir(c.Path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := snapshot.Stat(dir); !snapshot.Missing(err) {
				break
			}
			made := state{State: snapshot.State{Kind: snapshot.Folder}}
			planned = append(planned, change{Path: nameOf(w.ws, dir), After: made})
		}
	}
	slices.SortFunc(planned, func(a, b change) int { return byPath(a.Path, b.Path) })
	planned = slices.CompactFunc(planned, func(a, b change) bool { return a.Path == b.Path })
	if w.log.watch == nil {
		w.log.dir.markBusy()
	}
	return w.log.announce(entry{Op: opWrite, Turn: t, Changes: planned})
}

// plan stores both contents. A tool writes only while the file holds c.Old.
func (w *writer) plan(c *chat.Change) (planned change, err error) {
	planned.Path = nameOf(w.ws, c.Path)
	if info, err := snapshot.Stat(c.Path); err == nil && !c.Create {
		planned.Before, err = w.store(c.OldMode, c.Old)
		if err != nil {
			return planned, err
		}
		if planned.Before.Kind != snapshot.Link {
			planned.Before.Mode = info.Mode & snapshot.ModeBits
		}
	}
	if !c.Delete {
		planned.After, err = w.store(c.NewMode, c.New)
	}
	return planned, err
}

// store keeps one side of a change. Only a merge makes and removes folders and links.
func (w *writer) store(mode fs.FileMode, data []byte) (state, error) {
	kind := snapshot.File
	switch {
	case mode.IsDir():
		return state{State: snapshot.State{Kind: snapshot.Folder}}, nil
	case mode&fs.ModeSymlink != 0:
		kind = snapshot.Link
	}
	sum, err := w.archive.shelf.Blobs.Put(data)
	return state{State: snapshot.State{Kind: kind, Sum: sum, Size: int64(len(data))}}, err
}

// end records as much of the plan as was carried out. A file that is
// neither as it was nor as planned has been changed by someone else. After a
// crash that may have followed the write, so the plan stands and will conflict.
func (w *writer) end(crashed bool) {
	var made []change
	for _, c := range w.log.write.Changes {
		path := c.Path.in(w.ws)
		now := snapshot.Look(path, c.After.State)
		done := now.Kind == c.After.Kind && (c.After.folder() || now.Sum == c.After.Sum)
		if done {
			c.After.Mode = now.Mode
		} else if !crashed || snapshot.Look(path, c.Before.State).Same(c.Before.State) {
			continue
		}
		if w.log.watch != nil { // a command may have changed the file first, and its change is not recorded yet
			if before, known := w.log.watch.baseline(w.ws, c.Path); known && !before.opaque() {
				c.Before = before.brief()
			}
		}
		made = append(made, c)
	}
	w.log.note(entry{Op: opWrote, Turn: w.log.write.Turn, Changes: made})
	w.log.clearBusy()
}

// recover ends the write that a crash cut short, if any.
func (w *writer) recover() {
	if w.log.write == nil {
		return
	}
	for _, c := range w.log.write.Changes {
		removeLeftovers(filepath.Dir(c.Path.in(w.ws)), c.Before)
	}
	w.end(true)
}

// removeLeftovers removes the files that an edit writes before it renames one into
// place, and the backup of an edit in place if it holds what the shelf has too.
func removeLeftovers(dir string, before state) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		twin, _ := filepath.Match(".cell-*.tmp", e.Name())
		backup, _ := filepath.Match(".cell-*.bak", e.Name())
		if twin || backup && before.Copied() && snapshot.Look(path, before.State).Sum == before.Sum {
			os.Remove(path)
		}
	}
}
