package view

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// Recovered is what [Recover] found.
type Recovered struct {
	// Unmerged says that there is a view, whose work is not in the workspace.
	Unmerged bool
	// Left has the paths that could not be put back, since someone has changed them after the crash.
	Left []string
}

// Recover takes back a merge that a crash cut short, if the view in dir has one. The
// work stays in the view. environ says where git is.
func Recover(dir string, ws *workspace.Workspace, environ []string) (Recovered, error) {
	f := folder{dir, ws, environ}
	left, err := f.recover()
	return Recovered{Unmerged: err == nil && f.has(headerFile), Left: left}, err
}

// LeftError words [Recovered.Left]. It is nil if that is empty.
func LeftError(ws *workspace.Workspace, left []string) error {
	if len(left) == 0 {
		return nil
	}
	var shown []string
	for _, path := range left {
		shown = append(shown, ws.Show(path))
	}
	return errors.New("a merge was cut short and taken back, except where something has changed since: " + list(shown))
}

func (f folder) has(entry ...string) bool {
	_, err := os.Lstat(f.path(entry...))
	return err == nil
}

// retire ends a view whose work is merged. With the header gone first, neither is half
// a view taken for one whose files the child deleted, nor is the merge ever taken back.
func (f folder) retire() error {
	for _, file := range []string{headerFile, mergeFile} {
		if err := os.Remove(f.path(file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// recover settles the view's merge, if it has one. Another session may be at that too.
func (f folder) recover() (left []string, err error) {
	if !f.has(mergeFile) {
		return nil, nil
	}
	lock, err := store.Acquire(f.path(lockFile))
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	return f.settle()
}

// settle keeps a merge that is whole, and takes back any other. The caller holds the view's lock.
func (f folder) settle() (left []string, err error) {
	journal, err := store.ReadFile(f.path(mergeFile))
	if journal == nil {
		return nil, err
	}
	if !f.has(headerFile) {
		return nil, f.retire()
	}
	if _, err := f.header(); err != nil {
		return nil, err
	}
	r := rollBack{folder: f}
	var steps []step
	err = json.Unmarshal(journal, &steps)
	if err == nil && !slices.ContainsFunc(steps, func(s step) bool { return !f.holds(s.Name, s.To) }) {
		return nil, f.retire()
	}
	if err == nil {
		err = r.run(steps)
	}
	if err != nil {
		return nil, fmt.Errorf("a part of a merge is still in the workspace, as %s lists: %w", f.path(mergeFile), err)
	}
	return r.left, os.Remove(f.path(mergeFile))
}

// rollBack reverses the steps that were begun, and keeps what someone has changed
// since. If it is cut short itself, it can run again.
type rollBack struct {
	folder folder
	back   []step // children first
	left   []string
}

func (r *rollBack) run(steps []step) error {
	f := r.folder
	for _, s := range steps {
		twin := f.real(s.Name.parent().child(twinName))
		if exists(twin) {
			_ = os.Remove(twin) // if it stays, it is at worst in its folder's way
		}
	}
	for i, s := range slices.Backward(steps) {
		_, gone := os.Lstat(f.staged(stagedFolder, i))
		if err := r.reverse(s, gone != nil); err != nil {
			return err
		}
	}

	var back []step
	returning := map[name]bool{}
	for _, s := range slices.Backward(r.back) {
		if returning[s.Name.parent()] || isFolder(f.real(s.Name.parent())) {
			back, returning[s.Name] = append(back, s), s.To.Mode.IsDir()
		} else {
			r.leave(s)
		}
	}
	if err := f.stage(back, scratchFolder); err != nil {
		return err
	}
	return carryOut(mover{f}.moves(back, scratchFolder))
}

func (r *rollBack) leave(s step) { r.left = append(r.left, r.folder.real(s.Name)) }

// reverse removes what one step has created, and plans the return of what it has
// replaced or removed. moved is false if the step's file is known not to have arrived.
func (r *rollBack) reverse(s step, moved bool) error {
	path := r.folder.real(s.Name)
	now, err := r.folder.look(path)
	if err != nil {
		return err
	}
	if s.To.Mode.IsDir() && now.Mode.IsDir() {
		if os.Remove(path) != nil { // it holds someone else's file by now
			if !s.From.absent() {
				r.leave(s)
			}
			return nil
		}
		now = version{}
	}
	switch {
	case now.same(s.From):
	case now.absent() && !s.replaces():
		r.back = append(r.back, step{Name: s.Name, To: s.From})
	case !moved || now.absent() || s.To.file().absent():
		// What is there is not the merge's doing.
	case now == s.To && s.From.absent():
		return os.Remove(path)
	case now == s.To:
		r.back = append(r.back, step{s.Name, now, s.From})
	default:
		r.unpick(s, now)
	}
	return nil
}

// unpick takes a step's lines out of a file that has been edited since.
func (r *rollBack) unpick(s step, now version) {
	if !s.replaces() || now.Mode.IsDir() {
		r.leave(s)
		return
	}
	merged, err := r.folder.mergeFile(context.Background(), edit{base{version: s.To}, s.From}, now)
	if err != nil || merged.conflict != "" {
		r.leave(s)
	} else if merged.version != now {
		r.back = append(r.back, step{s.Name, now, merged.version})
	}
}
