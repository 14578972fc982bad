package e2e

import (
	"fmt"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/config"
)

const keyShiftTab = "\x1b[Z"

func waitStatus(term *celltest.Terminal, want string) {
	term.Until("the status line "+want, func() bool { return strings.HasSuffix(term.Screen(), "\n  "+want) })
}

func TestStatusLine(t *testing.T) {
	t.Parallel()
	const model = "通义千问模型"
	atEachWidth(t, func(t *testing.T) *celltest.World {
		w := celltest.New(t, llmtest.Sequence(llmtest.Say("Got it.")), celltest.AnyBreaks())
		w.Set("current_model", model)
		w.SetProvider("model_prices", map[string]config.Price{model: {Output: 1e6}})
		w.SetProvider("model_context_windows", map[string]int{model: 1_000_000})
		return w
	}, func(t *testing.T, w *celltest.World, term sizedTerminal) {
		celltest.Contains(t, term.Screen(), "cell ", "/help")
		waitStatus(term.Terminal, "test:"+model+" · full-access")
		converse(term.Terminal, "hello", "Got it.")
		cost := fmt.Sprintf("$%d.000", w.Transcript()[2].Usage.Output)
		want := map[int]string{
			80: "test:" + model + " · full-access · 0% context · " + cost,
			40: model + " · full-access · 0%",
		}[term.width]
		waitStatus(term.Terminal, want)
		term.resizeAndBack()
		waitStatus(term.Terminal, want)
		leaveTerminal(term.Terminal)
		term.WantSane()
		celltest.Lacks(t, term.Text(), "full-access")
		if term.width == 40 {
			return
		}

		resumed := w.Terminal()
		resumed.WaitText("Resumed", "k context · "+cost)
		converse(resumed, "/status", "none running")
		celltest.Contains(t, resumed.Text(), w.Session(), w.Dir, "0% of 1.0M", "out, "+cost)
		converse(resumed, "/clear", "cleared")
		waitStatus(resumed, "test:"+model+" · full-access · "+cost)
		converse(resumed, "/new", "new session")
		waitStatus(resumed, "test:"+model+" · full-access")
	})
}

func TestPlanIsApprovedWithOneKey(t *testing.T) {
	t.Parallel()
	write := llmtest.Call("write", `{"path":"a.txt","content":"done"}`)
	atEachWidth(t, func(t *testing.T) *celltest.World {
		w := celltest.New(t, llmtest.Sequence(
			write, llmtest.Say("第一个计划"), llmtest.Say("第二个计划"), write, llmtest.Say("Finished.")))
		w.Write("notes.txt", "the notes")
		w.Set("sandbox_mode", "edit-only")
		return w
	}, func(t *testing.T, w *celltest.World, term sizedTerminal) {
		offered := func() bool { return strings.Contains(term.Screen(), "starts in edit-only") }
		term.Type("草稿" + keyShiftTab)
		waitStatus(term.Terminal, "test:scripted · plan")
		term.Type(keyShiftTab)
		waitStatus(term.Terminal, "test:scripted · edit-only")
		waitDraft(term.Terminal, "草稿|")

		term.Type(ctrl('U') + "/plan see @notes.txt\r\r\r")
		term.WaitText("第一个计划")
		term.Type("\r") // hard on the plan's heels
		term.Until("the offer", offered)
		celltest.Contains(t, w.LastRequest().System+w.LastRequest().Text(), "Mode: plan", "the notes")
		term.Type("更简单\r\r")
		term.WaitText("第二个计划")
		term.Until("the offer", offered)
		term.resizeAndBack()
		if w.Exists("a.txt") || len(w.Requests()) != 3 {
			t.Fatalf("the work began with no approval:\n%s", term.Text())
		}
		celltest.Contains(t, term.Stdout(), "\a", "plan ready · cell")

		converse(term.Terminal, "", "Finished.")
		w.WantFile("a.txt", "done")
		celltest.Contains(t, w.LastRequest().Text(), "Carry out the plan.", "Mode: edit-only")
		celltest.Lacks(t, term.Text(), "starts in")

		converse(term.Terminal, "/plan", "mode: plan")
		celltest.Lacks(t, w.Read("~/.cell/config.json"), `"plan"`)
		converse(term.Terminal, "/new", "new session")
		waitStatus(term.Terminal, "test:scripted · edit-only")
	})
}

func TestPlanWithNoPrompt(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Say("A plan.")))
	w.Pipe("piped text", "-p", "/plan a cache").WantCode(0).WantStdout("A plan.")
	celltest.Contains(t, w.LastRequest().System+w.LastRequest().Text(), "Mode: plan", "a cache", "piped text")
}

