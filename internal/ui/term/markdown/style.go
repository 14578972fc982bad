package markdown

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/v2/parser"
)

// style is a set of attributes. Yellow, blue, black and white are left out:
// each is hard to read on either a light or a dark background.
type style uint16

const (
	bold style = 1 << iota
	dim
	italic
	underline
	strike
	red
	green
	magenta
	cyan
)

// span is printable text in one style.
type span struct {
	text  string
	style style
}

// renderer holds what lasts from one reply to the next.
type renderer struct {
	color  bool
	width  func() int
	parser parser.Parser
}

func newRenderer(color bool, width func() int) *renderer {
	return &renderer{color, width, newInlineParser()}
}

func (r *renderer) columns() int {
	n := r.width()
	if n > 0 {
		return n
	}
	return 80
}

// paint joins spans into a line that leaves no style on.
func (r *renderer) paint(spans []span) string {
	var line strings.Builder
	var current style
	for _, s := range spans {
		if r.color && s.style != current && s.text != "" {
			restyle(&line, current, s.style)
			current = s.style
		}
		line.WriteString(s.text)
	}
	restyle(&line, current, 0)
	return line.String()
}

func restyle(line *strings.Builder, from, to style) {
	if from != 0 {
		line.WriteString("\x1b[0m")
	}
	if to == 0 {
		return
	}
	separator := "\x1b["
	for bit, code := range [...]string{"1", "2", "3", "4", "9", "31", "32", "35", "36"} {
		if to&(1<<bit) != 0 {
			line.WriteString(separator)
			line.WriteString(code)
			separator = ";"
		}
	}
	line.WriteByte('m')
}

func spansWidth(spans []span) (width int) {
	for _, s := range spans {
		width += ansi.StringWidth(s.text)
	}
	return width
}
