package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
)

// hundredLines never ends, so that a resize is always within the stream.
func hundredLines() llmtest.Reply {
	var text strings.Builder
	for i := range 100 {
		fmt.Fprintf(&text, "line%03d %s\n", i, strings.Repeat("x", 60))
	}
	return llmtest.Say(text.String()).Paced(3 * time.Millisecond).Hang()
}

func wantEachLineOnce(t *testing.T, text string) {
	t.Helper()
	for i := range 100 {
		if n := strings.Count(text, fmt.Sprintf("line%03d", i)); n != 1 {
			t.Fatalf("line %d shows %d times in:\n%s", i, n, text)
		}
	}
	celltest.Lacks(t, text, "esc cancels")
}

func TestTerminalResizeKeepsEachLineOnce(t *testing.T) {
	t.Parallel()
	term := celltest.New(t, llmtest.Sequence(hundredLines())).Terminal()
	term.Enter("go")
	term.WaitText("line030")
	term.Resize(40, 24)
	term.WaitText("line060")
	term.Resize(100, 30)
	term.WaitText("line099")
	term.Type(ctrl('C'))
	term.WaitPrompt()
	wantEachLineOnce(t, term.Text())
}

func TestTerminalShowsEscapesAsText(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Terminal)
	const escapes = "\x1b]0;title\a\x1b[?1049h\x1b[41;5m\u009b2J"
	quoted := func(s string) []byte { encoded, _ := json.Marshal(s); return encoded }
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Call("ls", `{}`).Thinking("think"+escapes),
		llmtest.Call("read", fmt.Sprintf(`{"path":%s}`, quoted("name"+escapes))),
		llmtest.Call("write", fmt.Sprintf(`{"path":%s,"content":%[1]s}`, quoted("new"+escapes))),
		llmtest.Call("exec", fmt.Sprintf(`{"cmd":%s}`, quoted("cat name* | tee '"+escapes+"'"))),
		llmtest.Say("reply"+escapes+"\n\n```\n"+escapes+"\n```\n\n&#27;[41;5m Finished."),
	))
	w.Write("name"+escapes, "output"+escapes+"\n")
	w.Set("notify", false) // so that any bell is the text's
	term := w.Terminal("--verbose")
	term.Enter("go")
	waitQuestion(term, "")
	converse(term, "y", "Finished.")
	converse(term, "!cat name*; echo $((6*7))x", "42x")
	converse(term, "/diff", "(new)")
	term.Type("@n\tame\t")
	term.Paste(escapes + "pasted")
	term.WaitText("pasted")
	celltest.Lacks(t, term.Stdout(), "\x1b]0;", "\a", "\x1b[?1049h", "\x1b[41;5m", "\u009b")
}

// workingTurn has reasoning, a diff, an approval, a table and code.
func workingTurn(t *testing.T, termType string, width int) *celltest.Terminal {
	const folder = "a-folder-whose-name-is-longer-than-a-narrow-window"
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Call("write", `{"path":"a.go","content":"package a\n"}`).Thinking("First the file, and then a folder to put it in."),
		execCall("mkdir "+folder, false),
		llmtest.Say("# Result\n\n| file | state |\n|---|---|\n| a.go | **new** |\n\n```go\nfunc f() {}\n```\n\nFinished."),
	))
	w.Setenv("TERM", termType)
	term := w.LaunchOnTerminal(w.Command(), width, 24)
	term.WaitPrompt()
	term.Type("gx")
	waitDraft(term, "gx|")
	term.Enter(keyBackspace + "o")
	waitQuestion(term, "")
	celltest.Contains(t, strings.ReplaceAll(term.Text(), "\n", ""), folder)
	converse(term, "y", "Finished.")
	leaveTerminal(term)
	term.WantSane()
	for _, part := range []string{"> go\n", "First the file", "Result", "func f() {}", "Finished."} {
		if strings.Count(term.Text(), part) != 1 {
			t.Errorf("want %q once in:\n%s", part, term.Text())
		}
	}
	celltest.Lacks(t, term.Text(), "esc cancels")
	return term
}

func TestTerminalAt40Columns(t *testing.T) {
	t.Parallel()
	celltest.Lacks(t, workingTurn(t, "xterm-256color", 40).Text(), "**", "# ", "|---")
}

func TestDumbTerminalGetsNoEscapes(t *testing.T) {
	t.Parallel()
	celltest.Lacks(t, workingTurn(t, "dumb", 80).Stdout(), "\x1b")
}
