package search

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

// noteRoom is kept free in a report for its heading and notes.
const noteRoom = 600

// A report is a result in the making: a heading, rows while they fit, and notes
// on whatever the rows leave out.
type report struct {
	ws      *workspace.Workspace
	room    int // for rows, in bytes
	heading string
	rows    strings.Builder
	notes   []string

	found   string // what the rows come to, for a person
	partial bool   // there may be more

	unreadable int
	example    string // the first thing that could not be read, and why
}

func newReport(ws *workspace.Workspace, limit int) *report {
	return &report{ws: ws, room: limit - min(noteRoom, limit/2)}
}

// add appends whole lines, and reports whether there was room for them.
func (r *report) add(rows string) bool {
	if r.rows.Len()+len(rows) > r.room {
		return false
	}
	r.rows.WriteString(rows)
	return true
}

func (r *report) note(format string, args ...any) {
	r.notes = append(r.notes, "["+fmt.Sprintf(format, args...)+"]\n")
}

// noteCut says that only so many rows are shown, and how to see the others.
func (r *report) noteCut(shown, limit int, what, advice string) {
	if shown == limit && limit < maxResults {
		advice += fmt.Sprintf(", or raise max_results (at most %d)", maxResults)
	}
	r.partial = true
	r.note("cut after %d %s; for the rest, %s", shown, what, advice)
}

// skip records that path could not be read.
func (r *report) skip(path string, err error) {
	r.unreadable++
	if r.unreadable > 1 {
		return
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	r.example = fmt.Sprintf("%s: %v", shorten(r.show(path)), err)
}

// show returns a path for a row, quoted if it would otherwise break the row.
func (r *report) show(path string) string {
	shown := r.ws.Show(path)
	if strings.ContainsFunc(shown, unicode.IsControl) || !utf8.ValidString(shown) {
		return strconv.Quote(shown)
	}
	return shown
}

func (r *report) String() string {
	parts := slices.Concat([]string{r.heading, r.rows.String()}, r.notes)
	if r.unreadable > 0 {
		parts = append(parts, fmt.Sprintf("[%d could not be read, such as %s]", r.unreadable, r.example))
	}
	return strings.TrimSuffix(strings.Join(parts, ""), "\n")
}

// summary is the report in a few words.
func (r *report) summary() string {
	if r.partial || r.unreadable > 0 {
		return r.found + ", incomplete"
	}
	return r.found
}

// matchesIn words a number of matches, and of the files that have them.
func matchesIn(matches, files int) string {
	switch {
	case matches == 0:
		return "no matches"
	case matches == 1:
		return "1 match"
	case files == 1:
		return fmt.Sprintf("%d matches", matches)
	}
	return fmt.Sprintf("%d matches in %d files", matches, files)
}

// shorten makes a piece of outside text fit in a note.
func shorten(s string) string { return text.Excerpt(s, 100) }
