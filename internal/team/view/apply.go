package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// twinName is a file that is about to be renamed into place.
const twinName = ".cell-merge.tmp"

// ErrStale says that the workspace is no longer what a merge was worked out from. Nothing was changed.
var ErrStale = errors.New("the workspace changed during the merge")

// apply makes the merge whole or not at all. The new files are written elsewhere
// first, so the workspace sees only renames. A journal lasts as long as those do.
func (m *Merge) apply() error {
	f := m.folder
	staged, err := f.stage(m.steps)
	if err != nil {
		return err
	}
	journal, _ := json.Marshal(m.steps) // no field of it can fail
	if err := store.WriteFile(f.path(mergeFile), journal); err != nil {
		return err
	}
	if slices.ContainsFunc(m.steps, func(s step) bool { return !f.holds(s.Name, s.From) }) {
		return errors.Join(ErrStale, os.Remove(f.path(mergeFile)))
	}
	if err := f.carryOut(m.steps, staged); err != nil {
		return errors.Join(err, f.recover())
	}
	_ = os.Remove(f.path(mergeFile)) // if it stays, recovery finds the merge whole
	return nil
}

// holds reports whether the workspace has a version at n. Any folder counts as the same.
func (f folder) holds(n name, v version) bool {
	now, err := f.look(f.real(n))
	return err == nil && (now == v || now.Mode.IsDir() && v.Mode.IsDir())
}

// stage writes the file of each step, named by the step's index, and returns their folder.
func (f folder) stage(steps []step) (dir string, err error) {
	dir, err = f.emptyScratch()
	for i, s := range steps {
		if err == nil && !s.To.file().absent() {
			path := filepath.Join(dir, strconv.Itoa(i))
			err = f.put(path, s.To)
			copyOwner(path, f.real(s.Name))
		}
	}
	return dir, err
}

// carryOut clears the way, children first, and then fills it, parents first.
func (f folder) carryOut(steps []step, staged string) error {
	for _, s := range slices.Backward(steps) {
		replaceable := !s.From.file().absent() && !s.To.file().absent()
		if s.From.absent() || replaceable {
			continue
		}
		if err := os.Remove(f.real(s.Name)); err != nil {
			return err
		}
	}
	for i, s := range steps {
		var err error
		if s.To.Mode.IsDir() {
			err = os.Mkdir(f.real(s.Name), 0o777)
		} else if !s.To.absent() {
			err = f.renameIn(filepath.Join(staged, strconv.Itoa(i)), s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// renameIn moves a staged file into place. From another disk, it takes a twin beside that place.
func (f folder) renameIn(staged string, s step) error {
	path := f.real(s.Name)
	if store.Rename(staged, path) == nil {
		return nil
	}
	twin := f.real(s.Name.parent().child(twinName))
	defer os.Remove(twin)
	if err := f.put(twin, s.To); err != nil {
		return err
	}
	copyOwner(twin, path)
	return store.Rename(twin, path)
}

// Recover takes back a merge that a crash cut short, if the view in dir has one. The work stays in the view.
func Recover(dir string, ws *workspace.Workspace) error {
	return folder{dir: dir, origin: ws}.recover()
}

func (f folder) recover() error {
	journal, err := store.ReadFile(f.path(mergeFile))
	if journal == nil {
		return err
	}
	var steps []step
	err = json.Unmarshal(journal, &steps)
	if err == nil && slices.ContainsFunc(steps, func(s step) bool { return !f.holds(s.Name, s.To) }) {
		err = f.rollBack(steps)
	}
	if err != nil {
		return fmt.Errorf("a part of a merge is still in the workspace, as %s lists: %w", f.path(mergeFile), err)
	}
	return os.Remove(f.path(mergeFile))
}

// rollBack reverses the steps that were begun. It leaves a file that someone has changed since.
func (f folder) rollBack(steps []step) error {
	for _, s := range steps {
		_ = os.Remove(f.real(s.Name.parent().child(twinName)))
	}
	var back []step
	for _, s := range slices.Backward(steps) {
		switch {
		case s.To.Mode.IsDir() && f.holds(s.Name, s.To) && os.Remove(f.real(s.Name)) != nil:
			// It holds someone else's file by now.
		case f.holds(s.Name, s.To) && s.From.absent():
			if err := os.Remove(f.real(s.Name)); err != nil {
				return err
			}
		case f.holds(s.Name, s.To):
			back = append(back, step{s.Name, s.To, s.From})
		case f.holds(s.Name, version{}) && !s.From.absent() && s.From.Mode.IsDir() != s.To.Mode.IsDir():
			back = append(back, step{Name: s.Name, To: s.From}) // its way was cleared, and not yet filled
		}
	}
	slices.Reverse(back)
	staged, err := f.stage(back)
	if err != nil {
		return err
	}
	return f.carryOut(back, staged)
}
