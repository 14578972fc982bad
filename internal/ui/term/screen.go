package term

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// rows is the live part of the screen. Each row fits the width.
type rows struct {
	text []string
	// caret says that the cursor shows, at row and col. Otherwise it is hidden,
	// and waits at the top, from where the rows can be erased whatever a resize
	// has done to them.
	caret    bool
	row, col int
}

// screen prints finished lines above a few live rows, which it redraws in place.
// Each draw is one write, so nothing flickers.
type screen struct {
	out  io.Writer
	dumb bool
	size func() (width, height int)

	finished []string
	drawn    rows
	width    int  // when it was drawn
	gap      bool // the last finished line was blank
}

// print adds lines, already safe and styled, to go out with the next draw.
func (s *screen) print(lines ...string) {
	if len(lines) > 0 {
		s.finished, s.gap = append(s.finished, lines...), lines[len(lines)-1] == ""
	}
}

// space prints a blank line, unless there just was one.
func (s *screen) space() {
	if !s.gap {
		s.print("")
	}
}

func (s *screen) clear() {
	if !s.dumb {
		_, _ = io.WriteString(s.out, ansi.CursorHomePosition+ansi.EraseEntireScreen)
		s.drawn = rows{}
	}
}

func (s *screen) draw(live rows) {
	width, _ := s.size()
	was := s.drawn
	if len(s.finished) == 0 && width == s.width && slices.Equal(live.text, was.text) &&
		live.caret == was.caret && live.row == was.row && live.col == was.col {
		return
	}
	var b bytes.Buffer
	if s.dumb {
		s.drawDumb(&b, live, width)
	} else {
		s.drawSmart(&b, live, width)
	}
	s.finished, s.drawn, s.width = nil, live, width
	_, _ = s.out.Write(b.Bytes()) // a terminal that is gone shows as the end of input
}

func (s *screen) drawSmart(b *bytes.Buffer, live rows, width int) {
	b.WriteString(ansi.SetModeSynchronizedOutput + ansi.HideCursor)
	up(b, s.rowsAboveCursor(width))
	// Erasing from the top left corner would make tmux save the rows in its
	// scrollback, so the erase starts one column in.
	b.WriteString("\r " + ansi.EraseScreenBelow + "\r" + ansi.EraseEntireLine)
	for _, line := range s.finished {
		b.WriteString(line + "\r\n")
	}
	// The window may have shrunk since its width was read, and a row must stay one row.
	b.WriteString(ansi.ResetModeAutoWrap + strings.Join(live.text, "\r\n") + ansi.SetModeAutoWrap + "\r")
	up(b, len(live.text)-1-live.row)
	if live.col > 0 {
		b.WriteString(ansi.CursorForward(live.col))
	}
	if live.caret || len(live.text) == 0 {
		b.WriteString(ansi.ShowCursor)
	}
	b.WriteString(ansi.ResetModeSynchronizedOutput)
}

// rowsAboveCursor counts them as they are now: a terminal that has become
// narrower has wrapped the long ones.
func (s *screen) rowsAboveCursor(width int) int {
	n := s.drawn.col / width
	for _, row := range s.drawn.text[:s.drawn.row] {
		n += max((ansi.StringWidth(row)+width-1)/width, 1)
	}
	return n
}

func up(b *bytes.Buffer, n int) {
	if n > 0 {
		b.WriteString(ansi.CursorUp(n))
	}
}

// drawDumb has only carriage return and backspace, so just the caret's row is live.
func (s *screen) drawDumb(b *bytes.Buffer, live rows, width int) {
	caretRow := func(r rows) string {
		if !r.caret {
			return ""
		}
		return ansi.Truncate(r.text[r.row], width-1, "")
	}
	was, row := caretRow(s.drawn), caretRow(live)
	if len(s.finished) == 0 && strings.HasPrefix(row, was) && s.drawn.col == ansi.StringWidth(was) {
		b.WriteString(row[len(was):])
	} else {
		b.WriteString("\r" + strings.Repeat(" ", ansi.StringWidth(was)) + "\r")
		for _, line := range s.finished {
			b.WriteString(line + "\r\n")
		}
		b.WriteString(row)
	}
	b.WriteString(strings.Repeat("\b", max(ansi.StringWidth(row)-live.col, 0)))
}