func TestJobsAtThePrompt(t *testing.T) {
	t.Parallel()
	atEachWidth(t, func(t *testing.T) *celltest.World {
		return celltest.New(t, llmtest.Sequence(
			execCall("seq 150; echo 已启动$((6*7)); touch up; sleep 600", true),
			execCall("until [ -e quit ]; do sleep 0.05; done", true),
			execCall("sleep 601", true),
			llmtest.Say("Started."), llmtest.Say("Noted.")))
	}, func(t *testing.T, w *celltest.World, term sizedTerminal) {
		shows := func(part string) {
			term.Until(part, func() bool { return strings.Contains(strings.ReplaceAll(term.Text(), "\n", ""), part) })
		}
		run := func(line, part string) {
			term.Enter(line)
			shows(part)
			term.WaitPrompt()
		}
		run("go", "Started.")
		shows("· 3 jobs")
		w.Write("quit", "")
		shows("· 2 jobs") // with no key pressed

		celltest.Eventually(t, "the output", func() bool {
			return strings.Contains(w.Read(w.SessionFile(w.Session(), "output/job-1.log")), "已启动42")
		})
		run("/jobs log 1", "已启动42")
		celltest.Contains(t, term.Text(), "the earlier output", "\n52\n")
		celltest.Lacks(t, term.Text(), "\n51\n")
		run("/jobs stop job-9", `no job "job-9"`)
		run("/jobs stop job-2", "already ended: exited 0")
		run("/jobs stop 1 3", "usage: /jobs")
		run("/jobs stop job-1", "stopped job-1")
		shows("· 1 job")
		run("and now?", "Noted.")
		waitWrapped(term.Terminal, "notice from exec: job-1 stopped; its output is in …/output/job-1.log")
		celltest.Contains(t, w.LastRequest().Text(), "job-1 stopped", "the user stopped it")

		ask := func(line string) (from int) {
			from = len(term.Stdout())
			term.Enter(line)
			return term.WaitBytes(from, "leaving this session stops job-3")
		}
		for _, line := range []string{"/new", "/fork", "/session rm " + w.Session()} {
			from := ask(line)
			term.resizeAndBack()
			term.Type("\r")
			term.WaitBytes(from, "was not run; still running: job-3")
			term.WaitPrompt()
		}
		shows("· 1 job")
		ask("/new")
		run("y", "new session")
		waitStatus(term.Terminal, "test:scripted · full-access")
	}, "--yes")
}

func TestAlerts(t *testing.T) {
	t.Parallel()
	for _, on := range []bool{true, false} {
		w := celltest.New(t, llmtest.Sequence(execCall("touch made", false), llmtest.Say("Finished.")))
		w.Setenv("TERM_PROGRAM", "WezTerm")
		if !on {
			w.Set("notify", false)
			w.Set("window_title", false)
		}
		term := w.Terminal()
		term.Enter("go")
		waitQuestion(term, "")
		converse(term, "y", "Finished.")
		leaveTerminal(term)
		term.WantSane()
		if !on {
			celltest.Lacks(t, term.Stdout(), "\x1b]", "\a", "\x1b[22;")
			continue
		}
		celltest.Contains(t, term.Stdout(), "\x1b]2;cell: work\x1b\\", "\x1b]2;needs you · cell: work\x1b\\",
			"\x1b]9;cell: work: exec needs your approval\x1b\\")
		if n := strings.Count(term.Stdout(), "\x1b]9;"); n != 1 {
			t.Errorf("want one notification, and none for a short turn; got %d", n)
		}
	}
}

// Each protocol spells a key as its code and its modifiers: 1, plus 1 for Shift, 2 for Alt and 4 for Ctrl.
func TestReportedKeys(t *testing.T) {
	t.Parallel()
	for name, format := range map[string]string{"kitty": "\x1b[%[1]d;%[2]du", "xterm": "\x1b[27;%[2]d;%[1]d~"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			key := func(code rune, modifiers int) string { return fmt.Sprintf(format, code, modifiers) }
			control := func(code rune) string { return key(code, 5) }
			w := celltest.New(t, llmtest.Sequence(llmtest.Say("Got it."), llmtest.Say("Partial").Hang()))
			w.Setenv("EDITOR", "printf EDITING; printf edited >")
			term := w.Terminal()
			converse(term, "a"+key('\r', 2)+"中"+key('\r', 3)+"c"+control('j')+"d", "Got it.")
			wantSent(t, w, "a\n中\nc\nd")
			for _, c := range []struct{ keys, want string }{
				{"abc" + control('b') + control('b') + control('f'), "ab|c"},
				{"abc" + control('a') + control('d') + control('e') + control('h'), "b|"},
				{"one two" + control('w') + control('a') + control('y') + control('k'), "two|"},
				{"one two" + key('b', 3) + control('u') + key('f', 3) + control('t'), "tow|"},
				{"one two" + key(127, 3) + "x" + control('a') + key('d', 3), "| x"},
				{"kept" + control('u') + key('_', 6), "kept|"},
				{"also" + control('u') + key('-', 6), "also|"},
				{"caps" + key('A', 6), "|caps"},
				{"/stat" + control('i'), "/status |"},
				{control('g'), "edited|"},
			} {
				term.Type(c.keys)
				waitDraft(term, c.want)
				term.Type(control('c'))
				term.WaitPrompt()
			}
			before, _, _ := strings.Cut(term.Stdout(), "EDITING")
			if strings.LastIndex(before, "\x1b[<u\x1b[>4m") < strings.LastIndex(before, "\x1b[>5u") {
				t.Error("keys were still reported in the editor")
			}
			term.Type(key('\t', 2))
			term.WaitText("· plan")
			term.Type("go" + control('m'))
			term.WaitText("Partial")
			term.Type(key(27, 1))
			term.WaitText("[cancelled]")
			term.WaitPrompt()
			term.Type(control('d'))
			term.Wait().WantCode(0)
			term.WantSane()
		})
	}
}
