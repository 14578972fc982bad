package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// pane is cell in a tmux server of its own. Unlike the emulator, tmux reflows.
type pane struct {
	t       *testing.T
	w       *celltest.World
	program string
}

func inTmux(t *testing.T, replies ...llmtest.Reply) pane {
	p := pane{t, celltest.New(t, llmtest.Sequence(replies...)), celltest.Need(t, "tmux")}
	// The shell keeps the pane open after cell has ended.
	p.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", `"$0"; echo "ended with $?"; read line`, celltest.Binary(t))
	t.Cleanup(func() { p.tmux("kill-server") })
	p.wait("\n>")
	return p
}

func (p pane) tmux(args ...string) string {
	args = append([]string{"-S", filepath.Join(p.w.Root, "tmux"), "-f", "/dev/null"}, args...)
	return p.w.Launch(p.w.Program(p.program, args...)).Wait().WantCode(0).Stdout
}

// text is the scrollback and the screen, as they would be copied.
func (p pane) text() string { return p.tmux("capture-pane", "-p", "-J", "-S", "-") }

func (p pane) wait(part string) {
	p.t.Helper()
	celltest.Eventually(p.t, part, func() bool { return strings.Contains(p.text(), part) })
}

func (p pane) waitWrapped(part string) {
	p.t.Helper()
	celltest.Eventually(p.t, part, func() bool { return strings.Contains(strings.ReplaceAll(p.text(), "\n", ""), part) })
}

// resize waits for the program's terminal too, which tmux may resize later than the pane.
func (p pane) resize(width, height string) {
	p.tmux("resize-window", "-x", width, "-y", height)
	tty := strings.TrimSpace(p.tmux("display-message", "-p", "#{pane_tty}"))
	celltest.Eventually(p.t, "the new size", func() bool {
		return p.w.Launch(p.w.Program("sh", "-c", `stty size <"$0"`, tty)).Wait().Stdout == height+" "+width+"\n"
	})
}

func (p pane) leave() string {
	p.tmux("send-keys", "/exit", "Enter")
	p.wait("ended with 0")
	return p.text()
}

func TestTmuxResizeKeepsEachLineOnce(t *testing.T) {
	t.Parallel()
	p := inTmux(t, hundredLines())
	p.tmux("send-keys", "go", "Enter")
	p.wait("line030")
	p.resize("40", "20")
	p.wait("line060")
	p.resize("100", "30")
	p.wait("line099")
	p.tmux("send-keys", "Escape")
	p.wait("[cancelled]")
	text := p.leave()
	wantEachLineOnce(t, text)
	celltest.Contains(t, text, "line050 "+strings.Repeat("x", 60))
}

func TestTmuxResizeKeepsADraftOnce(t *testing.T) {
	t.Parallel()
	p := inTmux(t, llmtest.Say("Got it."))
	p.tmux("send-keys", "!seq 100 140", "Enter")
	p.wait("\n140")
	draft := "start " + strings.Repeat("word ", 30)
	p.tmux("send-keys", draft+"end")
	p.waitWrapped("end")
	for _, width := range []string{"40", "100", "33"} {
		p.resize(width, "24")
		draft += "end" + width + "."
		p.tmux("send-keys", width+".end")
		p.waitWrapped(width + ".end")
	}
	p.tmux("send-keys", "Enter")
	p.wait("Got it.")
	text := p.leave()
	if celltest.Contains(t, text, "\n140", "> "+draft+"end"); strings.Count(text, "start") != 1 {
		t.Errorf("want the draft once in:\n%s", text)
	}
}
