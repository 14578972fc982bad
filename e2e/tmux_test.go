package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/tinyllama"
)

// tmux is a server of the test's own, whose one pane has a shell.
type tmux struct {
	t       *testing.T
	world   *celltest.World
	program string
}

func startTmux(t *testing.T, w *celltest.World) tmux {
	t.Helper()
	m := tmux{t, w, celltest.Need(t, "tmux")}
	m.run("-f", "/dev/null", "new-session", "-d", "-x", "100", "-y", "50", "env", "PS1=shell% ", "/bin/sh")
	t.Cleanup(func() { m.run("kill-server") })
	return m
}

func (m tmux) run(args ...string) string {
	m.t.Helper()
	out, err := m.world.Program(m.program, append([]string{"-u", "-S", filepath.Join(m.world.Root, "tmux")}, args...)...).CombinedOutput()
	if err != nil {
		m.t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

// await waits for text in the pane, and returns all that the pane shows.
func (m tmux) await(text string) (screen string) {
	m.t.Helper()
	defer func() {
		if !strings.Contains(screen, text) {
			m.t.Logf("the pane:\n%s", screen)
		}
	}()
	celltest.Eventually(m.t, text, func() bool {
		screen = m.run("capture-pane", "-p", "-J")
		return strings.Contains(screen, text)
	})
	return screen
}

func (m tmux) answer(question, answer string) {
	m.t.Helper()
	m.await(question)
	m.run("send-keys", "-l", answer+"\r")
}

func TestFirstRunInTmux(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil, celltest.NoConfig())
	w.Write(tinyllama.File, "greetings from the disk\n")
	w.Setenv("CELL", celltest.Binary(t))
	m, server := startTmux(t, w), tinyllama.Start(t, 32768)

	m.answer("shell%", `"$CELL"; echo "left with $?"`)
	m.answer("Service [1]:", "llama.cpp")
	m.answer("URL [", server.URL)
	m.answer("Key (hidden):", "")
	m.answer("Model [1]:", "")
	if strings.Contains(m.await("command"), "How should") {
		m.answer("Commands [1]:", "")
	}
	m.await("  llama-cpp:" + tinyllama.Model)
	m.answer("\n>", "Read hello.txt.")
	celltest.Contains(t, m.await(tinyllama.Done), "read hello.txt · 1 line")
	m.await("% context")
	m.run("send-keys", "C-d")

	m.answer("left with 0", `printf '\033[H\033[2J'; "$CELL"; echo "left again with $?"`)
	celltest.Eventually(t, "a clear pane", func() bool { return !strings.Contains(m.await(""), "left with 0") })
	celltest.Lacks(t, m.await("Resumed"), "Which service")
	m.await("\n>")
	m.run("send-keys", "Up")
	m.await("> Read hello.txt.")
	m.run("send-keys", "C-u", "C-d")
	m.await("left again with 0")
	if sessions := w.Sessions(); len(sessions) != 1 {
		t.Errorf("want one session, resumed, but there are %q", sessions)
	}
	w.Run("-c", "-p", "/export all.html").WantCode(0)
	celltest.Contains(t, w.Read("all.html"), "greetings from the disk")
}
