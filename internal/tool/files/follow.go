package files

import (
	"bytes"
	"fmt"

	"github.com/aymanbagabas/go-udiff"

	"cell/internal/chat"
)

const (
	// maxFollowed is the most bytes, old and new together, that are compared line by line.
	maxFollowed = 1 << 20
	// maxFollowedDiff is the longest diff that the model is shown.
	maxFollowedDiff = 4 << 10
)

// Follow brings the record of reads up to date, if something such as a formatter has altered a
// file since the agent made a change to it. It returns what to tell the model, or "".
func (s *Set) Follow(made *chat.Change) string {
	now, _, err := load(made.Path)
	if made.Delete || err != nil || bytes.Equal(now, made.New) {
		return ""
	}
	name := s.ws.Show(made.Path)
	named, _ := s.reads.charset(made.Path)
	before, errBefore := decode(made.New, named)
	after, errAfter := decode(now, named)
	if errBefore != nil || errAfter != nil || len(made.New)+len(now) > maxFollowed {
		return name + " was then changed by a hook. Read it again before you edit it."
	}
	old, current := plain(before.decoded), plain(after.decoded)
	if old == current { // only in its line ends or its BOM, which the model does not see
		return ""
	}
	diff := (&chat.Change{Old: []byte(old), New: []byte(current)}).Diff()
	if len(diff) > maxFollowedDiff {
		s.reads.forget(made.Path)
		s.reads.addPrinted(current)
		return name + " was then reformatted by a hook, in many places. " +
			"You can go on editing it with search, but its line numbers have changed."
	}
	s.reads.changed(made.Path, after, shiftsBetween(old, current))
	return fmt.Sprintf("%s was then reformatted by a hook. You need not read it again:\n%s", name, diff)
}

// shiftsBetween returns the runs of lines in which two texts differ.
func shiftsBetween(old, now string) (shifts []shift) {
	line, at, growth := 1, 0, 0
	for _, e := range udiff.Lines(old, now) {
		line, at = line+countLines(old[at:e.Start]), e.Start
		removed, added := countLines(old[e.Start:e.End]), countLines(e.New)
		shifts = append(shifts, shift{
			old: lineRange{line, line + removed - 1},
			now: lineRange{line + growth, line + growth + added - 1},
		})
		growth += added - removed
	}
	return shifts
}
