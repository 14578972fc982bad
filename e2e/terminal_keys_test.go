package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// Keys, as xterm sends them.
const (
	keyEsc       = "\x1b"
	keyUp        = "\x1b[A"
	keyDown      = "\x1b[B"
	keyRight     = "\x1b[C"
	keyLeft      = "\x1b[D"
	keyDelete    = "\x1b[3~"
	keyBackspace = "\x7f"
)

func ctrl(letter byte) string { return string(letter & 0x1f) }
func alt(key string) string   { return keyEsc + key }

// echoer answers "re:" and the first words of the last message.
func echoer(r *llmtest.Request) llmtest.Reply {
	return llmtest.Say(fmt.Sprintf("re:%.30s", r.Last().Text))
}

// converse sends a line, and waits for the text and then for the prompt.
func converse(term *celltest.Terminal, line, text string) {
	term.Enter(line)
	term.WaitText(text)
	term.WaitPrompt()
}

// waitDraft waits for a draft of one row, in which | marks the caret.
func waitDraft(term *celltest.Terminal, draft string) {
	before, after, _ := strings.Cut("> "+draft, "|")
	term.WaitRow(strings.TrimRight(before+after, " "), ansi.StringWidth(before))
}

// aboveStatus is the screen without its last row, the status line.
func aboveStatus(term *celltest.Terminal) string {
	screen := term.Screen()
	return screen[:max(strings.LastIndexByte(screen, '\n'), 0)]
}

func wantSent(t *testing.T, w *celltest.World, want string) {
	t.Helper()
	if got := w.LastRequest().Last().Text; got != want {
		t.Errorf("the model was sent %d bytes, %.200q; want %d, %.200q", len(got), got, len(want), want)
	}
}

func TestTerminalKeys(t *testing.T) {
	t.Parallel()
	const family = "👨‍👩‍👧"
	for _, c := range []struct{ name, keys, want string }{
		{"Left", "abc" + keyLeft, "ab|c"},
		{"Right", "abc" + keyLeft + keyLeft + keyRight, "ab|c"},
		{"Ctrl+B", "a中文" + ctrl('B'), "a中|文"},
		{"Ctrl+F", "中文" + ctrl('A') + ctrl('F'), "中|文"},
		{"Ctrl+Left", "one two\x1b[1;5D", "one |two"},
		{"Ctrl+Right", "one two" + ctrl('A') + "\x1b[1;5C", "one| two"},
		{"Alt+B", "one two" + alt("b"), "one |two"},
		{"Alt+F", "one two" + ctrl('A') + alt("f"), "one| two"},
		{"Home", "abc\x1b[H", "|abc"},
		{"End", "abc" + ctrl('A') + "x\x1b[F", "xabc|"},
		{"Home in tmux", "abc\x1b[1~", "|abc"},
		{"End in tmux", "abc" + ctrl('A') + "x\x1b[4~", "xabc|"},
		{"Ctrl+A", "abc" + ctrl('A'), "|abc"},
		{"Ctrl+E", "abc" + ctrl('A') + "x" + ctrl('E'), "xabc|"},
		{"Backspace", "a" + family + keyBackspace + "b", "ab|"},
		{"Backspace as Ctrl+H", "ae\u0301" + ctrl('H') + "b", "ab|"},
		{"Delete", "a中c" + keyLeft + keyLeft + keyDelete, "a|c"},
		{"Ctrl+D", "abc" + ctrl('A') + ctrl('D'), "|bc"},
		{"Ctrl+D at the end", "abc" + ctrl('D') + "d", "abcd|"},
		{"Ctrl+W", "one two" + ctrl('W') + "x", "one x|"},
		{"Alt+Backspace", "one two" + alt(keyBackspace) + "x", "one x|"},
		{"Alt+D", "one two" + ctrl('A') + alt("d"), "| two"},
		{"Ctrl+U", "abc" + keyLeft + ctrl('U'), "|c"},
		{"Ctrl+K", "abc" + keyLeft + ctrl('K') + "x", "abx|"},
		{"Ctrl+Y", "one two" + ctrl('W') + ctrl('A') + ctrl('Y'), "two|one"},
		{"Ctrl+T", "ab中" + keyLeft + ctrl('T'), "a中b|"},
		{"Ctrl+C", "abc" + ctrl('C') + "x", "x|"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			term := celltest.New(t, nil).Terminal()
			term.Type(c.keys)
			waitDraft(term, c.want)
		})
	}
}

func TestTerminalHistoryKeys(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, keys, want string }{
		{"Up", keyUp, "third|"},
		{"Down", keyUp + keyUp + keyUp + keyDown + "!", "second!|"},
		{"Down to the draft", "draft" + keyUp + keyDown + "!", "draft!|"},
		{"Ctrl+P", ctrl('P') + ctrl('P'), "second|"},
		{"Ctrl+N", ctrl('P') + ctrl('P') + ctrl('N') + "!", "third!|"},
		{"Alt+<", alt("<"), "first|"},
		{"Alt+>", "draft" + alt("<") + alt(">") + "!", "draft!|"}, // the end of history, as in readline
		{"Ctrl+R", ctrl('R') + "sec" + ctrl('E') + "!", "second!|"},
		{"Ctrl+R twice", ctrl('R') + "ir" + ctrl('R') + ctrl('E') + "!", "first!|"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			term := celltest.New(t, echoer).Terminal()
			for _, line := range []string{"first", "second", "third"} {
				converse(term, line, "re:"+line)
			}
			term.Type(c.keys)
			waitDraft(term, c.want)
		})
	}
}

