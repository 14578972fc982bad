package undo

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cell/internal/sys/workspace"
)

// Report is what an undo or a redo did. Paths are as the workspace shows them.
type Report struct {
	Turn Turn
	Redo bool
	// Interrupted says that it began in an earlier process.
	Interrupted bool

	Restored, Removed []string
	Moved             []Move
	Git               []string
	// Left is all that was not put right, each with its reason in brackets. If there
	// is none, the whole turn was.
	Left []string
	// Unwatched are ignored folders that are too full to be looked through. What a
	// command changed deep inside one is neither known nor put right.
	Unwatched []string
	// Trash is the folder that has what was taken out, if anything was.
	Trash string
}

// Move is a file or a folder that was moved whole.
type Move struct{ From, To string }

func newReport(ws *workspace.Workspace, shelf *Shelf, m *move, r *record, left []gap) Report {
	report := Report{Turn: m.Turn, Redo: m.Redo, Unwatched: showAll(ws, r.Unwatched)}
	trash := shelf.trash(m.Trash, ".")
	if exists(trash) {
		report.Trash = trash
	}

	overall := map[name]action{} // from the first state of each path to its last
	for _, phase := range m.Phases {
		ends := map[name]name{}
		for _, a := range phase {
			ends[a.From.Mover] = a.Path
		}
		for _, a := range phase {
			if a.To.Mover != "" {
				report.Moved = append(report.Moved, Move{show(ws, ends[a.To.Mover]), show(ws, a.Path)})
			}
			if first, ok := overall[a.Path]; ok {
				a.From = first.From
			}
			overall[a.Path] = a
		}
	}
	for _, g := range left {
		delete(overall, g.Path)
		line := fmt.Sprintf("%s (%s)", show(ws, g.Path), g.Why)
		if !slices.Contains(report.Left, line) {
			report.Left = append(report.Left, line)
		}
	}
	for _, n := range slices.SortedFunc(maps.Keys(overall), byPath) {
		switch a := overall[n]; {
		case a.To.Mover != "", a.To.absent() && (a.From.Mover != "" || a.From.absent() || a.From.folder()):
		case a.To.absent():
			report.Removed = append(report.Removed, show(ws, n))
		case !a.To.folder() || !a.From.absent():
			report.Restored = append(report.Restored, show(ws, n))
		}
	}
	if !m.Redo {
		report.Left = append(report.Left, r.gaps()...)
	}
	return report
}

// gaps says what is known to be missing from a record, apart from its changes.
func (r *record) gaps() []string {
	gaps := slices.Clone(r.Git.Gaps())
	if r.Missed != "" {
		gaps = append(gaps, "what its commands changed (they could not all be watched: "+r.Missed+")")
	}
	if r.Expired {
		gaps = append(gaps, "its changes to files (the copies have expired)")
	}
	return gaps
}

func showAll(ws *workspace.Workspace, names []name) (shown []string) {
	for _, n := range names {
		shown = append(shown, show(ws, n))
	}
	return slices.Compact(shown)
}

func firstFew(items []string) string {
	const most = 10
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
