package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/chat"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/session"
)

func TestAKillDuringACommand(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Bash)
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, llmtest.Sequence(execCall("sleep 100 & echo $! >pid; wait", false), llmtest.Say("hello")), celltest.Style(style))
		w.Setenv("CELL_JAIL", "none") // in the jail, the pid would be that of another namespace
		p := w.Start("-p", "go", "--yes")
		p.WaitFor("the command", func() bool { return w.Exists("pid") && strings.HasSuffix(w.Read("pid"), "\n") })
		pid, err := strconv.Atoi(strings.TrimSpace(w.Read("pid")))
		if err != nil {
			t.Fatal(err)
		}
		if left, err := os.FindProcess(pid); err == nil {
			defer func() { _ = left.Kill() }()
		}
		p.Kill()

		// The command is still running, and must not hold the session's lock.
		w.Run("-c", "-p", "hi").WantAnswer("hello")
		celltest.Contains(t, w.LastRequest().LastResult(), "interrupted", "outcome is unknown")
		celltest.Contains(t, w.LastRequest().Last().Text, "hi")
	})
}

func TestADamagedTranscriptKeepsEveryGoodMessage(t *testing.T) {
	t.Parallel()
	for lost, damage := range map[string]func(string) string{
		"Answer two.":  func(s string) string { return s[:len(s)-10] },
		"Question two": func(s string) string { return strings.Replace(s, `"Question two"`, "\x00\xff", 1) },
		"Looking.":     func(s string) string { return strings.Replace(s, `"Looking."`, `"Look`, 1) },
		"a-file.txt":   func(s string) string { return strings.Replace(s, `{"role":"tool"`, `"tool"`, 1) },
	} {
		t.Run(lost, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, llmtest.Sequence(
				llmtest.Call("ls", "{}").Saying("Looking."), llmtest.Say("Answer one."), llmtest.Say("Answer two."),
				llmtest.Say("Answer three."), llmtest.Say("Answer four."),
			), celltest.Style(llmtest.Anthropic), celltest.AnyBreaks())
			w.Write("a-file.txt", "")
			w.Run("-p", "Question one").WantCode(0)
			w.Run("-c", "-p", "Question two").WantCode(0)
			path := w.SessionFile(w.Session(), "messages.jsonl")
			w.Write(path, damage(w.Read(path)))

			w.Run("-c", "-p", "Question three").WantCode(0).WantStderr("damaged")
			w.Run("-c", "-p", "Question four").WantAnswer("Answer four.")
			sent := w.LastRequest().Text()
			for _, said := range []string{"Question one", "Looking.", "a-file.txt", "Answer one.", "Question two", "Answer two.", "Question three", "Answer three."} {
				orphan := lost == "Looking." && said == "a-file.txt" // a result is not sent without its call
				if strings.Contains(sent, said) == (said == lost || orphan) {
					t.Errorf("wrong about %q in:\n%s", said, sent)
				}
			}
		})
	}
}

// endlessWork writes, edits, runs and reads for ever, and numbers all that it says.
func endlessWork() llmtest.Script {
	var steps atomic.Int64
	return func(r *llmtest.Request) llmtest.Reply {
		if len(r.Tools) == 0 {
			return llmtest.Say("Goal: keep working.")
		}
		n := steps.Add(1)
		file := fmt.Sprintf("f%d.txt", n)
		return llmtest.Calls(
			llmtest.Call("write", fmt.Sprintf(`{"path":%q,"content":"old\n"}`, file)),
			llmtest.Call("edit", fmt.Sprintf(`{"path":%q,"search":"old","content":"new"}`, file)),
			execCall(fmt.Sprintf("seq %d %d | tee -a %s", n, n+300, file), false),
			llmtest.Call("read", fmt.Sprintf(`{"path":%q,"limit":100}`, file)),
		).Saying(fmt.Sprintf("Step %d.", n)).Thinking("Hm.")
	}
}

