package undo

import (
	"fmt"
	"strings"

	"cell/internal/sys/text"
)

// Changes is the net effect of some turns, by tools and by commands alike.
type Changes struct {
	Files []FileChange
	Git   []string // what became of refs, the index and the stash
	Gaps  []string // what may have changed and cannot be shown, and why
}

// FileChange is what became of one file. Paths are as a person is shown them.
type FileChange struct {
	Verb           string // added, changed, deleted or renamed
	Path           string
	From           string // its former path, if it was renamed
	Mode           string // "OLD to NEW", if its permissions changed
	Binary         string // "N bytes to M", if it is not text
	Hunks          string // a unified diff with no file header
	Added, Removed int    // lines

	header string // set if its contents were compared
}

// Lines counts the lines added and removed in all the files.
func (c Changes) Lines() (added, removed int) {
	for _, f := range c.Files {
		added += f.Added
		removed += f.Removed
	}
	return added, removed
}

// String is a summary, then the gaps, and then a unified diff. It is empty if
// nothing is known to have changed.
func (c Changes) String() string {
	var lines []string
	if len(c.Files) > 0 {
		added, removed := c.Lines()
		lines = append(lines, fmt.Sprintf("%s changed, +%d -%d", text.Count(len(c.Files), "file"), added, removed))
	}
	var diff strings.Builder
	for _, f := range c.Files {
		lines = append(lines, f.summary())
		f.writeDiff(&diff)
	}
	for _, item := range c.Git {
		lines = append(lines, "git: "+item)
	}
	for _, gap := range c.Gaps {
		lines = append(lines, "not shown: "+gap)
	}
	if diff.Len() > 0 {
		lines = append(lines, "", strings.TrimSuffix(diff.String(), "\n"))
	}
	return strings.Join(lines, "\n")
}

func (f FileChange) summary() string {
	what := f.Path
	switch {
	case f.From != "":
		what = f.From + " => " + f.Path
	case f.Binary != "":
		what += "  binary"
	case f.header != "":
		what += fmt.Sprintf("  +%d -%d", f.Added, f.Removed)
	}
	return fmt.Sprintf("  %-8s %s", f.Verb, what)
}

func (f FileChange) writeDiff(diff *strings.Builder) {
	if f.Mode != "" {
		fmt.Fprintf(diff, "mode of %s: %s\n", f.Path, f.Mode)
	}
	diff.WriteString(f.header)
	if f.Binary != "" {
		fmt.Fprintf(diff, "binary: %s\n", f.Binary)
	}
	diff.WriteString(f.Hunks)
}
