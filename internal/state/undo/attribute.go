package undo

import (
	"maps"
	"slices"

	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/workspace"
)

// attribution turns the differences that a watch found into changes that are
// safe to take back. A difference alone does not say enough: a file that has
// appeared may be the command's own work, or the only copy of something that it moved.
type attribution struct {
	ws      *workspace.Workspace
	shelf   *Shelf
	watch   *watch
	changes []change // parents first

	// departed are the things that are no longer where they were, by the index of that change.
	departed map[snapshot.ID]int
	lost     []int // the opaque ones among them
}

func attribute(
	ws *workspace.Workspace, shelf *Shelf, w *watch, differences map[name]change, lastAlive int64,
) (changes []change) {
	a := &attribution{ws: ws, shelf: shelf, watch: w, departed: map[snapshot.ID]int{}}
	for _, n := range w.Kept { // a deletion deep in a large folder shows in no snapshot
		if _, differs := differences[n]; !differs {
			before, _ := w.baseline(ws, n)
			differences[n] = change{Path: n, Before: before, After: before}
		}
	}
	a.changes = slices.SortedFunc(maps.Values(differences), func(a, b change) int { return byPath(a.Path, b.Path) })
	for i, c := range a.changes {
		if !c.Before.absent() && c.Before.ID != c.After.ID {
			a.departed[c.Before.ID] = i
			if c.Before.opaque() {
				a.lost = append(a.lost, i)
			}
		}
	}
	for i := range a.changes {
		a.judge(i, lastAlive)
	}
	for i := range a.changes {
		a.claimKept(i)
		a.takeWhole(i)
	}
	a.spareWhatMayHoldTheLost()

	for _, c := range a.changes {
		if !c.Before.Same(c.After.State) || c.pinned() || c.After.Mover != "" {
			_, written := w.written[c.Path] // a write does not note which file it was
			c.Swapped = !written && c.Before.ID != c.After.ID
			c.Before, c.After = c.Before.brief(), c.After.brief()
			changes = append(changes, c)
		}
	}
	return changes
}

// inside returns the changes below the one at i.
func (a *attribution) inside(i int) []change {
	end := i + 1
	for end < len(a.changes) && a.changes[end].Path.under(a.changes[i].Path) {
		end++
	}
	return a.changes[i+1 : end]
}

// judge finds out where the thing that is now at a path came from.
func (a *attribution) judge(i int, lastAlive int64) {
	c := &a.changes[i]
	arrived := c.After.ID != c.Before.ID || c.Before.absent()
	if c.After.absent() || c.Left != "" || !arrived && c.Before.Same(c.After.State) {
		return
	}
	path := c.Path.in(a.ws)
	info, err := snapshot.Stat(path)
	if err != nil {
		return
	}
	_, written := a.watch.written[c.Path]
	_, wasHere := a.departed[c.After.ID]
	born := c.After.ID.Born
	// A folder that was here all along changes with its entries, which are judged one by one.
	if lastAlive != 0 && info.Changed >= lastAlive && (arrived || !c.After.folder()) {
		a.leave(i, "changed after cell was killed")
	} else if !arrived || written {
		return
	} else if from := a.origin(c, info); from >= 0 {
		a.moved(from, i, info)
	} else if !wasHere && born != 0 && born < a.watch.Began && (info.Mode.IsDir() || info.Links == 1) {
		a.leave(i, "moved here from a place that undo does not watch")
	}
}

// leave keeps undo away from a path, and speaks of a whole folder only once.
func (a *attribution) leave(i int, why string) {
	a.changes[i].Left = why
	inside := a.inside(i)
	for k := range inside {
		if c := &inside[k]; c.Before.absent() {
			c.After = state{}
		} else if !c.After.absent() {
			c.Left = why
		}
	}
}