func TestTerminalCtrlLClears(t *testing.T) {
	t.Parallel()
	term := celltest.New(t, nil).Terminal()
	term.Type("abc" + ctrl('L'))
	term.Until("only the draft", func() bool { return aboveStatus(term) == "> abc" })
}

func TestTerminalNewlineKeys(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Say("Got it.")))
	converse(w.Terminal(), "a"+alt("\r")+"b"+ctrl('J')+"c", "Got it.")
	wantSent(t, w, "a\nb\nc")
}

func TestTerminalPasteIsOneDraft(t *testing.T) {
	t.Parallel()
	for name, paste := range map[string]string{
		"small": "a\n\tb\nc",
		"1 MB":  strings.Repeat("a\n\tb 中文 and more\n", 50_000) + "c",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, llmtest.Sequence(llmtest.Say("Got it.")))
			setWindow(w, 2_000_000)
			term := w.Terminal()
			term.Paste(paste)
			term.Type("-end")
			term.WaitText("-end")
			if n := len(w.Requests()); n > 0 {
				t.Fatalf("the paste sent %d requests", n)
			}
			converse(term, "", "Got it.")
			wantSent(t, w, paste+"-end")
		})
	}
}

func TestTerminalWideCharacterAtTheEdge(t *testing.T) {
	t.Parallel()
	for _, n := range []int{76, 77, 78, 79} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			term := celltest.New(t, nil).Terminal()
			term.Type(strings.Repeat("a", n-1) + "z")
			term.Until("the letters", func() bool {
				return strings.HasSuffix(strings.TrimSpace(aboveStatus(term)), "z") && !term.Cursor().Hidden
			})
			screen, cursor := term.Screen(), term.Cursor()
			if n == 79 && (!strings.HasSuffix(cursor.Row, "z") || cursor.X != len(cursor.Row)) {
				t.Errorf("the cursor is at %+v", cursor)
			}

			term.Type("中")
			term.WaitText("中")
			if joined := strings.NewReplacer("\n", "", " ", "").Replace(aboveStatus(term)); !strings.HasSuffix(joined, ">"+strings.Repeat("a", n-1)+"z中") {
				t.Errorf("the screen is:\n%s", term.Screen())
			}
			term.Type(keyBackspace)
			term.Until("the screen as it was", func() bool { return term.Screen() == screen && term.Cursor() == cursor })
		})
	}
}

func TestTerminalCompletion(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Write("src/main.go", "")
	w.Write("my notes.txt", "")
	term := w.Terminal()
	for keys, want := range map[string]string{
		"/hel\t":         "/help |",
		"/think hi\t":    "/think high |",
		"/sandbox re\t":  "/sandbox read-only |",
		"see @src/ma\t":  "see @src/main.go |",
		"@my\t":          `@"my notes.txt" |`,
		"/ses\t":         "/session|",
		"@nothing\there": "@nothinghere|",
	} {
		term.Type(keys)
		waitDraft(term, want)
		term.Type(ctrl('C'))
		term.WaitPrompt()
	}
	term.Type("/sk\t")
	term.WaitText("/skills")
	term.Type(ctrl('C'))
	term.Until("the list to go", func() bool { return !strings.Contains(term.Text(), "/skills") })
}

func TestTerminalCtrlGOpensTheEditor(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Say("Got it.")))
	w.Setenv("EDITOR", "sh "+w.Write("~/editor", `printf 'add: '; read more; [ -n "$more" ] && echo " $more" >>"$1"`))
	term := w.Terminal()
	term.Type("draft" + ctrl('G'))
	term.WaitRow("add:", 5)
	term.Enter("")
	term.WaitText("the editor failed")
	waitDraft(term, "draft|")

	term.Type(ctrl('G'))
	term.WaitRow("add:", 5)
	term.Enter("edited")
	waitDraft(term, "draft edited|")
	converse(term, "", "Got it.")
	wantSent(t, w, "draft edited")
}

// An editor in a window of its own leaves the terminal cooked, where Ctrl+C is a signal.
func TestTerminalSignalEndsTheEditor(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Setenv("EDITOR", "sh "+w.Write("~/editor", `trap 'touch told; exit 1' TERM; stty raw -echo; printf 'waiting '; while :; do sleep 0.05; done`))
	term := w.Terminal()
	term.Type(ctrl('G'))
	term.WaitRow("waiting", 8)
	term.Signal(syscall.SIGTERM)
	term.Wait()
	term.WantSane()
	w.WantFile("told", "")
}

func TestTerminalCtrlCStopsOnlyTheEditor(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Setenv("EDITOR", "sh "+w.Write("~/editor", `printf 'waiting '; read line`))
	term := w.Terminal()
	term.Type("draft" + ctrl('G'))
	term.WaitRow("waiting", 8)
	term.Type(ctrl('C'))
	term.WaitText("the editor failed")
	term.Type("!")
	waitDraft(term, "draft!|")
}
