package undo

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/walk"
)

// settleWrite records as much of a killed write as was carried out. A file that is
// neither as it was nor as planned keeps the plan, and will conflict.
func (c *converter) settleWrite() {
	if c.old.write == nil {
		return
	}
	wrote := &v1Entry{Op: opWrote, Turn: c.old.write.Turn}
	for _, planned := range c.old.write.Changes {
		path := planned.Path.in(c.ws)
		removeLeftovers(filepath.Dir(path), state{State: planned.Before.plain()})
		if snapshot.Look(path, planned.Before.plain()).Same(planned.Before.plain()) {
			continue
		}
		planned.After.Mode = snapshot.Look(path, planned.After.plain()).Mode
		wrote.Changes = append(wrote.Changes, planned)
	}
	c.old.apply(wrote)
}

// settleCommand records how the files differ from what was seen before a killed command.
func (c *converter) settleCommand() error {
	if c.old.command == nil {
		return nil
	}
	ran := &v1Entry{Op: v1OpRan, Turn: c.old.command.Turn}
	r := c.old.of(ran.Turn)
	busy, err := snapshot.Stat(c.dir.path(busyFile))
	if err != nil { // there is no telling what it did, if it began at all
		r.Missed = true
		c.old.apply(ran)
		return nil
	}
	written := map[name]bool{}
	for _, change := range r.Changes[min(c.old.commandFrom, len(r.Changes)):] {
		written[change.Path] = true
	}
	var arrived name // a folder that came after the kill, and speaks for all that it holds
	for _, n := range c.watchedPaths() {
		if arrived != "" && n.under(arrived) {
			continue
		}
		before := c.old.seen[n]
		after, changedAt, err := c.lookAgain(n, before)
		if err != nil {
			return err
		}
		restamped := before.Kind == snapshot.Opaque && !before.ignored() && before.Stamp[2] != changedAt
		if before.plain().Same(after.plain()) && !restamped && !written[n] {
			continue
		}
		change := v1Change{Path: n, Before: before.v1State, After: after}
		stillFolder := before.Kind == snapshot.Folder && after.Kind == snapshot.Folder
		if changedAt >= busy.Modified && !stillFolder {
			change.left = "changed after cell was killed"
			if before.Kind == snapshot.Absent {
				arrived = n
			}
		}
		ran.Changes = append(ran.Changes, change)
	}
	c.old.apply(ran)
	return nil
}

// watchedPaths returns what was seen before the killed command, and what is new and not ignored.
func (c *converter) watchedPaths() []name {
	paths := slices.Collect(maps.Keys(c.old.seen))
	var visit func(dir string, rules walk.GitRules)
	visit = func(dir string, rules walk.GitRules) {
		rules = rules.Enter(dir, func(entry string) bool { return exists(filepath.Join(dir, entry)) })
		entries, _ := os.ReadDir(dir) // what cannot be listed is left as it is
		for _, e := range entries {
			path := filepath.Join(dir, e.Name())
			n := nameOf(c.ws, path)
			sight, seen := c.old.seen[n]
			protected := c.ws.ProtectedFromWrites(path) != ""
			hidden := protected || e.Name() == ".git" || rules.Ignores(path, e.IsDir())
			if sight.Kind == snapshot.Opaque || hidden && !seen {
				continue
			}
			paths = append(paths, n)
			if e.IsDir() {
				visit(path, rules)
			}
		}
	}
	for _, root := range c.old.command.Roots {
		dir := root.in(c.ws)
		visit(dir, walk.GitRulesAbove(c.ws, dir))
	}
	slices.SortFunc(paths, byPath)
	return slices.Compact(paths)
}

// lookAgain returns what is at a path now and its change time, and shelves a content that is new.
func (c *converter) lookAgain(n name, before v1Sight) (_ v1State, changedAt int64, err error) {
	path := n.in(c.ws)
	info, err := snapshot.Stat(path)
	switch {
	case snapshot.Missing(err):
		return v1State{}, 0, nil
	case err != nil, before.Kind == snapshot.Opaque:
		return v1State{Kind: snapshot.Opaque}, info.Changed, nil
	case snapshot.Look(path, before.plain()).Same(before.plain()):
		return before.v1State, info.Changed, nil
	}
	now, err := snapshot.Copy(c.shelf.Blobs, path, info)
	c.shelved[now.Sum] = err == nil && now.Copied()
	return v1State{Kind: now.Kind, Mode: now.Mode, Sum: now.Sum, Size: now.Size}, info.Changed, err
}

// restOfMove plans what a killed undo or redo had still to do.
func (c *converter) restOfMove(l *ledger) *move {
	m := &move{Turn: c.old.move.Turn, Redo: c.old.move.Op == v1OpRedo, Trash: newTrashName()}
	stack := l.Done
	if m.Redo {
		stack = l.Undone
	}
	changes := net(slices.Concat(find(stack, m.Turn).Batches...))
	for i := range changes {
		change := &changes[i]
		path := change.Path.in(c.ws)
		for _, root := range c.oldRoots { // a half-written copy is named after the path as it was then
			twin := twinOf(filepath.Join(root, string(change.Path)))
			os.Remove(filepath.Join(filepath.Dir(path), filepath.Base(twin)))
		}
		// Where the kind changes, version 1 removed the old thing before it made the new.
		from := &change.After
		if m.Redo {
			from = &change.Before
		}
		if _, err := snapshot.Stat(path); snapshot.Missing(err) && change.Before.Kind != change.After.Kind {
			*from = state{}
		}
	}
	p := &planner{ws: c.ws, shelf: c.shelf, record: &record{Batches: [][]change{changes}}, redo: m.Redo, mode: Skip}
	p.plan()
	m.Phases, m.Left = p.phases, p.left
	return m
}
