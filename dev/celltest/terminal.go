package celltest

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/term"

	"cell/dev/celltest/platform"
)

// Terminal is a program on a pseudo-terminal, seen through a screen emulator.
// [Process.Stdout] is every byte that the terminal was sent.
type Terminal struct {
	*Process
	master  *os.File
	found   term.State    // the modes before the program started
	arrived chan struct{} // has a value if there is output since it was last taken
	drained chan struct{}

	mu     sync.Mutex
	screen *screen
}

// Terminal starts cell at 80 by 24, and waits for its prompt.
func (w *World) Terminal(args ...string) *Terminal {
	w.t.Helper()
	t := w.LaunchOnTerminal(w.Command(args...), 80, 24)
	t.WaitPrompt()
	return t
}

// LaunchOnTerminal starts a command with a controlling terminal of its own.
// TERM is xterm-256color unless the command's environment sets it.
func (w *World) LaunchOnTerminal(cmd *exec.Cmd, width, height int) *Terminal {
	w.t.Helper()
	platform.Need(w.t, platform.Terminal)
	master, slave, err := pty.Open()
	check(w.t, err)
	defer slave.Close()
	w.t.Cleanup(func() { _ = master.Close() })

	t := &Terminal{master: master, arrived: make(chan struct{}, 1), drained: make(chan struct{})}
	t.screen = newScreen(width, height)
	t.found = *must(term.GetState(int(master.Fd())))(w.t)
	check(w.t, pty.Setsize(master, winsize(width, height)))

	cmd.Env = append([]string{"TERM=xterm-256color"}, cmd.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	ownSession(cmd)
	t.Process = w.Launch(cmd)
	go t.collect()
	w.t.Cleanup(func() { Lacks(w.t, t.Stdout(), "WARNING: DATA RACE") })
	return t
}

func winsize(width, height int) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}
}

func (t *Terminal) collect() {
	defer close(t.drained)
	chunk := make([]byte, 64<<10)
	for {
		n, err := t.master.Read(chunk)
		if err != nil {
			return
		}
		_, _ = t.stdout.Write(chunk[:n])
		select {
		case t.arrived <- struct{}{}:
		default:
		}
	}
}

// Type sends keys, as the bytes that a terminal would.
func (t *Terminal) Type(keys string) {
	t.t.Helper()
	must(io.WriteString(t.master, keys))(t.t)
}

// Enter types a line and Enter.
func (t *Terminal) Enter(line string) {
	t.t.Helper()
	t.Type(line + "\r")
}

// Paste pastes as xterm does: with returns for newlines, and in brackets if the
// program has asked for them.
func (t *Terminal) Paste(text string) {
	t.t.Helper()
	text = strings.ReplaceAll(text, "\n", "\r")
	if look(t, func(s *screen) bool { return s.bracketed }) {
		text = ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd
	}
	t.Type(text)
}

// Resize changes the window. The emulator cuts long rows, where tmux would reflow them.
func (t *Terminal) Resize(width, height int) {
	t.t.Helper()
	check(t.t, look(t, func(s *screen) error {
		s.Resize(width, height)
		return pty.Setsize(t.master, winsize(width, height))
	}))
}

// look brings the screen up to date. Only looking runs the emulator, so that a
// benchmark need not pay for it.
func look[T any](t *Terminal, at func(*screen) T) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.catchUp(t.Stdout())
	return at(t.screen)
}

// Screen returns the visible rows, without blanks at their ends or below them.
func (t *Terminal) Screen() string { return look(t, (*screen).visible) }

// Text returns the scrollback and then the screen.
func (t *Terminal) Text() string { return look(t, (*screen).all) }

// Cursor returns where the cursor is.
func (t *Terminal) Cursor() Cursor { return look(t, (*screen).cursor) }

// Until waits for a condition on the screen, and shows the screen if it never holds.
func (t *Terminal) Until(what string, condition func() bool) {
	t.t.Helper()
	if !poll(condition, t.drained) {
		text := t.Text()
		t.t.Fatalf("gave up waiting for %s, with the cursor at %+v, on:\n%s", what, t.Cursor(), text[max(len(text)-4000, 0):])
	}
}

// WaitText waits until each part is on the screen or in the scrollback.
func (t *Terminal) WaitText(parts ...string) {
	t.t.Helper()
	for _, part := range parts {
		t.Until(part, func() bool { return strings.Contains(t.Text(), part) })
	}
}

// WaitPrompt waits for the cursor to show in an empty prompt.
func (t *Terminal) WaitPrompt() {
	t.t.Helper()
	t.WaitRow(">", 2)
}

// WaitRow waits for the cursor to show in a row with this text, at this column.
func (t *Terminal) WaitRow(row string, column int) {
	t.t.Helper()
	t.Until("the cursor in the row "+row, func() bool {
		c := t.Cursor()
		return !c.Hidden && c.Row == row && c.X == column
	})
}

// WaitBytes waits for text in the output from an offset on, and returns the
// offset after it. It does not poll, so a benchmark can time it.
func (t *Terminal) WaitBytes(from int, text string) int {
	t.t.Helper()
	for deadline := time.After(patience); ; {
		output := t.Stdout()
		if i := strings.Index(output[from:], text); i >= 0 {
			return from + i + len(text)
		}
		from = max(from, len(output)-len(text))
		select {
		case <-t.arrived:
		case <-deadline:
			t.giveUp(text)
		}
	}
}

// Wait waits for the program to end, and for the last of its output.
func (t *Terminal) Wait() Result {
	t.t.Helper()
	t.Process.Wait()
	select {
	case <-t.drained:
	case <-time.After(patience):
		t.t.Fatal("the program has ended, but a child of it still holds the terminal")
	}
	return t.result()
}

// WantSane fails the test unless a shell could use the terminal as it is now.
func (t *Terminal) WantSane() {
	t.t.Helper()
	if now := *must(term.GetState(int(t.master.Fd())))(t.t); now != t.found {
		t.t.Errorf("the terminal's modes were %+v, and are now %+v", t.found, now)
	}
	for _, fault := range look(t, (*screen).faults) {
		t.t.Error("the terminal was left with " + fault)
	}
}
