package celltest

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// Cursor is a place on the screen, from 0, and the text of its row.
type Cursor struct {
	X, Y   int
	Hidden bool
	Row    string
}

// screen is an emulator, and the modes that a program may forget to undo.
type screen struct {
	*vt.Emulator
	seen                      string // the output so far
	bracketed, noWrap, frozen bool
}

func newScreen(width, height int) *screen {
	s := &screen{Emulator: vt.NewEmulator(width, height)}
	_ = s.InputPipe().(io.Closer).Close() // or its answer to a query would block it
	set := func(mode ansi.Mode, on bool) {
		switch mode {
		case ansi.ModeBracketedPaste:
			s.bracketed = on
		case ansi.ModeAutoWrap:
			s.noWrap = !on
		case ansi.ModeSynchronizedOutput:
			s.frozen = on
		}
	}
	s.SetCallbacks(vt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { set(mode, true) },
		DisableMode: func(mode ansi.Mode) { set(mode, false) },
	})
	return s
}

func (s *screen) catchUp(output string) {
	_, _ = s.WriteString(output[len(s.seen):])
	s.seen = output
}

func (s *screen) rows() []string {
	rows := strings.Split(s.String(), "\n")
	for i := range rows {
		rows[i] = strings.TrimRight(rows[i], " ")
	}
	return rows
}

func (s *screen) visible() string { return strings.TrimRight(strings.Join(s.rows(), "\n"), "\n") }

func (s *screen) all() string {
	var text strings.Builder
	for _, line := range s.Scrollback().Lines() {
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return text.String() + s.visible()
}

func (s *screen) cursor() Cursor {
	at := s.CursorPosition()
	return Cursor{X: at.X, Y: at.Y, Hidden: s.CursorHidden(), Row: s.rows()[at.Y]}
}

// unmatched is for the modes that the emulator does not know.
func (s *screen) unmatched(on, off string) bool {
	return strings.Count(s.seen, on) != strings.Count(s.seen, off)
}

func (s *screen) faults() (found []string) {
	for fault, present := range map[string]bool{
		"bracketed paste on":      s.bracketed,
		"keys reported":           s.unmatched("\x1b[>5u", "\x1b[<u") || s.unmatched("\x1b[>4;2m", "\x1b[>4m"),
		"its title changed":       s.unmatched("\x1b[22;2t", "\x1b[23;2t"),
		"wrapping off":            s.noWrap,
		"its drawing held":        s.frozen,
		"the alternate screen":    s.IsAltScreen(),
		"the cursor hidden":       s.CursorHidden(),
		"the cursor within a row": s.CursorPosition().X != 0,
	} {
		if present {
			found = append(found, fault)
		}
	}
	return found
}
