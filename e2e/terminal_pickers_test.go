package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// waitSelected waits for a list's pointer to be at a row that starts with label.
func waitSelected(term *celltest.Terminal, label string) {
	term.Until("the pointer at "+label, func() bool {
		rows := strings.Split(term.Screen(), "\n")
		below := rows[min(term.Cursor().Y+1, len(rows)):]
		return strings.Contains("\n"+strings.Join(below, "\n"), "\n› "+label)
	})
}

// choose types a filter or an arrow that must select label, which must then outlast a resize.
func (term sizedTerminal) choose(keys, label string) {
	term.Type(keys)
	term.Until("the filter", func() bool { return keys == keyDown || strings.HasSuffix(term.Cursor().Row, keys) })
	waitSelected(term.Terminal, label)
	term.resizeAndBack()
	waitSelected(term.Terminal, label)
}

// waitWrapped waits for text that the window's edge may have broken anywhere.
func waitWrapped(term *celltest.Terminal, text string) {
	squeeze := strings.NewReplacer("\n", "", " ", "").Replace
	term.Until(text, func() bool { return strings.Contains(squeeze(term.Text()), squeeze(text)) })
}

func talkative(t *testing.T) *celltest.World {
	return celltest.New(t, llmtest.Always(llmtest.Say("Finished.")))
}

func TestApprovalList(t *testing.T) {
	t.Parallel()
	atEachWidth(t, talkative, func(t *testing.T, w *celltest.World, sized sizedTerminal) {
		term := sized.Terminal
		ask := func(command string) {
			w.Script(execCall(command, false), llmtest.Say("Finished."))
			term.Enter("go")
			waitSelected(term, "n: Reject")
		}
		ask("touch 文件")
		sized.choose("y", "y: Allow once")
		term.Type("\x7f不要")
		waitSelected(term, "n: Reject")
		term.WaitText("tells the model why")
		term.Enter("")
		term.WaitText("› Reject: 不要", "Finished.")
		term.WaitPrompt()
		celltest.Contains(t, w.LastRequest().LastResult(), "不要")

		ask("touch 文件")
		term.WaitText("↑↓ move")
		term.Type(keyUp)
		waitSelected(term, "a: Always allow `touch` here")
		term.Type(keyUp + "\r")
		term.WaitText("› Allow once")
		term.WaitPrompt()
		w.WantFile("文件", "")
		celltest.Lacks(t, term.Text(), "n: Reject")
	})
}

func TestSettingPickers(t *testing.T) {
	t.Parallel()
	world := func(t *testing.T) *celltest.World {
		return celltest.New(t, nil, celltest.Serving(llmtest.Options{Models: []string{"small", "模型-large"}}))
	}
	atEachWidth(t, world, func(t *testing.T, w *celltest.World, sized sizedTerminal) {
		term := sized.Terminal
		for _, c := range []struct{ command, start, keys, then, prints string }{
			{"/think", "auto", "hi", "high", "think: high"},
			{"/think", "high", keyDown, "max", "think: max"},
			{"/sandbox", "full-access", "read", "read-only", "sandbox: read-only"},
			{"/model", "scripted", "模", "模型-large", "model: 模型-large"},
		} {
			term.Enter(c.command)
			waitSelected(term, c.start)
			sized.choose(c.keys, c.then)
			term.Enter("")
			term.WaitText(c.prints)
			term.WaitPrompt()
		}
		celltest.Contains(t, w.Read("~/.cell/config.json"), "模型-large", "read-only")

		// Enter takes nothing from an empty list, and Esc spares the turn behind it.
		busyStates()[0].enter(w, term)
		term.Enter("/think")
		waitSelected(term, "max")
		term.Enter("zzz")
		term.WaitText("no match")
		term.Type(keyEsc)
		term.Until("the picker to close", func() bool { return strings.Count(term.Text(), "think: max") == 2 })
		celltest.Lacks(t, term.Text(), "[cancelled]", "type to filter")
	})
}

func TestResumePicker(t *testing.T) {
	t.Parallel()
	atEachWidth(t, talkative, func(t *testing.T, w *celltest.World, sized sizedTerminal) {
		term := sized.Terminal
		term.Enter("/resume")
		term.WaitText("there is no other session")
		w.Git("init", "-b", "topic")
		converse(term, "about pears", "Finished.")
		first := w.Session()
		converse(term, "/rename 修复解析器", "title: 修复解析器")
		converse(term, "/new", "new session")
		w.Run("-p", "about plums").WantCode(0)

		term.Enter("/resume")
		waitSelected(term, "about plums")
		celltest.Contains(t, term.Screen(), "修复解析器   just now · topic")
		sized.choose("解析", "修复解析器")
		term.Enter("")
		waitWrapped(term, "now in "+first)
		term.WaitPrompt()
	})
}

