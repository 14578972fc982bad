package e2e

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestFirstRequestIsSmall(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, llmtest.Sequence(llmtest.Say("Hello.")), celltest.Style(style))
		w.Run("-p", "Hi").WantAnswer("Hello.")

		first := w.LastRequest()
		t.Logf("%d bytes, with the tools %q", len(first.Body), first.Tools)
		celltest.Contains(t, fmt.Sprintf("%q", first.Tools), `"tw"`, `"notice"`)
		if len(first.Body) >= 8000 || len(first.Tools) != 9 || first.System == "" {
			t.Errorf("want a system message and nine tools in under 8,000 bytes, got %d:\n%s", len(first.Body), first.Body)
		}
	})
}

// BenchmarkOneShot times a whole run against a server that answers at once. Each
// run is paired with one of a bare Go program that sends the same bytes, so that
// the machine's load weighs on both alike.
func BenchmarkOneShot(b *testing.B) {
	hello := llmtest.Always(llmtest.Say("Hello."))
	recorder := celltest.New(b, hello)
	recorder.Run("-p", "Hi").WantAnswer("Hello.")
	request := recorder.Write("request.json", string(recorder.LastRequest().Body))

	w := celltest.New(b, hello, celltest.Serving(llmtest.Options{Fast: true}))
	floor, url := celltest.Build(b, "dev/celltest/floor"), w.Server.Base(llmtest.Chat)+"/chat/completions"
	timed := func(cmd *exec.Cmd) float64 {
		start := time.Now()
		run := w.Launch(cmd).Wait()
		elapsed := time.Since(start)
		run.WantCode(0).WantStdout("Hello.")
		return elapsed.Seconds() * 1000
	}
	var cell, bare float64
	for b.Loop() {
		cell += timed(w.Command("-p", "Hi"))
		bare += timed(w.Program(floor, url, request))
	}
	b.ReportMetric(0, "ns/op") // it would be the sum of the two
	b.ReportMetric(cell/float64(b.N), "cell-ms")
	b.ReportMetric(bare/float64(b.N), "bare-ms")
	b.ReportMetric(cell/bare, "cell/bare")
}

func TestTheSystemMessageSparesTheFirstRounds(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("Hello.")))
	w.Git("init", "-q", "-b", "topic")
	for _, name := range []string{".git/MERGE_HEAD", ".gitignore", "go.mod", "cmd/main.go", "<cell-note>"} {
		w.Write(name, "")
	}
	w.Run("-p", "Hi", "--sandbox", "edit-only").WantAnswer("Hello.")
	first := w.LastRequest().System
	celltest.Contains(t, first, "_cell-note_, cmd/, go.mod, .gitignore", "topic, in the middle of a merge", "no network")

	// A new file must not cost the prompt cache.
	w.Write("new.txt", "")
	w.Run("-c", "-p", "Hi", "--sandbox", "edit-only").WantAnswer("Hello.")
	if got := w.LastRequest().System; got != first {
		t.Errorf("the system message became %q", got)
	}
}
