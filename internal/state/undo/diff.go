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
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

// Diff returns what the session has changed and not undone, at or below a
// resolved path, or given none, anywhere. A summary comes first, then the gaps,
// and then a unified diff. It is empty if nothing is known to have changed.
func (s *Store) Diff(ctx context.Context, below string) (diff string, err error) {
	if !s.log.dir.has(JournalFile) {
		return "", nil
	}
	err = s.with(ctx, func() error {
		d := &differ{ws: s.Workspace, shelf: s.archive.shelf, below: below}
		if err := d.collect(ctx, s.log.Done); err != nil {
			return err
		}
		diff = d.String()
		return nil
	})
	return diff, err
}

type differ struct {
	ws    *workspace.Workspace
	shelf *Shelf
	below string

	summary, git, gaps []string
	added, removed     int
	hunks              strings.Builder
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
			d.gaps = append(d.gaps, fmt.Sprintf("turn %d: %s", r.Turn.Number, gap))
		}
	}
	if d.below == "" {
		d.git = git.Describe()
	}
	changes := net(all)
	renamedFrom, renamed := renames(changes)
	for _, c := range changes {
		from, isRename := renamedFrom[c.Path]
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case isRename && (d.wanted(from) || d.wanted(c.Path)):
			d.summary = append(d.summary, fmt.Sprintf("  renamed  %s => %s", show(d.ws, from), show(d.ws, c.Path)))
		case d.wanted(c.Path) && !renamed[c.Path]:
			if err := d.add(c); err != nil {
				return fmt.Errorf("%s: %w", show(d.ws, c.Path), err)
			}
		}
	}
	slices.Sort(unwatched)
	for _, n := range slices.Compact(unwatched) {
		inside := d.below != "" && workspace.Within(n.in(d.ws), d.below)
		if inside || d.wanted(n) && len(d.summary) > 0 {
			d.gaps = append(d.gaps, show(d.ws, n)+" (ignored, and too full to be watched)")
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
	shown := show(d.ws, c.Path)
	verb := "changed"
	switch {
	case c.Before.folder() && c.After.absent(), c.Before.absent() && c.After.folder() && c.Left == "":
		return nil // its files speak for it
	case c.Before.absent():
		verb = "added"
	case c.After.absent():
		verb = "deleted"
	}
	line := fmt.Sprintf("  %-8s %s", verb, shown)
	defer func() { d.summary = append(d.summary, line) }()

	for _, st := range []state{c.Before, c.After} {
		if st.opaque() {
			d.gaps = append(d.gaps, fmt.Sprintf("%s (%s)", shown, st.Why))
			return nil
		}
	}
	if c.Before.Kind == c.After.Kind && c.Before.Mode != c.After.Mode {
		fmt.Fprintf(&d.hunks, "mode of %s: %v to %v\n", shown, c.Before.Mode, c.After.Mode)
	}
	if c.Before.Sum == c.After.Sum {
		return nil
	}
	counts, err := d.addHunks(shown, c)
	line += counts
	return err
}

func (d *differ) addHunks(shown string, c change) (counts string, err error) {
	var contents [2][]byte
	for i, st := range []state{c.Before, c.After} {
		if st.Copied() {
			contents[i], err = d.shelf.Blobs.Get(st.Sum)
		}
		if err != nil {
			return "", err
		}
	}
	before, after := contents[0], contents[1]
	shown = strings.TrimPrefix(shown, "/")
	fmt.Fprintf(&d.hunks, "--- %s\n+++ %s\n", label("a/"+shown, c.Before), label("b/"+shown, c.After))
	if bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0 {
		fmt.Fprintf(&d.hunks, "binary: %d bytes to %d\n", len(before), len(after))
		return "  binary", nil
	}
	hunks := (&chat.Change{Old: before, New: after}).Diff()
	d.hunks.WriteString(hunks)
	added, removed := strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
	d.added += added
	d.removed += removed
	return fmt.Sprintf("  +%d -%d", added, removed), nil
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

func (d *differ) String() string {
	var lines []string
	if len(d.summary) > 0 {
		files := text.Count(len(d.summary), "file")
		lines = append(lines, fmt.Sprintf("%s changed, +%d -%d", files, d.added, d.removed))
	}
	lines = append(lines, d.summary...)
	for _, item := range d.git {
		lines = append(lines, "git: "+item)
	}
	for _, gap := range d.gaps {
		lines = append(lines, "not shown: "+gap)
	}
	if d.hunks.Len() > 0 {
		lines = append(lines, "", strings.TrimSuffix(d.hunks.String(), "\n"))
	}
	return strings.Join(lines, "\n")
}
