package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"cell/internal/sys/store"
)

// twinName is a file that is about to be renamed into place.
const twinName = ".cell-merge.tmp"

// ErrStale says that the workspace is no longer what a merge was worked out from. Nothing was changed.
var ErrStale = errors.New("the workspace changed during the merge")

// apply makes the merge whole or not at all. The new files are written elsewhere
// first, so the workspace sees only renames. A journal lasts as long as those do.
func (m *Merge) apply() error {
	f := m.folder
	moves, err := m.begin()
	if err != nil {
		return err
	}
	if err := carryOut(moves); err != nil {
		left, unrecovered := f.settle()
		if unrecovered != nil || len(left) > 0 { // not ErrStale, which says that nothing was changed
			return errors.Join(errors.New(err.Error()), unrecovered, LeftError(f.origin, left))
		}
		return err
	}
	_ = f.retire() // if the journal stays, recovery finds the merge whole
	return nil
}

// begin stages the files and writes the journal. It returns the moves that remain.
func (m *Merge) begin() ([]move, error) {
	f := m.folder
	if err := f.stage(m.steps, stagedFolder); err != nil {
		return nil, err
	}
	if m.stale() {
		return nil, ErrStale
	}
	journal, _ := json.Marshal(m.steps) // no field of it can fail
	return mover{f}.moves(m.steps, stagedFolder), store.WriteFile(f.path(mergeFile), journal)
}

// stale reports whether a file has changed since the merge was worked out, or a folder that it counts on.
func (m *Merge) stale() bool {
	f, planned := m.folder, map[name]bool{}
	for _, s := range m.steps {
		planned[s.Name] = true
	}
	return slices.ContainsFunc(m.steps, func(s step) bool {
		inside, _ := entries(f.real(s.Name)) // removing the folder meets any error again
		return !f.holds(s.Name, s.From) || !planned[s.Name.parent()] && !isFolder(f.real(s.Name.parent())) ||
			slices.ContainsFunc(inside, func(e fs.DirEntry) bool { return !planned[s.Name.child(e.Name())] })
	})
}

// holds reports whether the workspace has a version at n.
func (f folder) holds(n name, v version) bool {
	now, err := f.look(f.real(n))
	return err == nil && now.same(v)
}

// staged returns where the file of the step with this index waits.
func (f folder) staged(dir string, index int) string { return f.path(dir, strconv.Itoa(index)) }

// stage writes the file of each step into one of the view's own folders.
func (f folder) stage(steps []step, dir string) error {
	err := os.RemoveAll(f.path(dir))
	for i, s := range steps {
		if err == nil && !s.To.file().absent() {
			err = f.put(f.staged(dir, i), s.To)
			copyOwner(f.staged(dir, i), f.real(s.Name))
		}
	}
	return err
}

// move is one change to the workspace, which a crash cannot cut in two.
type move func() error

func carryOut(moves []move) error {
	for _, next := range moves {
		if err := next(); err != nil {
			return err
		}
	}
	return nil
}

// mover makes the changes to the workspace.
type mover struct{ folder }

// moves clear the way, children first, and then fill it, parents first. Each looks at
// its path once more, since the user may save a file while a long merge is under way.
func (f mover) moves(steps []step, dir string) (moves []move) {
	for _, s := range slices.Backward(steps) {
		if !s.From.absent() && !s.replaces() {
			moves = append(moves, func() error { return f.clear(s) })
		}
	}
	for i, s := range steps {
		if !s.To.absent() {
			moves = append(moves, func() error { return f.fill(s, f.staged(dir, i)) })
		}
	}
	return moves
}

// replaces reports whether one rename makes the step.
func (s step) replaces() bool { return !s.From.file().absent() && !s.To.file().absent() }

func (f mover) clear(s step) error {
	if !f.holds(s.Name, s.From) {
		return ErrStale
	}
	return staleIfTaken(os.Remove(f.real(s.Name)))
}

func (f mover) fill(s step, staged string) error {
	var there version
	if s.replaces() {
		there = s.From
	}
	if !isFolder(f.real(s.Name.parent())) || !f.holds(s.Name, there) {
		return ErrStale
	}
	if !s.To.Mode.IsDir() {
		return f.renameIn(staged, s)
	}
	err := staleIfTaken(os.Mkdir(f.real(s.Name), 0o777))
	if err == nil && s.To.Mode.Perm() != 0 { // a folder that is being put back
		err = os.Chmod(f.real(s.Name), s.To.Mode.Perm())
	}
	return err
}

func staleIfTaken(err error) error {
	if errors.Is(err, fs.ErrExist) { // which a folder that is not empty gives too
		return fmt.Errorf("%w: %w", ErrStale, err)
	}
	return err
}

// renameIn moves a staged file into place. From another disk, it takes a twin beside that place.
func (f mover) renameIn(staged string, s step) error {
	path := f.real(s.Name)
	if store.Rename(staged, path) == nil {
		return nil
	}
	twin := filepath.Join(filepath.Dir(path), twinName)
	defer os.Remove(twin)
	if err := f.put(twin, s.To); err != nil {
		return err
	}
	copyOwner(twin, path)
	if s.replaces() && !f.holds(s.Name, s.From) { // writing the twin took a while
		return ErrStale
	}
	if err := os.Remove(staged); err != nil { // recovery takes a step whose file still waits for one not begun
		return err
	}
	return store.Rename(twin, path)
}
