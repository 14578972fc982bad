package shell

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"cell/internal/sys/proc"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

// maxShownPath bounds one path in a note, in bytes.
const maxShownPath = 120

// discarded returns what the command has changed on a throw-away layer, if it has one.
func (r *running) discarded() proc.Discarded {
	if p, ok := r.process.(proc.Discarder); ok {
		return p.Discarded()
	}
	return proc.Discarded{}
}

// discardedNote names the changes that are not kept. It is empty if there are none.
func discardedNote(w *workspace.Workspace, d proc.Discarded) string {
	var parts []string
	add := func(verb string, paths proc.Paths) {
		if len(paths.First) > 0 {
			parts = append(parts, verb+" "+showPaths(w, paths))
		}
	}
	add("made", d.Made)
	add("changed", d.Changed)
	add("deleted", d.Deleted)
	switch {
	case len(parts) == 0 && d.Incomplete:
		return "[on a throw-away layer, which could not be listed: if it changed files there, they are not kept]\n"
	case len(parts) == 0:
		return ""
	case d.Incomplete:
		parts = append(parts, "perhaps more")
	}
	return "[on a throw-away layer, so these changes are not kept: " + strings.Join(parts, "; ") + "]\n"
}

func showPaths(w *workspace.Workspace, paths proc.Paths) string {
	var names []string
	for _, path := range paths.First {
		name := w.Show(filepath.Clean(path))
		if strings.HasSuffix(path, "/") {
			name += "/"
		}
		if len(name) > maxShownPath {
			name = "…" + text.Tail(name, maxShownPath)
		}
		// A name must not pass for two, or for the end of the note.
		quoted := strconv.Quote(name)
		if quoted != `"`+name+`"` || strings.ContainsAny(name, " ,;]") {
			name = quoted
		}
		names = append(names, name)
	}
	list := strings.Join(names, ", ")
	if paths.More > 0 {
		list += fmt.Sprintf(" and %d more", paths.More)
	}
	return list
}
