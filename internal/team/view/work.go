package view

import (
	"maps"
	"slices"

	"cell/internal/sys/store"
)

// Work is what a child has done in its view. It never changes, whatever happens to the view.
type Work struct {
	// Ignored lists what commands changed and git ignores, which is not merged.
	Ignored []string

	folder  folder
	edits   []edit
	emptied map[name]bool // the folders above deleted files that the view no longer has
}

// edit is one file that differs from its base.
type edit struct {
	base base
	mine version
}

func (v *View) work() (*Work, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	w := &Work{folder: v.folder, emptied: map[name]bool{}}
	err := v.scan(v.noteBase, func(n name) {
		if _, merged := v.bases.of[n]; !merged && v.changedIgnored(n) {
			w.Ignored = append(w.Ignored, v.folder.show(n))
		}
	})
	if err != nil {
		return nil, err
	}
	for _, n := range slices.Sorted(maps.Keys(v.bases.of)) {
		if v.showsThrough(n) {
			continue
		}
		mine, err := v.folder.look(v.tree(n))
		if err != nil {
			return nil, err
		}
		e := edit{v.bases.of[n], mine.file()}
		if e.mine == e.base.version && !e.base.Unknown {
			continue
		}
		w.edits = append(w.edits, e)
		for dir := n.parent(); dir != "." && !isFolder(v.tree(dir)); dir = dir.parent() {
			w.emptied[dir] = true
		}
	}
	return w, nil
}

// Paths returns the workspace's paths of the files that the child changed.
func (w *Work) Paths() (paths []string) {
	for _, e := range w.edits {
		paths = append(paths, w.folder.real(e.base.Name))
	}
	return paths
}

// Same reports whether other, which may be nil, is the very same work.
func (w *Work) Same(other *Work) bool { return other != nil && slices.Equal(w.edits, other.edits) }

// Discard removes the view from the disk.
func (w *Work) Discard() error {
	if err := w.folder.retire(); err != nil {
		return err
	}
	return store.RemoveAll(w.folder.dir)
}