func TestRewind(t *testing.T) {
	t.Parallel()
	world := func(t *testing.T) *celltest.World { return celltest.New(t, nil, celltest.AnyBreaks()) }
	atEachWidth(t, world, func(t *testing.T, w *celltest.World, sized sizedTerminal) {
		term := sized.Terminal
		for i, words := range []string{"one", "第二步", "three"} {
			done := fmt.Sprintf("Wrote %d.", i)
			w.Script(llmtest.Call("write", fmt.Sprintf(`{"path":"f%d","content":"new"}`, i)), llmtest.Say(done))
			converse(term, words, done)
		}
		rewindTo := func(filter string) {
			term.Type(keyEsc + keyEsc)
			waitSelected(term, "three")
			sized.choose(filter, filter)
			term.Enter("")
		}
		rewindTo("第二")
		waitWrapped(term, "rewound 2 turns; /redo 2")
		term.WaitRow("> 第二步", 8)
		if !w.Exists("f0") || w.Exists("f1") || w.Exists("f2") {
			t.Fatalf("want only the first turn's file:\n%s", term.Text())
		}
		term.Type(ctrl('U'))
		converse(term, "/redo 2", "redid")
		w.WantFile("f2", "new")

		w.Write("f1", "by hand")
		rewindTo("one")
		waitWrapped(term, "rewound only 1 of the 3 turns, to before “three”; /redo reverses that")
		waitWrapped(term, "could not take back “第二步”: ")
		waitWrapped(term, "/rewind skip leaves those as they are, and /rewind force puts")
		term.WaitPrompt()
		w.WantFile("f1", "by hand")

		getPast := func(way, words string) {
			term.Enter("/rewind " + way)
			waitSelected(term, words)
			term.Enter("")
			waitDraft(term, words+"|")
			term.Type(ctrl('U'))
		}
		getPast("skip", "第二步")
		waitWrapped(term, "rewound 1 turn, except for what is marked as left")
		w.WantFile("f1", "by hand")
		w.Write("f0", "by hand")
		getPast("force", "one")
		waitWrapped(term, "what it took out is kept in")
		if w.Exists("f0") {
			t.Errorf("force left the file:\n%s", term.Text())
		}

		// Esc Esc that cancels a turn opens nothing.
		busyStates()[0].enter(w, term)
		term.Type(keyEsc + keyEsc)
		term.WaitText("[cancelled]")
		term.Type("x")
		waitDraft(term, "x|")
		if strings.Count(term.Text(), "> /rewind") != 4 {
			t.Errorf("cancelling opened the picker:\n%s", term.Text())
		}
	}, "--yes")
}

func TestListsOnADumbTerminal(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(execCall("touch made", false), llmtest.Say("Finished.")))
	w.Setenv("TERM", "dumb")
	term := w.Terminal()
	term.Enter("/think")
	term.WaitText("thorough", "Think [auto]:")
	term.Type("hi")
	term.WaitText("Think [high]: hi")
	converse(term, "", "think: high")
	term.Enter("go")
	waitQuestion(term, "/a")
	term.WaitText("y: Allow once", "a: Always allow `touch` here", "or type a reason")
	converse(term, "y", "Finished.")
	w.WantFile("made", "")
	celltest.Lacks(t, term.Stdout(), "\x1b")
}

// BenchmarkTerminalResume times /resume among 5,000 sessions: opening it, and a key that filters it.
func BenchmarkTerminalResume(b *testing.B) {
	w := celltest.New(b, llmtest.Always(llmtest.Say("Finished.")))
	words := "FIRST: " + strings.Repeat("look into why the build fails on the other machine ", 4)
	w.Run("-p", words).WantCode(0)
	id := w.Session()
	path := w.SessionFile(id, "messages.jsonl")
	transcript := w.Read(path)
	for i := range 5000 {
		folder := filepath.Join(filepath.Dir(path), "..", fmt.Sprintf("%s%04d", id[:len(id)-4], i))
		copied := strings.Replace(transcript, "FIRST", fmt.Sprint("task ", i), 1)
		w.Write(filepath.Join(folder, "messages.jsonl"), copied)
	}
	term := w.Terminal("--new")
	timed := func(keys, until string) time.Duration {
		from, start := len(term.Stdout()), time.Now()
		term.Type(keys)
		term.WaitBytes(from, until)
		return time.Since(start)
	}
	var opening, key time.Duration
	for b.Loop() {
		opening += timed("/resume\r", "type to filter")
		key += timed("e", "Resume:\x1b[m e") // which every session matches
		term.Type(ctrl('C'))
		term.WaitPrompt()
	}
	reportMilliseconds(b, opening, "open-ms")
	reportMilliseconds(b, key, "key-ms")
}