// wantSaved checks that the transcript or its archives hold each message of the
// requests: cell had completed those, since it sent them.
func wantSaved(t *testing.T, w *celltest.World, requests []*llmtest.Request) {
	t.Helper()
	paths, _ := filepath.Glob(w.SessionFile(w.Session(), "saved/*.jsonl"))
	saved, full := map[string]bool{}, false
	for _, path := range append(paths, w.SessionFile(w.Session(), "messages.jsonl")) {
		messages, err := session.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range messages {
			// A write is refused if undo has no room for a copy, and its edit fails next.
			full = full || strings.Contains(m.Content, "no space left")
			if m.IsError && !strings.Contains(m.Content, "outcome is unknown") && !full {
				t.Fatalf("the work failed: %s", m.Content)
			}
			saved[m.CallID+m.Content] = true
			for _, c := range m.Calls {
				saved[c.ID] = true
			}
			for line := range strings.SplitSeq(m.Content, "\n") {
				saved[line] = saved[line] || m.Role == chat.User
			}
		}
	}
	for _, r := range requests {
		if len(r.Tools) == 0 {
			continue // a request for a summary
		}
		for _, m := range r.Messages {
			wanted := []string{m.CallID + m.Text}
			if m.Role == llmtest.User { // neighbours may have been merged
				wanted = strings.FieldsFunc(m.Text, func(r rune) bool { return r == '\n' })
			}
			for _, c := range m.Calls {
				wanted = append(wanted, c.ID)
			}
			for _, want := range wanted {
				// These two are made up afresh each time that a transcript is loaded.
				if !saved[want] && !strings.Contains(want, "outcome is unknown") && m.Text != chat.Elided {
					t.Fatalf("this %s message was sent, and is not on disk: %.300q", m.Role, want)
				}
			}
		}
	}
}

// CELL_TEST_KILLS sets the number of kills. Each session takes five.
func TestKillsAtRandomInstants(t *testing.T) {
	t.Parallel()
	const perSession = 5
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("CELL_TEST_KILLS"), "20"))
	if err != nil {
		t.Fatal(err)
	}
	var compacted atomic.Int64
	t.Cleanup(func() {
		if t.Logf("%d sessions were compacted", compacted.Load()); compacted.Load() == 0 {
			t.Error("the work must fill the window")
		}
	})
	for seed := range (kills + perSession - 1) / perSession {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			w := celltest.New(t, llmtest.Always(llmtest.Say("Ready.")),
				celltest.Style(llmtest.Styles()[seed%3]), celltest.Serving(llmtest.Options{Window: 6000}))
			w.SetProvider("model_context_windows", map[string]int{llmtest.Model: 6000})
			w.Run("-p", "Get ready.").WantAnswer("Ready.")

			w.Server.SetScript(endlessWork())
			for kill := range perSession {
				// Counting requests keeps the instants in the work on a slow machine.
				// With none to wait for, they fall in start-up and repair.
				before, requests := len(w.Requests()), random.IntN(8)
				p := w.Start("-c", "--yes", "-p", fmt.Sprintf("Task %d.", kill))
				p.WaitFor("some work", func() bool { return len(w.Requests()) >= before+requests })
				time.Sleep(time.Duration(random.Int64N(int64(40 * time.Millisecond))))
				killed := -1
				if !platform.Has(platform.Signals) {
					killed = 1
				}
				p.Kill().WantCode(killed)
				wantSaved(t, w, w.Requests())
			}

			w.Server.SetScript(llmtest.Always(llmtest.Say("Still here.")))
			w.Run("-c", "-p", "/reload").WantAnswer("Still here.")
			wantSaved(t, w, w.Requests())
			celltest.Contains(t, w.LastRequest().Text(), "Get ready.")
			if w.Exists(w.SessionFile(w.Session(), "saved")) {
				compacted.Add(1)
			}
		})
	}
}
