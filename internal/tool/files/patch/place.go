package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Edit replaces whole lines of a text.
type Edit struct {
	After   int    // how many lines come before it
	Removed int    // how many lines go
	Added   string // the lines that come, each with a newline

	// Quoted is the old lines as the edit's chunk gives them, and QuotedAfter how
	// many lines come before those.
	Quoted      string
	QuotedAfter int
	// Loose says that the text differs from Quoted in spaces or look-alike punctuation.
	Loose bool
}

// MissingError says that a text lacks the lines that a chunk quotes.
type MissingError struct{ Quoted string }

func (*MissingError) Error() string { return "its context and - lines are not in the file" }

// Place turns chunks into edits of a text with LF endings. They are in the text's
// order, and do not overlap. A chunk that fits no place, or several, is an error.
func Place(text string, chunks []Chunk) ([]Edit, error) {
	f := finder{text: text}
	var edits []Edit
	from := 0
	for i, c := range chunks {
		at, loose, err := f.find(c, from)
		if err != nil {
			return nil, fmt.Errorf("chunk %d: %w", i+1, err)
		}
		made := c.edits(at, loose)
		from = at + strings.Count(c.quoted(), "\n")
		if len(made) > 0 { // the next chunk may share the context below the last change
			from = made[len(made)-1].After + made[len(made)-1].Removed
		}
		edits = append(edits, made...)
	}
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.After - b.After })
	for i := 1; i < len(edits); i++ {
		if above := edits[i-1]; edits[i].After < above.After+max(above.Removed, 1) {
			return nil, fmt.Errorf("two chunks change line %d; make them one", edits[i].After+1)
		}
	}
	return edits, nil
}

func (c Chunk) quoted() string {
	var old strings.Builder
	for _, line := range c.Lines {
		if line.Mark != '+' {
			old.WriteString(line.Text + "\n")
		}
	}
	return old.String()
}

// edits returns an edit for each run of changed lines, given how many lines come before the chunk.
func (c Chunk) edits(at int, loose bool) (edits []Edit) {
	quoted, after := c.quoted(), at
	for i := 0; i < len(c.Lines); i++ {
		e := Edit{After: after, Quoted: quoted, QuotedAfter: at, Loose: loose}
		var added strings.Builder
		for ; i < len(c.Lines) && c.Lines[i].Mark != ' '; i++ {
			if c.Lines[i].Mark == '-' {
				e.Removed++
			} else {
				added.WriteString(c.Lines[i].Text + "\n")
			}
		}
		e.Added = added.String()
		if e.Removed > 0 || e.Added != "" {
			edits = append(edits, e)
		}
		after += e.Removed + 1
	}
	return edits
}

// strictness is how lines are compared. Each is tried only if those before it find nothing.
type strictness int

const (
	exact strictness = iota
	anyTrailingSpace
	anyLookAlike // and any indentation
)

func (s strictness) normal(line string) string {
	switch s {
	case anyTrailingSpace:
		return trimEnd(line)
	case anyLookAlike:
		return strings.TrimSpace(strings.Map(plainRune, line))
	default:
		return line
	}
}

func plainRune(r rune) rune {
	switch {
	case r >= '\u2010' && r <= '\u2015', r == '\u2212':
		return '-'
	case r >= '\u2018' && r <= '\u201b':
		return '\''
	case r >= '\u201c' && r <= '\u201f':
		return '"'
	case r >= '\u2002' && r <= '\u200a', r == '\u00a0', r == '\u202f':
		return ' '
	}
	return r
}

// view is a text with its lines made normal and a newline on both sides of each,
// so that one view occurs in another only as whole lines.
type view struct {
	text   string
	starts []int // of the newline before each line, and of the last newline
}

func newView(text string, s strictness) *view {
	var b strings.Builder
	b.Grow(len(text) + 2)
	starts := make([]int, 1, strings.Count(text, "\n")+2)
	b.WriteByte('\n')
	for line := range strings.Lines(text) {
		b.WriteString(s.normal(strings.TrimSuffix(line, "\n")))
		starts = append(starts, b.Len())
		b.WriteByte('\n')
	}
	return &view{b.String(), starts}
}

