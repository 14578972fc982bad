package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/ui/command"
)

func leaveTerminal(term *celltest.Terminal) {
	term.Type(ctrl('D'))
	term.Wait().WantCode(0)
}

func TestTerminalRunsEveryCommand(t *testing.T) {
	t.Parallel()
	for _, c := range command.All() {
		t.Run(c.Name[1:], func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, echoer, celltest.AnyBreaks())
			term := w.Terminal()
			converse(term, "hello", "re:hello")
			term.Enter(c.Name)
			if c.Name == "/exit" || c.Name == "/quit" {
				term.Wait().WantCode(0)
				return
			}
			switch c.Name {
			case "/model", "/think", "/sandbox", "/rewind":
				term.WaitText("type to filter")
				term.Type(keyEsc)
			}
			term.Until("its output", func() bool {
				_, after, _ := strings.Cut(term.Text(), "> "+c.Name+"\n")
				after, _, _ = strings.Cut("\n"+after, "\n>\n")
				return strings.Trim(after, "> \n") != "" && term.Cursor().Row == ">"
			})
			celltest.Lacks(t, term.Text(), "unknown command")
			if c.Name == "/plan" { // or the echo would be of the note about the new mode
				converse(term, "/plan", "mode: full-access")
			}
			converse(term, "again", "re:again")
		})
	}
}

func TestTerminalAttachesFilesAndCommands(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Say("Got it.")))
	w.Write("a.txt", "the file's text\n")
	w.Write("~/.ssh/id_rsa", "dummy secret")
	term := w.Terminal()
	converse(term, "!echo $((6*7))x", "42x")
	converse(term, "see @a.txt", "Got it.")
	celltest.Contains(t, w.LastRequest().Text(), "42x", "see @a.txt", "the file's text")

	term.Enter("see @~/.ssh/id_rsa")
	term.WaitText("protected")
	waitDraft(term, "see @~/.ssh/id_rsa|")
}

func TestTerminalResumes(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, echoer)
	term := w.Terminal()
	for i := range 4 {
		converse(term, fmt.Sprint("ask", i), fmt.Sprint("re:ask", i))
	}
	converse(term, "/provide update test key:"+dummyKey, "> /provide")
	term.Type(keyUp)
	term.Until("the command", func() bool { return strings.HasPrefix(term.Cursor().Row, "> /provide") })
	celltest.Lacks(t, term.Text(), dummyKey)
	term.Type(ctrl('C'))
	leaveTerminal(term)

	term = w.Terminal()
	celltest.Contains(t, strings.ReplaceAll(term.Text(), "\n", ""), filepath.Base(w.Dir), "Resumed", "/help", "test:scripted · ")
	celltest.Contains(t, term.Text(), "re:ask1", "> ask2", "re:ask2", "> ask3", "re:ask3")
	celltest.Lacks(t, term.Text(), "ask0", "> ask1")
	term.Type(keyUp)
	waitDraft(term, "ask3|")
	term.Type(alt("<"))
	waitDraft(term, "ask0|")
	celltest.Lacks(t, term.Stdout(), dummyKey)
}

func TestSecondTerminalGetsItsOwnSession(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, echoer)
	first := w.Terminal()
	converse(first, "one", "re:one")
	converse(w.Terminal(), "two", "re:two")
	celltest.Lacks(t, w.LastRequest().Text(), "re:one")
	converse(first, "three", "re:three")
	celltest.Lacks(t, w.LastRequest().Text(), "re:two")
	if ids := w.Sessions(); len(ids) != 2 {
		t.Errorf("want two sessions, got %q", ids)
	}
}

func TestTerminalIsRestoredAfterLeaving(t *testing.T) {
	t.Parallel()
	for name, keys := range map[string]string{"Ctrl+D": ctrl('D'), "Ctrl+C": ctrl('C'), "exit": "/exit\r"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, echoer)
			term := w.Terminal()
			converse(term, "hello", "re:hello")
			term.Type(keys)
			term.Wait().WantCode(0)
			term.WantSane()
			celltest.Contains(t, w.Read(w.SessionFile(w.Session(), "messages.jsonl")), "re:hello")
		})
	}
}

func TestTerminalIsRestoredAfterASignal(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		t.Run(signal.String()+" at the prompt", func(t *testing.T) {
			t.Parallel()
			term := celltest.New(t, nil).Terminal()
			term.Type("draft")
			waitDraft(term, "draft|")
			term.Signal(signal)
			term.Wait()
			term.WantSane()
		})
		for _, state := range busyStates() {
			t.Run(signal.String()+" in "+state.name, func(t *testing.T) {
				t.Parallel()
				w := celltest.New(t, nil)
				term := w.Terminal("--yes")
				state.enter(w, term)
				term.Signal(signal)
				term.Wait()
				term.WantSane()
				celltest.Contains(t, w.Read(w.SessionFile(w.Session(), "interrupt.json")), "cancelled")
				celltest.Lacks(t, term.Text(), "esc cancels")
			})
		}
	}
}
