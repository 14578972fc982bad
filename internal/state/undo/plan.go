package undo

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/workspace"
)

// action takes one path from one state to another.
type action struct {
	Path name  `json:"path"`
	From state `json:"from,omitzero"`
	To   state `json:"to,omitzero"`
	// Source is the trash folder that To is moved back from, if it is.
	Source string `json:"source,omitempty"`
	// aside, in a rollback, is the trash folder that From goes back to.
	aside string
	// Force takes out whatever is there, even if it is not From.
	Force bool `json:"force,omitempty"`
	// Swapped says that From's other hard links never held To, and must not come to.
	Swapped bool `json:"swapped,omitempty"`
}

// planner checks an undo or a redo against the files as they are, and changes
// nothing. A later phase is checked against what the earlier ones will leave.
type planner struct {
	ws     *workspace.Workspace
	shelf  *Shelf
	record *record
	redo   bool
	mode   Mode

	phases    [][]action
	planned   []map[name]action // the same, by path
	stuck     map[name]bool     // the movers that must stay where they are
	conflicts []name
	left      []gap
}

// gap is a path that is not put right, and why.
type gap struct {
	Path name   `json:"path"`
	Why  string `json:"why"`
}

const (
	changedSince    = "changed outside the turn"
	movedButAltered = "moved back, but what changed inside it has no copy"
)

func (p *planner) plan() {
	phases := p.record.phases()
	if !p.redo {
		slices.Reverse(phases)
	}
	for _, changes := range phases {
		// A move is two changes, and stands or falls as one. So when one of them
		// falls, the phase is planned again without the other.
		p.stuck = map[name]bool{}
		left, conflicts := len(p.left), len(p.conflicts)
		actions := p.planPhase(changes)
		for stuck := 0; len(p.stuck) > stuck; {
			stuck = len(p.stuck)
			p.left, p.conflicts, p.planned = p.left[:left], p.conflicts[:conflicts], p.planned[:len(p.phases)]
			actions = p.planPhase(changes)
		}
		p.phases = append(p.phases, actions)
	}
}

func (p *planner) planPhase(changes []change) (actions []action) {
	accepted := map[name]action{}
	ends := map[name]name{} // where each mover is now
	inPhase := map[name]bool{}
	for _, c := range changes {
		inPhase[c.Path] = true
	}
	for _, c := range changes {
		a := action{Path: c.Path, From: c.After, To: c.Before, Swapped: c.Swapped}
		if p.redo {
			a.From, a.To = a.To, a.From
		}
		needed, why := p.check(&a, c, accepted, inPhase)
		if why != "" {
			p.left = append(p.left, gap{c.Path, why})
			p.stick(a)
		} else if needed {
			actions, accepted[c.Path] = append(actions, a), a
			ends[a.From.Mover] = a.Path
		}
		if c.After.Altered && !p.redo && why == "" {
			p.left = append(p.left, gap{c.After.Mover, movedButAltered})
		}
	}
	for n, a := range accepted {
		if a.To.Mover != "" { // for at, which must know where it comes from
			a.Source = string(ends[a.To.Mover])
			accepted[n] = a
		}
	}
	p.planned = append(p.planned, accepted)
	return actions
}

func (p *planner) stick(a action) {
	for _, mover := range []name{a.From.Mover, a.To.Mover} {
		if mover != "" {
			p.stuck[mover] = true
		}
	}
}