func (v *view) lines() int { return len(v.starts) - 1 }

// index returns the first line from a given one on where part starts, or -1. Lines count from 0.
func (v *view) index(part string, from int) int {
	if from > v.lines() {
		return -1
	}
	i := strings.Index(v.text[v.starts[from]:], part)
	if i < 0 {
		return -1
	}
	line, _ := slices.BinarySearch(v.starts, v.starts[from]+i)
	return line
}

// finder finds chunks in one text.
type finder struct {
	text  string
	views [anyLookAlike + 1]*view
}

func (f *finder) view(s strictness) *view {
	if f.views[s] == nil {
		f.views[s] = newView(f.text, s)
	}
	return f.views[s]
}

// find returns how many lines come before a chunk. It looks below the line from,
// where the chunk before it ended, and then in the whole text.
func (f *finder) find(c Chunk, from int) (at int, loose bool, err error) {
	quoted := c.quoted()
	if quoted == "" && !c.AtEnd && f.text != "" {
		return 0, false, fmt.Errorf("it has only + lines, so its place is unknown; "+
			"add a line of context, or end it with %q to append", endOfFile)
	}
	anchors, err := f.anchors(c)
	if err != nil {
		return 0, false, err
	}
	for s := exact; s <= anyLookAlike; s++ {
		wanted := newView(quoted, s)
		found := f.places(wanted, s, anchors, c.AtEnd, from)
		if len(found) == 0 && from > 0 {
			found = f.places(wanted, s, anchors, c.AtEnd, 0)
		}
		if len(found) == 1 {
			return found[0], s != exact, nil
		} else if len(found) > 1 {
			return 0, false, ambiguous(found)
		}
	}
	switch loosest := f.view(anyLookAlike); {
	case loosest.index(newView(quoted, anyLookAlike).text, 0) < 0:
		return 0, false, &MissingError{quoted}
	case c.AtEnd:
		return 0, false, fmt.Errorf("it ends with %q, but its lines are not the file's last", endOfFile)
	}
	return 0, false, errors.New("its lines are in the file, but not below its @@ line")
}

// anchors returns what to look for in the loosest view: each anchor as a whole
// line, or if no line is that, as the start of one.
func (f *finder) anchors(c Chunk) (parts []string, err error) {
	for _, anchor := range c.Anchors {
		part := "\n" + anyLookAlike.normal(anchor)
		switch text := f.view(anyLookAlike).text; {
		case strings.Contains(text, part+"\n"):
			part += "\n"
		case !strings.Contains(text, part):
			return nil, fmt.Errorf("no line starts with %.100q, which follows its @@", anchor)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// mostPlaces is how many places of an ambiguous chunk are named.
const mostPlaces = 10

// places returns where wanted may be meant: at each match, or with anchors, at the
// first match below each place that they lead to.
func (f *finder) places(wanted *view, s strictness, anchors []string, atEnd bool, from int) (found []int) {
	v := f.view(s)
	for len(found) < mostPlaces {
		for i, anchor := range anchors {
			from = f.view(anyLookAlike).index(anchor, from+min(i, 1))
			if from < 0 {
				return found
			}
		}
		if atEnd {
			from = max(from, v.lines()-wanted.lines())
		}
		at := v.index(wanted.text, from)
		if at < 0 {
			break
		}
		found, from = append(found, at), at+1
	}
	return found
}

func ambiguous(found []int) error {
	var lines []string
	for _, at := range found {
		lines = append(lines, fmt.Sprint(at+1))
	}
	if len(found) == mostPlaces {
		lines = append(lines, "and perhaps more")
	}
	return fmt.Errorf("it fits at lines %s; add context, or put a line that is above the place after @@",
		strings.Join(lines, ", "))
}
