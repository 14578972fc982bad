package markdown

import (
	"slices"

	"github.com/charmbracelet/x/ansi"
)

// fit shares room evenly among the columns that need it. It returns nil if
// that would leave one too narrow to read.
func fit(natural []int, room int) []int {
	widths := make([]int, len(natural))
	for i, width := range natural {
		widths[i] = min(width, minColumn)
		room -= widths[i]
	}
	if room < 0 {
		return nil
	}
	for room > 0 && !slices.Equal(widths, natural) {
		for i := range widths {
			if room > 0 && widths[i] < natural[i] {
				widths[i]++
				room--
			}
		}
	}
	return widths
}

// wrap breaks a cell into lines of at most width columns: at a space or after
// a wide character if it can, and otherwise between graphemes.
func wrap(cell []span, width int) (lines [][]span) {
	if spansWidth(cell) <= width {
		return [][]span{cell}
	}
	var line []span     // a span for each grapheme
	used, pause := 0, 0 // the columns of line, and the last place to break it
	for _, s := range cell {
		for rest := s.text; rest != ""; {
			grapheme, n := ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
			rest = rest[len(grapheme):]
			for used+n > width && len(line) > 0 {
				if pause == 0 || grapheme == " " || n > 1 {
					pause = len(line)
				}
				lines = append(lines, trimSpaces(line[:pause:pause]))
				line, pause = line[pause:], 0
				used = spansWidth(line)
			}
			if grapheme == " " && len(line) == 0 {
				continue
			}
			line, used = append(line, span{grapheme, s.style}), used+n
			if n > 1 || grapheme == " " || grapheme == "/" {
				pause = len(line)
			}
		}
	}
	if len(line) > 0 {
		lines = append(lines, line)
	}
	return lines
}

func trimSpaces(line []span) []span {
	for len(line) > 0 && line[len(line)-1].text == " " {
		line = line[:len(line)-1]
	}
	return line
}