// check completes an action, or says why it is not to be taken.
func (p *planner) check(
	a *action, c change, accepted map[name]action, inPhase map[name]bool,
) (needed bool, why string) {
	switch {
	case c.gap() != "":
		return false, c.gap()
	case p.redo && slices.Contains(p.record.Skipped, c.Path):
		return false, "the undo left it"
	case a.From.opaque() && a.To.absent() && a.From.Mover == "" && !p.redo && !removable(a.From):
		return false, string(a.From.Why)
	}
	now := p.look(a.Path, a.From)
	moving := a.From.Mover != "" || a.To.Mover != ""
	if !moving && !c.pinned() && p.look(a.Path, a.To).Same(a.To.State) {
		return false, ""
	}
	if a.To.opaque() && a.To.Mover == "" {
		a.Source = p.findInTrash(a.Path, a.To)
		if a.Source == "" {
			return false, "its copy is no longer in the trash"
		}
	}

	fits := now.Same(a.From.State) && (!c.tangled || p.redo)
	switch {
	case a.From.Mover != "": // moving it back loses nothing, whatever has happened to it
		fits = now.Kind != snapshot.Absent && now.IsDir() == a.From.IsDir()
	case now.Kind == snapshot.Folder && (a.From.folder() || a.To.folder()):
		fits = a.To.folder() || a.To.absent() || p.holdsOnly(a.Path, inPhase)
	case a.From.opaque() && now.Kind == snapshot.File: // an earlier phase writes it anew, with another time
		fits, a.Force = true, true
	}
	reachable := a.To.absent() || p.parentStands(a.Path, accepted)
	switch {
	case fits && reachable && (p.stuck[a.From.Mover] || p.stuck[a.To.Mover]):
		return false, "the other end of its move is in the way"
	case fits && reachable:
		return true, ""
	case a.From.opaque() && a.To.absent() && !moving && a.From.Why != snapshot.Large && a.From.Why != snapshot.Crowded:
		return false, string(a.From.Why) + ", and " + changedSince // a log or a cache holds nothing up
	}
	p.conflicts = append(p.conflicts, a.Path)
	if p.mode != Force || !reachable || a.From.Mover != "" || p.stuck[a.To.Mover] {
		return false, changedSince
	}
	a.Force = true
	return true, ""
}

// removable reports whether something opaque that a turn made may go to the trash.
func removable(st state) bool {
	switch st.Why {
	case snapshot.Protected, snapshot.Special, snapshot.Unreadable:
		return false
	case snapshot.Repository:
		return !st.Unwatched() // or it may hold commits made since
	}
	return true
}

// look returns what will be at a path once the phases planned so far have run.
func (p *planner) look(n name, like state) snapshot.State {
	path, planned := p.at(n)
	if path == "" {
		return planned
	}
	return snapshot.Look(path, like.State)
}

// at returns where the thing that will be at n is now, or else what will be there.
func (p *planner) at(n name) (path string, planned snapshot.State) {
	for _, phase := range slices.Backward(p.planned) {
		a, ok := phase[n]
		for dir := n.parent(); !ok && dir != ""; dir = dir.parent() {
			a, ok = phase[dir]
		}
		switch {
		case !ok:
		case a.To.Mover != "":
			n = name(a.Source) + n[len(a.Path):]
		case a.To.opaque():
			return p.shelf.trash(a.Source, n), planned
		case a.Path == n:
			return "", a.To.State
		case !a.From.folder() || !a.To.folder() && !a.To.absent():
			return "", planned
		}
	}
	return n.in(p.ws), planned
}

// holdsOnly reports whether all that is in a folder is among the changes.
func (p *planner) holdsOnly(dir name, changed map[name]bool) bool {
	root, _ := p.at(dir)
	return root == "" || filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		n := dir + name(filepath.ToSlash(path[len(root):]))
		if where, planned := p.at(n); !changed[n] && (where != "" || planned.Kind != snapshot.Absent) {
			return fs.ErrExist
		}
		return err
	}) == nil
}

// parentStands reports whether a path's folder is there, or can be made. Outside
// the workspace's root, one that is gone is not made again.
func (p *planner) parentStands(n name, accepted map[name]action) bool {
	for dir := n.parent(); dir != ""; dir = dir.parent() {
		if a, ok := accepted[dir]; ok {
			return a.To.IsDir()
		}
		switch p.look(dir, state{}).Kind {
		case snapshot.Folder:
			return true
		case snapshot.Absent:
			if !p.ws.Contains(dir.in(p.ws)) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (p *planner) findInTrash(n name, wanted state) (folder string) {
	for _, folder := range p.record.Trash {
		found := snapshot.Look(p.shelf.trash(folder, n), wanted.State)
		if found.Kind != snapshot.Absent && found.IsDir() == wanted.IsDir() && found.Sum == wanted.Sum {
			return folder
		}
	}
	return ""
}

// checkCopies fails if a content that the plan needs cannot be read.
func (p *planner) checkCopies() error {
	for _, a := range slices.Concat(p.phases...) {
		if a.To.Copied() {
			if _, err := p.shelf.Blobs.Get(a.To.Sum); err != nil {
				return fmt.Errorf("the copy of %s is damaged or gone: %w", show(p.ws, a.Path), err)
			}
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
