package view

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/sys/store"
)

// An overlay shows the workspace as it is, not as it was. A sibling's merge would
// appear in it in part: its new tests, say, without its change to a file that this
// child has taken over. So around a merge, each open overlay takes over every path
// that the merge touches, as that path was. All of it is done through the mount.

// pin takes over what the steps will change or remove.
func (v *View) pin(steps []step) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, s := range slices.Backward(steps) {
		err := v.noteBase(s.Name)
		if err == nil && s.From.Mode.IsDir() {
			err = v.detach(s.Name)
		} else if err == nil && v.showsThrough(s.Name) {
			err = os.Lchown(v.tree(s.Name), -1, -1) // changes nothing, but the overlay copies the file for it
		}
		if err != nil {
			return fmt.Errorf("cannot keep %s as it is for another child: %w", v.folder.show(s.Name), err)
		}
	}
	return nil
}

// detach makes a folder anew. An overlay cannot list one whose original has been removed.
func (v *View) detach(dir name) error {
	info, err := os.Lstat(v.tree(dir))
	if err != nil || !info.IsDir() {
		return nil
	}
	twin := dir.parent().child(twinName)
	err = carryOut([]move{
		func() error { return os.WriteFile(v.folder.path(detachFile), []byte(dir), store.FileMode) },
		func() error { return os.Mkdir(v.tree(twin), info.Mode().Perm()) },
		func() error { return moveEntries(v.tree(dir), v.tree(twin)) },
	})
	return errors.Join(err, v.reattach())
}

// reattach ends a detach, even one that failed or that a crash cut short. The files in
// the twin would otherwise count as deleted by the child.
func (v *View) reattach() error {
	noted, err := store.ReadFile(v.folder.path(detachFile))
	if noted == nil {
		return err
	}
	dir := name(noted)
	twin := v.tree(dir.parent().child(twinName))
	if isFolder(twin) {
		if isFolder(v.tree(dir)) {
			err = moveEntries(twin, v.tree(dir))
		} else {
			err = os.Rename(twin, v.tree(dir))
		}
	}
	if err != nil {
		return err
	}
	return os.Remove(v.folder.path(detachFile))
}

// moveEntries empties one folder into another, and removes it.
func moveEntries(from, to string) error {
	all, err := entries(from)
	for _, e := range all {
		err = errors.Join(err, os.Rename(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())))
	}
	if err != nil {
		return err
	}
	return os.Remove(from)
}

// hideArrivals deletes from the view what the steps have created in the workspace.
// If that fails, the child sees a sibling's file, which does no harm to a merge.
func (v *View) hideArrivals(steps []step) {
	for _, s := range steps {
		if !s.From.absent() || v.takenOver(s.Name) || !isFolder(v.tree(s.Name.parent())) {
			continue
		}
		// The kernel may remember that there is no such file, and would list it but not delete it.
		// So it gets something to delete: a folder, which is not taken for the child's work if a crash leaves it.
		_ = os.Mkdir(v.tree(s.Name), 0o777)
		_ = os.RemoveAll(v.tree(s.Name))
	}
}
