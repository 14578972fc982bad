package markdown

import (
	"strings"

	"cell/internal/safety/untrusted"
)

const (
	blanks    = " \t"
	ruleWidth = 40
)

// document is what the lines so far have left open. Pending works on a copy.
type document struct {
	*renderer
	out      []string
	fence    fence
	table    *table
	held     string // a line that is a table's header if a row of dashes follows
	started  bool   // a line has been put out
	gap      bool   // a blank line is due, unless the reply ends first
	inList   bool
	indented bool // in a block of code that is marked by its indentation
}

func (d *document) take() []string {
	out := d.out
	d.out = nil
	return out
}

func (d *document) emit(lines ...string) {
	if d.gap && d.started {
		d.out = append(d.out, "")
	}
	d.gap, d.started = false, true
	d.out = append(d.out, lines...)
}

// end takes the last line, which had no newline, and returns all that is left.
func (d *document) end(last string) []string {
	last = untrusted.Printable(last)
	if last != "" {
		d.line(last)
	}
	d.release()
	return d.take()
}

// release puts out what was waiting for the next line.
func (d *document) release() {
	if d.held != "" {
		d.prose(splitMarkers(d.held))
	}
	if d.table != nil {
		d.emit(d.table.render(d.renderer)...)
	}
	d.held, d.table = "", nil
}

func (d *document) line(line string) {
	if d.fence.mark != "" && d.code(line) {
		return
	}
	m, body := splitMarkers(line)
	fence, fenced := openFence(m, body)
	row := !m.item && !fenced && headingLevel(body) == 0 && strings.Contains(body, "|")
	if row && d.table != nil {
		d.table.rows = append(d.table.rows, body)
		return
	}
	if row && d.held != "" {
		d.table = newTable(d.held, body)
		if d.table != nil {
			d.held = ""
			return
		}
	}
	d.release()
	if strings.Trim(line, blanks) == "" {
		d.gap = true
		return
	}
	deep := strings.HasPrefix(line, "    ") || line[0] == '\t'
	d.indented = deep && !d.inList && !fenced && (d.indented || !m.item && (d.gap || !d.started))
	d.inList = !d.indented && (m.item || d.inList && (!d.gap || line[0] == ' ' || deep))
	switch {
	case d.indented:
		d.emit(line)
	case fenced:
		d.fence = fence
		if !m.item {
			m.spans = nil
		}
		d.emit(d.paint(append(m.spans, span{body, dim})))
	case row:
		d.held = line
	default:
		d.prose(m, body)
	}
}

func (d *document) prose(m markers, body string) {
	spans := m.spans
	level := headingLevel(body)
	switch {
	case isRule(body):
		spans = append(spans, span{strings.Repeat("─", max(3, min(ruleWidth, d.columns()-spansWidth(spans)))), dim})
	case level > 0 && d.color:
		look := bold
		if level <= 2 {
			look |= underline
		}
		spans = d.inline(spans, headingText(body[level:]), look)
	default:
		spans = d.inline(spans, body, 0)
	}
	d.emit(d.paint(spans))
}
