package undo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cell/internal/state/undo/blob"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
)

// holding is one thing that takes space on a shelf, and that a clean-up keeps or drops whole: a turn, a trash
// folder that belongs to none, or a head.
type holding struct {
	Weight
	blobs []blob.Sum
	trees []blob.Sum
	trash []string // the names of folders

	account *account // for a turn
	record  *record  // nil for an account's unfinished step
	head    string   // the path of a head
}

// account is one session's journal, as a clean-up sees it.
type account struct {
	path string
	// settled is the ledger at the last moment when no step was under way. unfinished are the entries after
	// that, which a crash left for the session to finish when it is next opened.
	settled    ledger
	unfinished []*entry
}

func readAccount(path string) (*account, error) {
	entries, err := (&journal{path: path}).entries()
	if err != nil {
		return nil, err
	}
	a := &account{path: path}
	var steps ledger
	for _, e := range entries {
		steps.apply(&entry{Op: e.Op, Ledger: &ledger{}, Watch: e.Watch, Move: e.Move})
		a.unfinished = append(a.unfinished, e)
		if steps.write == nil && steps.watch == nil && steps.move == nil {
			for _, e := range a.unfinished {
				a.settled.apply(e)
			}
			a.unfinished = nil
		}
	}
	return a, nil
}

// holdings lists the account's turns. own says that it is of the session that cleans up.
func (a *account) holdings(own bool) (all []*holding) {
	var written time.Time
	if info, err := os.Stat(a.path); err == nil {
		written = info.ModTime()
	}
	var latest time.Time
	add := func(h *holding, t Turn) {
		h.account, h.Used = a, time.UnixMilli(t.Began)
		if t.Began <= 0 {
			h.Used = written
		}
		for _, folder := range h.trash {
			h.Used = later(h.Used, trashTime(folder))
		}
		// Turns are undone from the top, so none may expire before one below it.
		latest = later(latest, h.Used)
		h.Used = latest
		all = append(all, h)
	}
	for _, stack := range [][]*record{a.settled.Done, a.settled.Undone} {
		before := len(all)
		for _, r := range stack {
			if !r.Expired && !r.empty() {
				add(r.holding(), r.Turn)
			}
		}
		if own && len(all) > before {
			all[len(all)-1].Spared = true
		}
	}
	if len(a.unfinished) > 0 {
		add(entriesHolding(a.unfinished), a.unfinishedTurn())
	}
	// Half an undo must be finished, and a journal that has lost its first line cannot be written anew.
	if a.settled.Shelf == "" || slices.ContainsFunc(a.unfinished, func(e *entry) bool { return e.Op == opMove }) {
		for _, h := range all {
			h.Fixed = true
		}
	}
	return all
}

func (a *account) unfinishedTurn() Turn {
	first := a.unfinished[0]
	if first.Watch != nil {
		return first.Watch.Turn
	}
	return first.Turn
}

func (r *record) holding() *holding {
	h := &holding{record: r, blobs: r.Git.Blobs()}
	for _, batch := range r.Batches {
		h.addChanges(batch)
	}
	h.addTrash(r.Trash...)
	return h
}

func entriesHolding(entries []*entry) *holding {
	h := &holding{}
	for _, e := range entries {
		h.addChanges(e.Changes)
		h.addTrash(e.Trash)
		h.blobs = append(h.blobs, e.Git.Blobs()...)
		if w := e.Watch; w != nil {
			h.addTrash(w.Trash)
			h.blobs = append(h.blobs, w.Git.Blobs()...)
			for _, sum := range w.Roots {
				h.trees = append(h.trees, sum)
			}
			for _, st := range w.Extras {
				h.addState(st)
			}
		}
		if m := e.Move; m != nil {
			h.addTrash(m.Trash, m.Trash+"-back")
			for _, a := range slices.Concat(m.Phases...) {
				h.addState(a.From)
				h.addState(a.To)
			}
		}
	}
	return h
}

func (h *holding) addChanges(changes []change) {
	for _, c := range changes {
		h.addState(c.Before)
		h.addState(c.After)
	}
}

func (h *holding) addState(st state) {
	if st.Copied() {
		h.blobs = append(h.blobs, st.Sum)
	}
}

func (h *holding) addTrash(folders ...string) {
	for _, folder := range folders {
		outer, _, _ := strings.Cut(folder, "/")
		if outer != "" {
			h.trash = append(h.trash, outer)
		}
	}
}

// trashTime returns when a trash folder of that name was made, or zero if the name is not one of ours.
func trashTime(folder string) time.Time {
	made, _ := time.Parse(store.Stamp, folder[:min(len(folder), len(store.Stamp))])
	return made
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// holdings lists all that is on the shelf, given the journals that may use it.
func (sh *Shelf) holdings(journals []string, own string) (all []*holding, err error) {
	inDoneTurn := map[string]bool{}
	for _, path := range journals {
		a, err := readAccount(path)
		if err != nil {
			return nil, err
		}
		for _, h := range a.holdings(path == own) {
			all = append(all, h)
			undone := len(a.settled.Undone) > 0 && slices.Contains(a.settled.Undone, h.record)
			for _, folder := range h.trash {
				inDoneTurn[folder] = inDoneTurn[folder] || !undone
			}
		}
	}
	// Any other trash is what an undo took out, which may be the only copy. It outlasts its turn.
	trash, _ := os.ReadDir(filepath.Join(sh.Dir, "trash")) // if it cannot be listed, nothing in it goes
	for _, folder := range trash {
		made := trashTime(folder.Name())
		if !inDoneTurn[folder.Name()] && !made.IsZero() {
			all = append(all, &holding{Weight: Weight{Used: made, TakenOut: true}, trash: []string{folder.Name()}})
		}
	}
	heads, err := os.ReadDir(filepath.Join(sh.Dir, "heads"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range heads {
		h, err := headHolding(filepath.Join(sh.Dir, "heads", file.Name()))
		if err != nil {
			return nil, err
		}
		all = append(all, h)
	}
	return all, nil
}

func headHolding(path string) (*holding, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	h := &holding{Weight: Weight{Used: info.ModTime(), Cache: true}, head: path}
	var sum blob.Sum
	if sum.UnmarshalText(text) == nil {
		h.trees = []blob.Sum{sum}
	}
	return h, err
}

// mark calls keep for each blob of a holding. whole is false if one of its snapshots is damaged, so that not all
// of them can be known.
func (sh *Shelf) mark(h *holding, keep func(blob.Sum)) (whole bool, err error) {
	for _, sum := range h.blobs {
		keep(sum)
	}
	whole = true
	for _, sum := range h.trees {
		err := snapshot.Open(sh.Blobs, sum).Blobs(map[blob.Sum]bool{}, keep)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, blob.ErrDamaged) {
			whole = false
		} else if err != nil {
			return false, err
		}
	}
	return whole, nil
}
