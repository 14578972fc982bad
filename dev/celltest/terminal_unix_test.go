//go:build unix

package celltest

import "testing"

func TestTerminal(t *testing.T) {
	t.Parallel()
	w := New(t, nil)
	const script = `seq 5; printf '> '; read line </dev/tty; stty size; printf '\033[?25l\033[?2004h'`
	term := w.LaunchOnTerminal(w.Program("sh", "-c", script), 20, 4)
	term.WaitPrompt()
	if screen, text := term.Screen(), term.Text(); screen != "3\n4\n5\n>" || text != "1\n2\n"+screen {
		t.Errorf("the screen is %q, and with the scrollback %q", screen, text)
	}
	term.Resize(30, 6)
	term.Enter("")
	term.Wait().WantCode(0).WantStdout("6 30")
	if faults := look(term, (*screen).faults); len(faults) != 2 {
		t.Errorf("want a hidden cursor and bracketed paste, got %q", faults)
	}
}
