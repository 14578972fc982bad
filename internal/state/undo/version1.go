package undo

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/state/undo/blob"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// packsFolder is where version 1 kept a session's contents, end to end.
const packsFolder = "packs"

// Why something from version 1 has no copy. It did not store the reason itself.
const (
	v1NotCopied snapshot.Reason = "not copied by an earlier cell"
	v1Damaged   snapshot.Reason = "its copy from an earlier cell is damaged or gone"
	v1Missed                    = "an earlier cell found the workspace too large, the disk full, or was killed"
)

// upgrade converts a version 1 store. The contents reach the shelf before the journal
// is replaced, and the packs go last, so it can be cut short anywhere and run again.
func upgrade(dir sessionDir, ws *workspace.Workspace, archive *archive) error {
	old, err := hasVersion1Journal(dir)
	if err != nil {
		return err
	}
	if old {
		if err := replaceJournal(dir, ws, archive); err != nil {
			_ = archive.flush() // which makes the shelf usable again
			return fmt.Errorf("the undo history of an earlier cell is kept, but could not be converted: %w", err)
		}
	}
	_ = os.RemoveAll(dir.path(packsFolder)) // the next load tries again
	return nil
}

func hasVersion1Journal(dir sessionDir) (bool, error) {
	f, err := os.Open(dir.path(JournalFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer f.Close()
	line, err := bufio.NewReader(f).ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	var start struct{ Version int }
	if json.Unmarshal(line, &start) != nil { // it is torn, and only version 1 has packs
		return dir.has(packsFolder), nil
	}
	return start.Version == 1, nil
}

// converter turns one version 1 store into the entries of a new journal.
type converter struct {
	dir      sessionDir
	ws       *workspace.Workspace
	shelf    *Shelf
	old      *v1Ledger
	oldRoots []string // what the workspace's root was called before it was renamed

	shelved map[blob.Sum]bool
	changed map[name]int // how many changes each path has had
}

func replaceJournal(dir sessionDir, ws *workspace.Workspace, archive *archive) error {
	data, err := os.ReadFile(dir.path(JournalFile))
	if err != nil {
		return err
	}
	c := &converter{dir: dir, ws: ws, shelf: archive.shelf, shelved: map[blob.Sum]bool{}, changed: map[name]int{}}
	entries := parseVersion1(data)
	c.findOldRoots(entries)
	c.old = replayVersion1(entries, c.rename)
	converted, err := c.convert()
	if err != nil {
		return err
	}
	var lines bytes.Buffer
	for _, e := range converted {
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	if err := archive.flush(); err != nil {
		return err
	}
	return store.WriteFile(dir.path(JournalFile), lines.Bytes())
}

// findOldRoots looks for a former root that is gone. It is a command's only root, or
// else the folder whose key the session's id begins with.
func (c *converter) findOldRoots(entries []*v1Entry) {
	id := filepath.Base(filepath.Dir(string(c.dir)))
	tried := map[string]bool{}
	add := func(dir string) {
		resolved, _ := workspace.Real(dir)
		if !slices.Contains(c.oldRoots, dir) && (!exists(dir) || resolved == c.ws.Root) {
			c.oldRoots = append(c.oldRoots, dir)
		}
	}
	for _, e := range entries {
		if len(e.Roots) == 1 {
			add(string(e.Roots[0]))
		}
		for _, path := range e.paths() {
			for dir := string(*path); !tried[dir]; dir = filepath.Dir(dir) {
				tried[dir] = true
				if key := keyOf(dir); len(id) > len(key) && id[:len(key)] == key {
					add(dir)
				}
			}
		}
	}
	// Of two that are nested, the outer one is an added folder.
	slices.SortFunc(c.oldRoots, func(a, b string) int { return len(b) - len(a) })
}

// rename turns one of version 1's absolute paths into a name.
func (c *converter) rename(absolute name) name {
	path := string(absolute)
	for _, root := range c.oldRoots {
		if workspace.Within(root, path) {
			return nameOf(c.ws, filepath.Join(c.ws.Root, path[len(root):]))
		}
	}
	return nameOf(c.ws, path)
}

// convert returns the start line, and after it the undo or redo that a crash cut short, if any.
func (c *converter) convert() (_ []entry, err error) {
	c.settleWrite()
	if err := c.settleCommand(); err != nil {
		return nil, err
	}
	l := &ledger{Shelf: c.shelf.Key, Written: c.old.written}
	l.Done, err = c.records(c.old.done)
	if err != nil {
		return nil, err
	}
	l.Done = slices.DeleteFunc(l.Done, (*record).empty)
	l.Undone, err = c.records(c.old.undone)
	if err != nil {
		return nil, err
	}
	entries := []entry{{Op: opStart, Version: version, Ledger: l}}
	if c.old.move != nil {
		entries = append(entries, entry{Op: opMove, Move: c.restOfMove(l)})
	}
	return entries, nil
}

func (c *converter) records(stack []*v1Record) (records []*record, err error) {
	for _, old := range stack {
		r := &record{Turn: old.Turn}
		if old.Missed {
			r.Missed = v1Missed
		}
		changes := make([]change, len(old.Changes))
		for i := range changes {
			changes[i], err = c.change(old.Changes[i])
			if err != nil {
				return nil, err
			}
		}
		leaveUncopied(changes)
		r.Batches = inBatches(changes)
		records = append(records, r)
	}
	return records, nil
}

func (c *converter) change(old v1Change) (change, error) {
	before, err := c.state(old.Path, old.Before)
	if err != nil {
		return change{}, err
	}
	c.changed[old.Path]++
	after, err := c.state(old.Path, old.After)
	return change{Path: old.Path, Before: before, After: after, Left: old.left}, err
}

// state puts a state's content on the shelf.
func (c *converter) state(n name, old v1State) (state, error) {
	why := v1NotCopied
	if old.Kind != snapshot.Opaque {
		whole, err := c.shelve(n, old)
		if whole || err != nil {
			return state{State: old.plain()}, err
		}
		why = v1Damaged
	}
	// Version 1 did not sum up what it did not copy. This sum differs on the two sides of a change.
	sum := blob.Of(fmt.Appendf(nil, "%s %d", n, c.changed[n]))
	return state{State: snapshot.State{Kind: snapshot.Opaque, Why: why, Sum: sum}}, nil
}

// shelve reports whether the shelf has the state's content now, or it has none.
func (c *converter) shelve(n name, old v1State) (whole bool, err error) {
	if !old.plain().Copied() || c.shelved[old.Sum] {
		return true, nil
	}
	data, err := old.read(c.dir.path(packsFolder))
	if err != nil {
		return false, err
	}
	if blob.Of(data) != old.Sum { // the file itself may still hold it
		data, _ = store.ReadRegular(n.in(c.ws), snapshot.MaxFile)
	}
	if blob.Of(data) != old.Sum {
		return false, nil
	}
	_, err = c.shelf.Blobs.Put(data)
	c.shelved[old.Sum] = err == nil
	return err == nil, err
}

// leaveUncopied keeps undo away from each path that a turn found or left with no copy.
func leaveUncopied(changes []change) {
	why := map[name]snapshot.Reason{}
	for _, c := range net(changes) {
		if c.Before.opaque() {
			why[c.Path] = c.Before.Why
		} else {
			why[c.Path] = c.After.Why
		}
	}
	for i := range changes {
		if c := &changes[i]; c.Left == "" {
			c.Left = string(why[c.Path])
		}
	}
}

// inBatches cuts changes into runs in which each path appears once.
func inBatches(changes []change) (batches [][]change) {
	var inLast map[name]bool
	for _, c := range changes {
		if inLast == nil || inLast[c.Path] {
			batches, inLast = append(batches, nil), map[name]bool{}
		}
		inLast[c.Path] = true
		batches[len(batches)-1] = append(batches[len(batches)-1], c)
	}
	return batches
}
