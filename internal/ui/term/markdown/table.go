package markdown

import (
	"slices"
	"strings"

	"cell/internal/sys/text"
)

const (
	maxColumns = 64 // with more, the lines stay as they were written
	minColumn  = 8  // narrower than this, wrapped text is hard to read
	gutter     = 3  // the width of " │ "
	maxLabel   = 80 // bytes of a header that a record repeats
)

// table holds its rows as written until it is known how wide they are.
type table struct {
	margin []span
	header string
	shift  []int // for each column, how many halves of its padding go on the left
	rows   []string
}

// newTable returns nil unless dashes is the delimiter row for the line before.
func newTable(first, dashes string) *table {
	m, header := splitMarkers(first)
	cells := splitRow(dashes, maxColumns+1)
	if len(cells) > maxColumns || len(cells) != len(splitRow(header, maxColumns+1)) {
		return nil
	}
	t := &table{header: header, shift: make([]int, len(cells))}
	if m.quotes > 0 {
		t.margin = []span{{strings.Repeat("│ ", m.quotes), dim}}
	}
	for i, cell := range cells {
		cell, left := strings.CutPrefix(cell, ":")
		cell, right := strings.CutSuffix(cell, ":")
		switch {
		case cell == "" || run(cell, "-") != len(cell):
			return nil
		case left && right:
			t.shift[i] = 1
		case right:
			t.shift[i] = 2
		}
	}
	return t
}

// splitRow returns at most n cells. The last keeps any surplus, and a pipe in
// inline code divides cells only if the row would otherwise be short of them.
func splitRow(row string, n int) []string {
	row = strings.TrimPrefix(row, "|")
	if !strings.HasSuffix(row, `\|`) {
		row = strings.TrimSuffix(row, "|")
	}
	spare := strings.Count(row, "|") - strings.Count(row, `\|`) - (n - 1)
	var cells []string
	start, inCode := 0, false
	for i := 0; i < len(row) && len(cells) < n-1; i++ {
		switch {
		case row[i] == '`':
			inCode = !inCode
		case row[i] != '|' || i > 0 && row[i-1] == '\\':
		case inCode && spare > 0:
			spare--
		default:
			cells = append(cells, row[start:i])
			start, inCode = i+1, false
		}
	}
	cells = append(cells, row[start:])
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.ReplaceAll(strings.Trim(cell, blanks), `\|`, "|"), "\t", " ")
	}
	return cells
}

// tail returns a copy with the header and about n bytes of the last rows.
func (t *table) tail(n int) *table {
	short := *t
	short.header, short.rows = text.Head(t.header, n), nil
	for i := len(t.rows) - 1; i >= 0 && n > 0; i-- {
		short.rows = append(short.rows, text.Head(t.rows[i], pendingBytes))
		n -= len(t.rows[i]) + gutter*len(t.shift)
	}
	slices.Reverse(short.rows)
	return &short
}

func (t *table) render(r *renderer) []string {
	natural := make([]int, len(t.shift))
	parse := func(row string, look style) (cells [][]span) {
		for i, source := range splitRow(row, len(natural)) {
			cell := r.inline(nil, source, look)
			natural[i] = max(natural[i], spansWidth(cell), 1)
			cells = append(cells, cell)
		}
		return cells
	}
	rows := [][][]span{parse(t.header, bold)}
	for _, row := range t.rows {
		rows = append(rows, parse(row, 0))
	}
	widths := fit(natural, r.columns()-spansWidth(t.margin)-gutter*(len(natural)-1))
	if widths == nil {
		return t.records(r, rows)
	}
	bars := make([]string, len(widths))
	for i, width := range widths {
		bars[i] = strings.Repeat("─", width)
	}
	rule := t.paint(r, span{strings.Join(bars, "─┼─"), dim})
	wrapped := !slices.Equal(widths, natural)
	lines := append(t.row(r, rows[0], widths), rule)
	for i, cells := range rows[1:] {
		if wrapped && i > 0 {
			lines = append(lines, rule)
		}
		lines = append(lines, t.row(r, cells, widths)...)
	}
	return lines
}

func (t *table) paint(r *renderer, spans ...span) string {
	return strings.TrimRight(r.paint(slices.Concat(t.margin, spans)), " ")
}

func (t *table) row(r *renderer, cells [][]span, widths []int) (lines []string) {
	wrapped := make([][][]span, len(widths))
	height := 1
	for i, cell := range cells {
		wrapped[i] = wrap(cell, widths[i])
		height = max(height, len(wrapped[i]))
	}
	for y := range height {
		var line []span
		for i, width := range widths {
			var part []span
			if y < len(wrapped[i]) {
				part = wrapped[i][y]
			}
			if i > 0 {
				line = append(line, span{text: " "}, span{"│", dim}, span{text: " "})
			}
			padding := strings.Repeat(" ", max(0, width-spansWidth(part)))
			left := len(padding) * t.shift[i] / 2
			line = append(line, span{text: padding[:left]})
			line = append(append(line, part...), span{text: padding[left:]})
		}
		lines = append(lines, t.paint(r, line...))
	}
	return lines
}

// records lays out a table that has too many columns for the terminal as a
// "header: value" line for each cell.
func (t *table) records(r *renderer, rows [][][]span) (lines []string) {
	labels := make([]string, len(t.shift))
	complete := len(rows) > 1
	for i, cell := range rows[0] {
		label := (&renderer{}).paint(cell)
		labels[i] = text.Excerpt(label, maxLabel)
		complete = complete && len(label) <= maxLabel
	}
	if !complete { // the labels will not show all of the header
		lines = append(lines, t.paint(r, r.inline(nil, t.header, bold)...))
	}
	for _, cells := range rows[1:] {
		if len(lines) > 0 {
			lines = append(lines, t.paint(r))
		}
		for i, cell := range cells {
			if labels[i] != "" {
				cell = append([]span{{labels[i] + ":", bold}, {text: " "}}, cell...)
			}
			lines = append(lines, t.paint(r, cell...))
		}
	}
	return lines
}
