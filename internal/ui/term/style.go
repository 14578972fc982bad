package term

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// style is the parameters of an SGR sequence. Only the basic colours are used,
// which a terminal's theme makes readable on its own background.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"

	boldYellow style = "1;33"
	boldCyan   style = "1;36"
)

// palette says whether styles show. All text passes [palette.paint] on its way
// to the screen, which makes it safe.
type palette bool

// paint makes one line safe to print, and gives it a style.
func (p palette) paint(s style, line string) string {
	line = untrusted.Printable(line)
	if !bool(p) || s == plain || line == "" {
		return line
	}
	return "\x1b[" + string(s) + "m" + line + "\x1b[m"
}

// lines paints each line of s.
func (p palette) lines(st style, s string) (painted []string) {
	for line := range strings.Lines(s) {
		painted = append(painted, p.paint(st, strings.TrimSuffix(line, "\n")))
	}
	return painted
}

// fit makes a painted line into a row no wider than width.
func fit(line string, width int) string {
	return ansi.Truncate(strings.ReplaceAll(line, "\t", "    "), width, "…")
}

// oneLine returns the start of s, enough to fill any row.
func oneLine(s string) string { return text.Excerpt(s, 1000) }

// sgr is [palette.paint] as a list.Paint.
func (p palette) sgr(parameters, line string) string { return p.paint(style(parameters), line) }
