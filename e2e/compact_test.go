package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/tinyllama"
	"cell/internal/model/llm/llmtest"
)

func isSummary(r *llmtest.Request) bool { return strings.HasPrefix(r.System, "You summarise") }

func summaries(w *celltest.World) (found []*llmtest.Request) {
	for _, r := range w.Requests() {
		if isSummary(r) {
			found = append(found, r)
		}
	}
	return found
}

func archives(w *celltest.World) []string {
	found, _ := filepath.Glob(w.SessionFile(w.Session(), "saved/msg-*.jsonl"))
	return found
}

func setWindow(w *celltest.World, tokens int) {
	w.SetProvider("model_context_windows", map[string]int{llmtest.Model: tokens})
}

// writeSteps makes the files step1 to stepN, each of about that many bytes.
func writeSteps(w *celltest.World, n, bytes int) {
	for i := 1; i <= n; i++ {
		w.Write(fmt.Sprint("step", i), strings.Repeat(strings.Repeat("text ", 19)+"\n", bytes/96)+fmt.Sprintf("finished step %d.\n", i))
	}
}

// stepper is a model with no memory but its request: it reads the step after the
// last that it sees finished, so it gets on only if compaction keeps its place.
func stepper(steps int) llmtest.Script {
	finished := regexp.MustCompile(`finished step (\d+)\.`)
	return func(r *llmtest.Request) llmtest.Reply {
		done := 0
		for _, match := range finished.FindAllStringSubmatch(r.Text(), -1) {
			n, _ := strconv.Atoi(match[1])
			done = max(done, n)
		}
		switch {
		case isSummary(r):
			return llmtest.Say(fmt.Sprintf("Done: finished step %d. Next: step %d.", done, done+1))
		case done == steps:
			return llmtest.Say("all done")
		}
		return llmtest.Call("read", fmt.Sprintf(`{"path":"step%d"}`, done+1)).Thinking(fmt.Sprint("Pondering ", done+1))
	}
}

func TestCompactionKeepsTheAgentsPlace(t *testing.T) {
	t.Parallel()
	const task = "Do the five steps. Never touch go.mod."
	w := celltest.New(t, stepper(5))
	writeSteps(w, 5, 6000)
	setWindow(w, 10000)
	w.Run("-p", task, "--max-rounds", "3").WantCode(4)
	before := w.Read(w.SessionFile(w.Session(), "messages.jsonl"))

	w.Run("-c", "-p", "/compact").WantCode(0).WantStdout("compacted")
	w.WantFile(archives(w)[0], before)
	summary := summaries(w)[0]
	celltest.Contains(t, summary.Text(), task, "finished step 1.")
	celltest.Lacks(t, summary.Text(), "Pondering")
	if len(summary.Tools) > 0 {
		t.Error("the summariser has tools")
	}

	w.Run("-c", "-p", "/reload", "--max-rounds", "1").WantCode(4)
	next := w.LastRequest()
	if len(next.Messages) != 3 || next.Messages[0].Text != task || next.Messages[1].Role != llmtest.Assistant {
		t.Fatalf("after compaction the request is:\n%s", next.Text())
	}
	celltest.Contains(t, next.Text(), "Done: finished step 3. Next: step 4.", "Mode: full-access", "Carry on")
	w.Run("-c", "-p", "/reload").WantAnswer("all done")
}

func TestATaskOfTwentyWindowsFinishes(t *testing.T) {
	t.Parallel()
	const window, steps = 8000, 130
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		for _, auto := range []bool{true, false} {
			w := celltest.New(t, stepper(steps), celltest.Style(style), celltest.Serving(llmtest.Options{Window: window}))
			writeSteps(w, steps, 20*4*window/steps+100)
			setWindow(w, window)
			w.Set("compact_auto", auto)
			w.Run("-p", "Do every step.").WantAnswer("all done")
			if overflows := len(w.Server.Rejected()); len(archives(w)) < 20 || auto != (overflows == 0) {
				t.Errorf("with compact_auto %t: %d archives and %d overflows", auto, len(archives(w)), overflows)
			}
		}
	})
}

