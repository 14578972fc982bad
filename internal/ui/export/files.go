package export

import (
	"strings"

	"cell/internal/state/undo"
)

const (
	// mostOpenLines is how many lines of diff the page opens with. Other files start folded.
	mostOpenLines = 40
	// mostDiffBytes keeps a page usable after a command has generated a tree of files.
	mostDiffBytes = 4 << 20
)

// files is what the session changed.
type files struct {
	List           []file
	Git, Gaps      []string
	Added, Removed int
}

type file struct {
	undo.FileChange
	Note string
	Diff markup
	Open bool
}

func newFiles(changes undo.Changes) files {
	all := files{Git: changes.Git, Gaps: changes.Gaps}
	all.Added, all.Removed = changes.Lines()
	linesLeft, bytesLeft := mostOpenLines, mostDiffBytes
	for _, change := range changes.Files {
		f, notes := file{FileChange: change}, notesOn(change)
		switch {
		case len(f.Hunks) > min(bytesLeft, mostDiffBytes/4):
			notes = append(notes, "too long to show; see /diff")
		case f.Hunks != "":
			f.Diff = diffTable(f.Path, f.Hunks)
			bytesLeft -= len(f.Hunks)
			lines := strings.Count(f.Hunks, "\n")
			f.Open = lines <= linesLeft
			if f.Open {
				linesLeft -= lines
			}
		}
		f.Note = strings.Join(notes, ", ")
		all.List = append(all.List, f)
	}
	return all
}

// notesOn says what a file's diff does not.
func notesOn(change undo.FileChange) (notes []string) {
	if change.Verb != "changed" {
		notes = append(notes, change.Verb)
	}
	if change.Mode != "" {
		notes = append(notes, "mode "+change.Mode)
	}
	if change.Binary != "" {
		notes = append(notes, "binary, "+change.Binary)
	}
	return notes
}

// breakable lets a long path wrap after a slash.
func breakable(path string) markup {
	return markup(strings.ReplaceAll(escape(path), "/", "/<wbr>"))
}
