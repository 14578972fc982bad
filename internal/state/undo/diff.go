package undo

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/state/undo/gitstate"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/workspace"
)

// Diff returns [Store.Changes] as text.
func (s *Store) Diff(ctx context.Context, below string) (string, error) {
	changes, err := s.Changes(ctx, below)
	return changes.String(), err
}

// Changes returns what the session has changed and not undone, at or below a
// resolved path, or given none, anywhere.
func (s *Store) Changes(ctx context.Context, below string) (changes Changes, err error) {
	if !s.log.dir.has(JournalFile) {
		return Changes{}, nil
	}
	err = s.with(ctx, func() error {
		d := &differ{ws: s.Workspace, shelf: s.archive.shelf, below: below}
		if err := d.collect(ctx, s.log.Done); err != nil {
			return err
		}
		changes = d.Changes
		return nil
	})
	return changes, err
}

type differ struct {
	ws    *workspace.Workspace
	shelf *Shelf
	below string
	quick bool // leave out the comparisons that take long
	Changes
}

func (d *differ) wanted(n name) bool {
	return d.below == "" || workspace.Within(d.below, n.in(d.ws))
}

func (d *differ) collect(ctx context.Context, done []*record) error {
	var all []change
	var git *gitstate.Change
	var unwatched []name
	for _, r := range done {
		all = append(all, slices.Concat(r.Batches...)...)
		git, unwatched = git.Then(r.Git), append(unwatched, r.Unwatched...)
		for _, gap := range (&record{Missed: r.Missed, Expired: r.Expired}).gaps() {
			d.Gaps = append(d.Gaps, fmt.Sprintf("turn %d: %s", r.Turn.Number, gap))
		}
	}
	if d.below == "" {
		d.Git = git.Describe()
	}
	changes := net(all)
	renamedFrom, renamed := renames(changes)
	for _, c := range changes {
		from, isRename := renamedFrom[c.Path]
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case isRename && (d.wanted(from) || d.wanted(c.Path)):
			d.Files = append(d.Files, FileChange{Verb: "renamed", From: show(d.ws, from), Path: show(d.ws, c.Path)})
		case d.wanted(c.Path) && !renamed[c.Path]:
			if err := d.add(c); err != nil {
				return fmt.Errorf("%s: %w", show(d.ws, c.Path), err)
			}
		}
	}
	slices.Sort(unwatched)
	for _, n := range slices.Compact(unwatched) {
		inside := d.below != "" && workspace.Within(n.in(d.ws), d.below)
		if inside || d.wanted(n) && len(d.Files) > 0 {
			d.Gaps = append(d.Gaps, show(d.ws, n)+" (ignored, and too full to be watched)")
		}
	}
	return nil
}

// renames pairs what is gone with what is new and the same.
func renames(changes []change) (from map[name]name, gone map[name]bool) {
	key := func(st state) state {
		if st.Mover != "" {
			return state{Mover: st.Mover}
		}
		return state{State: snapshot.State{Kind: st.Kind, Sum: st.Sum}}
	}
	sources := map[state][]name{}
	for _, c := range changes {
		if c.After.absent() && (c.Before.Mover != "" || c.Before.Copied() && c.Before.Size > 0) {
			sources[key(c.Before)] = append(sources[key(c.Before)], c.Path)
		}
	}
	from, gone = map[name]name{}, map[name]bool{}
	for _, c := range changes {
		if found := sources[key(c.After)]; c.Before.absent() && len(found) > 0 {
			from[c.Path], gone[found[0]], sources[key(c.After)] = found[0], true, found[1:]
		}
	}
	return from, gone
}

func (d *differ) add(c change) error {
	file := FileChange{Verb: "changed", Path: show(d.ws, c.Path)}
	switch {
	case c.Before.folder() && c.After.absent(), c.Before.absent() && c.After.folder() && c.Left == "":
		return nil // its files speak for it
	case c.Before.absent():
		file.Verb = "added"
	case c.After.absent():
		file.Verb = "deleted"
	}
	defer func() { d.Files = append(d.Files, file) }()

	for _, st := range []state{c.Before, c.After} {
		if st.opaque() {
			d.Gaps = append(d.Gaps, fmt.Sprintf("%s (%s)", file.Path, st.Why))
			return nil
		}
	}
	if c.Before.Kind == c.After.Kind && c.Before.Mode != c.After.Mode {
		file.Mode = fmt.Sprintf("%v to %v", c.Before.Mode, c.After.Mode)
	}
	if c.Before.Sum == c.After.Sum || d.tooSlow(c) {
		return nil
	}
	return d.compare(&file, c)
}

// compare fills in how a file's contents changed.
func (d *differ) compare(file *FileChange, c change) (err error) {
	var contents [2][]byte
	for i, st := range []state{c.Before, c.After} {
		if st.Copied() {
			contents[i], err = d.shelf.Blobs.Get(st.Sum)
		}
		if err != nil {
			return err
		}
	}
	before, after := contents[0], contents[1]
	path := strings.TrimPrefix(file.Path, "/")
	file.header = fmt.Sprintf("--- %s\n+++ %s\n", label("a/"+path, c.Before), label("b/"+path, c.After))
	if bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0 {
		file.Binary = fmt.Sprintf("%d bytes to %d", len(before), len(after))
		return nil
	}
	file.Hunks = (&chat.Change{Old: before, New: after}).Diff()
	file.Added, file.Removed = strings.Count(file.Hunks, "\n+"), strings.Count(file.Hunks, "\n-")
	return nil
}

func label(path string, st state) string {
	switch st.Kind {
	case snapshot.File:
		return path
	case snapshot.Link:
		return path + "\t(link)"
	}
	return "/dev/null"
}
