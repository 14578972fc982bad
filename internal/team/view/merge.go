package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/text"
)

// The most that one merge changes.
const (
	mostFiles = 2000
	mostBytes = 128 << 20 // before and after together
)

// ErrConflict says that the work does not fit the workspace as it is now.
var ErrConflict = errors.New("it conflicts with what has changed in the workspace meanwhile")

// Merge is a child's work as a change to the workspace as it is now.
type Merge struct {
	// Changes has files, links and the folders that come or go with them, parents first.
	Changes []*chat.Change

	folder folder
	steps  []step
}

// step takes one path of the workspace from one version to another.
type step struct {
	Name name    `json:"path"`
	From version `json:"from,omitzero"`
	To   version `json:"to,omitzero"`
}

// Merge merges the work three ways, and writes nothing to the workspace. Its errors are worded for the child.
func (w *Work) Merge(ctx context.Context) (*Merge, error) {
	if len(w.edits) > mostFiles {
		return nil, fmt.Errorf("%d files changed, and a merge takes %d; delete what was generated, or have git ignore it",
			len(w.edits), mostFiles)
	}
	if err := w.markers(); err != nil {
		return nil, err
	}
	p := planner{Work: w, steps: map[name]step{}}
	for _, e := range w.edits {
		if err := p.file(ctx, e); err != nil {
			return nil, fmt.Errorf("%s: %w", w.folder.show(e.base.Name), err)
		}
	}
	if err := p.folders(); err != nil {
		return nil, err
	}
	if len(p.conflicts) > 0 {
		return nil, fmt.Errorf("%w: %s", ErrConflict, list(p.conflicts))
	}
	return p.merge()
}

// markers refuses work that has a conflict left in it.
func (w *Work) markers() error {
	var unmended []string
	for _, e := range w.edits {
		before, _ := w.folder.content(e.base.version) // the merge meets any error again
		after, _ := w.folder.content(e.mine)
		aside := !e.mine.absent() && strings.HasSuffix(string(e.base.Name), asideSuffix)
		if aside || addsMarkers(before, after, e.base.Marked) {
			unmended = append(unmended, w.folder.show(e.base.Name))
		}
	}
	if len(unmended) > 0 {
		return errors.New("a conflict is still marked in " + list(unmended))
	}
	return nil
}

func list(names []string) string { return text.Excerpt(strings.Join(names, ", "), 2000) }

// planner works out the steps of one merge.
type planner struct {
	*Work
	steps     map[name]step
	conflicts []string
}

func (p *planner) file(ctx context.Context, e edit) error {
	n := e.base.Name
	theirs, err := p.folder.look(p.folder.real(n))
	if err != nil {
		return err
	}
	merged, err := p.folder.mergeFile(ctx, e, theirs.file())
	switch {
	case err != nil:
		return err
	case merged.conflict != "":
		p.conflicts = append(p.conflicts, p.folder.show(n))
	case merged.version != theirs.file():
		p.steps[n] = step{n, theirs, merged.version}
	}
	return nil
}

// folders adds the steps that make the folders which new files need, and remove those
// that the child removed, if nothing else is left in them.
func (p *planner) folders() error {
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(p.emptied))) {
		if _, replaced := p.steps[dir]; !replaced && isFolder(p.folder.real(dir)) && p.empties(dir) {
			from, err := p.folder.look(p.folder.real(dir))
			if err != nil {
				return err
			}
			p.steps[dir] = step{Name: dir, From: from}
		}
	}
	for _, n := range slices.Sorted(maps.Keys(p.steps)) {
		s := p.steps[n]
		if !s.To.absent() && (s.From.Mode.IsDir() && !p.empties(n) || !p.makeFolder(n.parent())) {
			p.conflicts = append(p.conflicts, p.folder.show(n)+" (a file or folder is in its way)")
		}
	}
	return nil
}

// empties reports whether the steps remove all that a folder of the workspace holds.
func (p *planner) empties(dir name) bool {
	all, err := entries(p.folder.real(dir))
	return err == nil && !slices.ContainsFunc(all, func(e fs.DirEntry) bool {
		s, planned := p.steps[dir.child(e.Name())]
		return !planned || !s.To.absent()
	})
}

// makeFolder sees to it that dir will be a folder, and reports whether it can.
func (p *planner) makeFolder(dir name) bool {
	s, planned := p.steps[dir]
	switch {
	case planned && !s.To.absent():
		return s.To.Mode.IsDir()
	case !planned && exists(p.folder.real(dir)):
		return isFolder(p.folder.real(dir))
	}
	p.steps[dir] = step{dir, s.From, version{Mode: fs.ModeDir}}
	return p.makeFolder(dir.parent())
}

func (p *planner) merge() (*Merge, error) {
	m, size := &Merge{folder: p.folder}, 0
	for _, n := range slices.Sorted(maps.Keys(p.steps)) {
		s := p.steps[n]
		before, beforeErr := p.folder.content(s.From)
		after, err := p.folder.content(s.To)
		if err := cmp.Or(beforeErr, err); err != nil {
			return nil, fmt.Errorf("%s: %w", p.folder.show(n), err)
		}
		size += len(before) + len(after)
		if size > mostBytes {
			return nil, fmt.Errorf("the changed files hold over %d MiB, which is too much to merge", mostBytes>>20)
		}
		m.steps = append(m.steps, s)
		m.Changes = append(m.Changes, &chat.Change{
			Path: p.folder.real(n), Old: before, New: after, Create: s.From.absent(), Delete: s.To.absent(),
			OldMode: s.From.Mode, NewMode: s.To.Mode,
		})
	}
	return m, nil
}
