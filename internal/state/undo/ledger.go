package undo

import (
	"slices"

	"cell/internal/state/undo/gitstate"
)

// record is what one turn changed.
type record struct {
	Turn Turn `json:"turn"`
	// Batches are in order, one for each call. Within one, every path appears once.
	Batches [][]change       `json:"batches,omitempty"`
	Git     *gitstate.Change `json:"git,omitempty"`
	// Trash names the trash folders that may hold its opaque things, newest first.
	Trash []string `json:"trash,omitempty"`
	// Unwatched are the folders inside which its commands may have changed something unseen.
	Unwatched []name `json:"unwatched,omitempty"`
	// Missed says why some of its commands were not watched at all.
	Missed string `json:"missed,omitempty"`
	// Expired says that a clean-up has dropped its changes.
	Expired bool `json:"expired,omitempty"`
	// Skipped are the paths that its last undo or redo left, and that the next leaves too.
	Skipped []name `json:"skipped,omitempty"`
}

func (r *record) empty() bool {
	return len(r.Batches) == 0 && r.Git == nil && r.Missed == "" && !r.Expired
}

// phases folds the batches as far as they can be, in order.
func (r *record) phases() (phases [][]change) {
	var run []change
	for _, batch := range r.Batches {
		if slices.ContainsFunc(batch, change.pinned) {
			phases, run = append(phases, net(run), batch), nil
		} else {
			run = append(run, batch...)
		}
	}
	return slices.DeleteFunc(append(phases, net(run)), func(phase []change) bool { return len(phase) == 0 })
}

// ledger is what the journal adds up to. The exported fields are its first line.
type ledger struct {
	Shelf  string    `json:"shelf,omitempty"`
	Done   []*record `json:"done,omitempty"` // both are stacks
	Undone []*record `json:"undone,omitempty"`
	// Written are the files that write and edit have changed. Commands are watched
	// for changes to them, even if git ignores them.
	Written map[name]bool `json:"written,omitempty"`

	// These have begun and not ended.
	write *entry
	watch *watch
	move  *move
}

func top(stack []*record) *record {
	if len(stack) == 0 {
		return nil
	}
	return stack[len(stack)-1]
}

// of returns the record that a turn's changes go into, and starts it if need be.
// What lands after a later turn has begun counts towards that one.
func (l *ledger) of(t Turn) *record {
	if r := top(l.Done); r == nil || r.Turn != t && r.Turn.Began <= t.Began {
		l.Done = append(l.Done, &record{Turn: t})
	}
	return top(l.Done)
}

func (l *ledger) apply(e *entry) {
	switch e.Op {
	case opStart:
		*l = *e.Ledger
	case opWrite:
		l.write = e
	case opWrote:
		l.write = nil
		l.wrote(e)
		l.add(e)
	case opWatch:
		l.watch = e.Watch
	case opWatched:
		l.watch = nil
		l.add(e)
	case opMove:
		l.move = e.Move
	case opPass:
		if l.move != nil {
			l.move.passes = e.Passes
		}
	case opDone:
		l.moved(e.Skipped)
	case opAbort:
		l.move = nil
	case opForget:
		l.Undone = nil
	}
}

func (l *ledger) wrote(e *entry) {
	if l.Written == nil {
		l.Written = map[name]bool{}
	}
	for _, c := range e.Changes {
		if !c.After.folder() {
			l.Written[c.Path] = true
		}
		if l.watch != nil {
			l.watch.overwritten(c)
		}
	}
}

func (l *ledger) add(e *entry) {
	if len(e.Changes) == 0 && e.Git == nil && e.Missed == "" && len(e.Unwatched) == 0 {
		return
	}
	r := l.of(e.Turn)
	if len(e.Changes) > 0 {
		r.Batches = append(r.Batches, e.Changes)
	}
	if e.Trash != "" {
		r.Trash = slices.Insert(r.Trash, 0, e.Trash)
	}
	if e.Missed != "" {
		r.Missed = e.Missed
	}
	r.Git = r.Git.Then(e.Git)
	r.Unwatched = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Unwatched, e.Unwatched))))
}

// moved passes a record from one stack to the other.
func (l *ledger) moved(skipped []name) {
	m := l.move
	if m == nil {
		return
	}
	from, to := &l.Done, &l.Undone
	if m.Redo {
		from, to = to, from
	}
	// Turns that changed nothing may lie above the one that was asked for.
	at := slices.IndexFunc(*from, func(r *record) bool { return r.Turn == m.Turn })
	r := &record{Turn: m.Turn}
	if at >= 0 {
		r = (*from)[at]
		*from = slices.Delete(*from, at, at+1)
	}
	for i := range m.Phases {
		r.Trash = slices.Insert(r.Trash, 0, m.trashOf(i))
	}
	r.Skipped = skipped
	*to, l.move = append(*to, r), nil
}

// find returns a turn's record in a stack. One that changed nothing gets an empty one.
func find(stack []*record, t Turn) *record {
	for _, r := range slices.Backward(stack) {
		if r.Turn == t {
			return r
		}
	}
	return &record{Turn: t}
}
