package editor

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/safety/untrusted"
)

const (
	tab       = "    "
	moreAbove = "↑ more"
	moreBelow = "↓ more"
)

// View is what to draw. Row and Col place the caret in Rows, counting from 0.
type View struct {
	Rows     []string
	Row, Col int
}

// View wraps the draft after prompt, which may be styled. It gives at most
// maxRows rows around the caret; given three or more, it spends the first or
// last on a mark where rows are hidden.
func (e *Editor) View(prompt string, width, maxRows int) View {
	width, maxRows = max(width, 1), max(maxRows, 1)
	if e.search != nil {
		return e.search.view(width, maxRows)
	}
	prompt = ansi.Truncate(prompt, width-1, "")
	l := &e.layout
	l.resize(ansi.StringWidth(prompt), width)
	l.chips = &e.Chips
	caretRow := l.reach(e.text, e.caret, maxRows)

	// One row more than could be shown on each side tells whether any are hidden.
	var v View
	for row := max(caretRow-maxRows, 0); row < min(caretRow+maxRows+1, len(l.starts)); row++ {
		start, end, lead := l.starts[row], len(e.text), ""
		if row+1 < len(l.starts) {
			end = l.starts[row+1]
		}
		if row == 0 {
			lead = prompt
		}
		v.Rows = append(v.Rows, lead+l.draw(e.text[start:end]))
		if row == caretRow {
			v.Row, v.Col = len(v.Rows)-1, ansi.StringWidth(lead+l.draw(e.text[start:e.caret]))
			if v.Col >= width {
				v.Rows, v.Row, v.Col = append(v.Rows, ""), v.Row+1, 0
			}
		}
	}
	return v.crop(width, maxRows)
}

func (v View) crop(width, maxRows int) View {
	top := max(min(v.Row-maxRows/2, len(v.Rows)-maxRows), 0)
	bottom := min(top+maxRows, len(v.Rows))
	if maxRows >= 3 && top > 0 {
		v.Rows[top] = ansi.Truncate(moreAbove, width, "")
	}
	if maxRows >= 3 && bottom < len(v.Rows) {
		v.Rows[bottom-1] = ansi.Truncate(moreBelow, width, "")
	}
	return View{v.Rows[top:bottom], v.Row - top, v.Col}
}

// A layout remembers where rows start, so that a key wraps only the rows near
// the caret, however long the draft.
type layout struct {
	chips         *Chips
	indent, width int
	starts        []int // of the rows wrapped so far
}

func (l *layout) resize(indent, width int) {
	if indent != l.indent || width != l.width {
		*l = layout{indent: indent, width: width}
	}
}

// forget drops the rows that start at or after at.
func (l *layout) forget(at int) {
	n, _ := slices.BinarySearch(l.starts, at)
	l.starts = l.starts[:n]
}

// reach returns the row of caret, having wrapped enough to know where the
// given number of rows after it end.
func (l *layout) reach(text string, caret, after int) int {
	if len(l.starts) == 0 {
		l.starts = append(l.starts, 0)
	}
	for n := len(l.starts); n <= after || l.starts[n-1-after] <= caret; n++ {
		room := l.width
		if n == 1 {
			room -= l.indent
		}
		start, more := l.wrap(text, l.starts[n-1], room)
		if !more {
			break
		}
		l.starts = append(l.starts, start)
	}
	below, _ := slices.BinarySearch(l.starts, caret+1)
	return below - 1
}

// wrap returns the start of the row after the one at at, if there is one.
func (l *layout) wrap(text string, at, room int) (int, bool) {
	for at < len(text) {
		if text[at] == '\n' {
			return at + 1, true
		}
		size, _, width := l.chips.glyph(text[at:])
		room -= min(width, l.width)
		if room < 0 {
			return at, true
		}
		at += size
	}
	return at, false
}

func (l *layout) draw(row string) string {
	var out strings.Builder
	for row != "" && row != "\n" {
		size, shown, width := l.chips.glyph(row)
		if width > l.width {
			shown = strings.Repeat(" ", l.width)
		}
		out.WriteString(shown)
		row = row[size:]
	}
	return out.String()
}

// glyph reads the first grapheme of s: its size in bytes, how to show it, and
// the cells that takes. None is invisible, so every key moves the cursor.
func glyph(s string) (size int, shown string, width int) {
	c := s[0]
	switch {
	case c == '\t':
		return 1, tab, len(tab)
	case c < ' ' || c == ansi.DEL:
		return 1, "^" + string(rune(c^0x40)), 2
	case c < utf8.RuneSelf && (len(s) == 1 || s[1] < utf8.RuneSelf):
		return 1, s[:1], 1
	}
	cluster, width := ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
	switch {
	case strings.ContainsFunc(cluster, untrusted.Obeyed):
		shown = "\uFFFD"
	case width == 0:
		shown = "◌" + cluster
	default:
		return len(cluster), cluster, width
	}
	return len(cluster), shown, ansi.StringWidth(shown)
}