// origin returns the index of the opaque thing that has arrived at c, or -1. Across
// file systems it is another file, and is known by its names, sizes and times.
func (a *attribution) origin(c *change, info snapshot.Info) int {
	if from, ok := a.departed[c.After.ID]; ok {
		before := a.changes[from].Before
		certain := c.After.ID.Born != 0 || before.Modified == c.After.Modified
		if before.opaque() && before.Mover == "" && before.IsDir() == c.After.IsDir() && certain {
			return from
		}
		return -1
	}
	for _, from := range a.lost {
		gone := a.changes[from]
		if gone.Before.Mover != "" || !gone.After.absent() || gone.Before.Unwatched() ||
			gone.Before.IsDir() != c.After.IsDir() || gone.Before.Modified/1e9 != c.After.Modified/1e9 {
			continue
		}
		if snapshot.Describe(c.Path.in(a.ws), info, gone.Before.Why, nil).Sum == gone.Before.Sum {
			return from
		}
	}
	return -1
}

// moved joins two changes into a move. What the thing holds goes with it, so
// nothing inside it counts as made or deleted.
func (a *attribution) moved(from, to int, info snapshot.Info) {
	source, target := &a.changes[from], &a.changes[to]
	source.Before.Mover = source.Path
	target.After = source.Before
	inside := a.inside(to)
	for k := range inside {
		inside[k].After = state{}
	}
	a.forgetInside(from)

	except := map[string]bool{}
	for n := range a.watch.Extras {
		if n.under(source.Path) {
			except[(target.Path + n[len(source.Path):]).in(a.ws)] = true
		}
	}
	now := snapshot.Describe(target.Path.in(a.ws), info, source.Before.Why, except)
	target.After.Altered = !source.Before.Unwatched() && now.Sum != source.Before.Sum
}

// forgetInside drops what is known of the insides of something that will come back whole.
func (a *attribution) forgetInside(i int) {
	inside := a.inside(i)
	for k := range inside {
		inside[k].Before = state{}
		if a.changes[i].After.opaque() {
			inside[k].After = state{}
		}
	}
}

// claimKept marks an opaque thing as restorable if it was saved and has lost something since.
func (a *attribution) claimKept(i int) {
	c := &a.changes[i]
	if !c.Before.opaque() || !slices.Contains(a.watch.Kept, c.Path) {
		return
	}
	saved := a.shelf.trash(a.watch.Trash, c.Path)
	if c.Before.Mover != "" || c.Before.ID == c.After.ID && stillHas(c.Path.in(a.ws), saved) {
		discard(saved)
		return
	}
	if kept := snapshot.Look(saved, c.Before.State); kept.Kind != snapshot.Absent {
		c.Before = state{State: kept, Kept: true}
		a.forgetInside(i)
	}
}

// takeWhole makes one change of an opaque folder that undo will take out whole. The
// scan's sum of it left out the extras, and a later look will not.
func (a *attribution) takeWhole(i int) {
	c := &a.changes[i]
	if !c.After.opaque() || !c.After.IsDir() || c.After.Unwatched() || c.After.Mover != "" || c.gap() != "" {
		return
	}
	c.After.State = snapshot.Look(c.Path.in(a.ws), c.After.State)
	inside := a.inside(i)
	for k := range inside {
		inside[k].After = state{}
	}
}

// spareWhatMayHoldTheLost leaves all that the command made, if it also deleted
// something that cannot be brought back. After gzip, say, that is the only copy.
func (a *attribution) spareWhatMayHoldTheLost() {
	at := slices.IndexFunc(a.changes, func(c change) bool {
		return c.Before.opaque() && c.After.absent() && !c.pinned() && c.Before.Why != snapshot.Special
	})
	if at < 0 {
		return
	}
	why := "it may hold the only copy of " + show(a.ws, a.changes[at].Path)
	for i := range a.changes {
		if c := a.changes[i]; c.Before.absent() && !c.After.absent() && c.After.Mover == "" && c.Left == "" {
			a.changes[i].Left = why
		}
	}
}
