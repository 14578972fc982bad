package list

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/clipperhouse/uax29/v2/graphemes"

	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// Paint gives text a style, which is the parameters of an SGR sequence, or empty for none.
type Paint func(style, text string) string

const (
	dim = "2"

	margin      = 2 // columns for the pointer
	gap         = 2 // between a label and its detail
	leastDetail = 6 // a detail with less room is left out
	longestText = 1000
)

// look is the styles of a label's letters.
type look struct{ pointer, plain, matched string }

// Rows returns at most height rows, none wider than width, with the selected item among
// them. If some matches are out of sight, the last row says where the selection is.
func (l *List) Rows(width, height int, paint Paint) (rows []string) {
	if height < 1 || len(l.matches) == 0 {
		return nil
	}
	l.page = min(height, len(l.matches))
	counted := len(l.matches) > height && height > 2
	if counted {
		l.page--
	}
	l.top = min(max(l.top, l.selected-l.page+1), l.selected, len(l.matches)-l.page)

	var shown []Item
	for _, index := range l.matches[l.top : l.top+l.page] {
		shown = append(shown, Item{printable(l.items[index].Label), printable(l.items[index].Detail)})
	}
	room := max(width-margin, 1)
	column := labelColumn(shown, room)
	for i, item := range shown {
		style := look{"  ", "", "1"}
		if l.top+i == l.selected {
			style = look{"› ", "36", "1;36"}
		}
		label := l.cut(item.Label, column)
		row := paint(style.plain, style.pointer) + l.paintLabel(label, style, paint)
		left := room - column - gap
		if item.Detail != "" && left >= min(leastDetail, ansi.StringWidth(item.Detail)) {
			row += strings.Repeat(" ", column+gap-ansi.StringWidth(label))
			row += paint(dim, ansi.Truncate(item.Detail, left, "…"))
		}
		rows = append(rows, ansi.Truncate(row, width, ""))
	}
	if counted {
		rows = append(rows, paint(dim, ansi.Truncate(fmt.Sprintf("  %d/%d", l.selected+1, l.Len()), width, "")))
	}
	return rows
}

func printable(s string) string { return untrusted.Printable(text.Excerpt(s, longestText)) }

// labelColumn returns the columns that labels get. Long ones leave a third of the room to the details.
func labelColumn(items []Item, room int) int {
	var label, detail int
	for _, item := range items {
		label, detail = max(label, ansi.StringWidth(item.Label)), max(detail, ansi.StringWidth(item.Detail))
	}
	if detail == 0 {
		return room
	}
	return max(min(label, room-gap-min(detail, room/3)), 1)
}

// paintLabel marks the letters that matched, and never splits a grapheme.
func (l *List) paintLabel(label string, style look, paint Paint) string {
	marked := marks(label, l.words())
	var out strings.Builder
	start, current := 0, style.plain
	for letters := graphemes.FromString(label); letters.Next(); {
		runes, next := utf8.RuneCountInString(letters.Value()), style.plain
		if slices.Contains(marked[:runes], true) {
			next = style.matched
		}
		if next != current {
			out.WriteString(paint(current, label[start:letters.Start()]))
			start, current = letters.Start(), next
		}
		marked = marked[runes:]
	}
	return out.String() + paint(current, label[start:])
}

func (l *List) cut(label string, width int) string {
	if l.Paths {
		return KeepEnd(label, width)
	}
	return ansi.Truncate(label, width, "…")
}

// KeepEnd fits a path into width columns by cutting its start, since its end is the file's name.
func KeepEnd(path string, width int) string {
	over := ansi.StringWidth(path) - width
	if over <= 0 {
		return path
	}
	short := ansi.TruncateLeft(path, over+1, "…")
	if ansi.StringWidth(short) > width { // the cut fell inside a wide letter
		short = ansi.TruncateLeft(path, over+2, "…")
	}
	return short
}