func TestAHistoryLargerThanTheSummarisersWindowGoesInPieces(t *testing.T) {
	t.Parallel()
	small, err := llmtest.Start(stepper(0), llmtest.Options{Window: 2000})
	if err != nil {
		t.Fatal(err)
	}
	defer small.Close()
	w := celltest.New(t, stepper(8))
	writeSteps(w, 8, 4000)
	w.Set("providers/-", map[string]string{"name": "small", "base": small.Base(llmtest.Chat)})
	w.Run("-p", "Do every step.").WantAnswer("all done")
	w.Run("-c", "-p", "/compact model small:scripted").WantAnswer("compact model: small:scripted")
	w.Run("-c", "-p", "/compact").WantCode(0)

	var sent strings.Builder
	for _, r := range small.Requests() {
		sent.WriteString(r.Text())
	}
	if n := strings.Count(sent.String(), "text \n"); len(small.Requests()) < 5 || n != 8*(4000/96) {
		t.Errorf("%d pieces held %d lines", len(small.Requests()), n)
	}
	celltest.Contains(t, small.Requests()[len(small.Requests())-1].Text(), "Your summary of the earlier part")
	celltest.Contains(t, w.Transcript()[2].Content, "finished step 8.")
}

func TestInstructionsThatAloneExceedTheWindow(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil, celltest.Serving(llmtest.Options{Window: 2000}))
	r := w.Run("-p", "hi", "--system", strings.Repeat("Be good. ", 1000)).WantCode(1).WantStderr("instructions, skills and tools take")
	if strings.Count(r.Stderr, "\n") != 1 || len(w.Server.Rejected()) != 1 {
		t.Errorf("%d requests, and %s", len(w.Server.Rejected()), r)
	}
}

func TestThrottlingIsNotAnOverflow(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Call("ls", `{}`),
		llmtest.Fail(http.StatusTooManyRequests, "Too many tokens, please wait").WithHeader("Retry-After", "0"),
		llmtest.Say("ok"),
	))
	w.Run("-p", "go").WantAnswer("ok")
	if len(archives(w)) > 0 {
		t.Error("it was compacted")
	}
}

func TestWhenTheSummaryFails(t *testing.T) {
	t.Parallel()
	steps := stepper(9)
	w := celltest.New(t, func(r *llmtest.Request) llmtest.Reply {
		if isSummary(r) {
			return llmtest.Fail(http.StatusBadRequest, "no summaries today")
		}
		if strings.Contains(r.Text(), "left out") {
			return llmtest.Say("elided")
		}
		return steps(r)
	}, celltest.Serving(llmtest.Options{Window: 8000}))
	writeSteps(w, 9, 5000)
	setWindow(w, 8000)
	w.Run("-p", "go", "--max-rounds", "3").WantCode(4)

	transcript := w.SessionFile(w.Session(), "messages.jsonl")
	before := w.Read(transcript)
	w.Run("-c", "-p", "/compact").WantCode(1).WantStderr("no summaries today")
	w.WantFile(transcript, before)

	w.Run("-c", "-p", "/reload").WantAnswer("elided")
	celltest.Lacks(t, w.LastRequest().Text(), "text text")
	celltest.Contains(t, w.Read(transcript), "finished step 1.")
}

func TestLlamaOverflowIsRecoveredFrom(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		// The history is made where it fits, and resumed where it does not.
		w := celltest.New(t, stepper(2), celltest.Style(style))
		writeSteps(w, 2, 3500)
		w.Write(tinyllama.File, "greetings\n")
		w.Run("-p", "Do every step.").WantAnswer("all done")

		tinyllama.Start(t, 8192).Serve(w)
		w.Set("compact_auto", false)
		w.Run("-c", "-p", "Read hello.txt.").WantAnswer(tinyllama.Done).WantStderr("compacted")
		celltest.Contains(t, w.Read(w.SessionFile(w.Session(), "messages.jsonl")), tinyllama.Greeting, "Do every step.")
	})
}

func TestCompactionClearsTheRecordOfReads(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Call("read", `{"path":"a"}`), llmtest.Fail(http.StatusBadRequest, "prompt is too long"), llmtest.Say("I read a."),
		llmtest.Call("edit", `{"path":"a","search":"old","content":"new"}`), llmtest.Say("ok"),
	))
	w.Write("a", "old\n")
	w.Run("-p", "go").WantAnswer("ok")
	w.WantFile("a", "old\n")
}
