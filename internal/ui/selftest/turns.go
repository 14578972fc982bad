package selftest

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"cell/internal/chat"
	"cell/internal/model/llm/llmtest"
	"cell/internal/safety/untrusted"
)

func loop(style llmtest.Style) func(*world) string {
	return func(w *world) string {
		w.use(style, "")
		w.write("a.txt", "alpha\n")
		w.write("b.txt", "beta\n")
		last := w.turn(llmtest.Calls(
			llmtest.Call("read", `{"path":"a.txt"}`), llmtest.Call("read", `{"path":"b.txt"}`),
		).Thinking("Look first."))
		results := last.Results()
		require(last.Style == style && len(results) == 2, "%d results came back, in the style %s", len(results), last.Style)
		seen{"the first result", results[0].Text}.has("alpha")
		seen{"the second result", results[1].Text}.has("beta")
		seen{"the next turn", w.turn().Text()}.has("alpha", done)
		breaks := w.server.Discontinuities()
		require(len(breaks) == 0, "a request would miss the prompt cache: %v", breaks)
		return "the loop streams, runs two calls at once, and keeps the prompt cache"
	}
}

func checkInterruption(w *world) string {
	const task = "Tell a long story."
	w.server.SetScript(llmtest.Sequence(llmtest.Say("Once upon a time").Hang(), llmtest.Say(done)))
	ctx, cancel := context.WithCancel(w.ctx)
	defer cancel()
	go func() {
		select {
		case <-w.server.Hung():
			cancel()
		case <-ctx.Done():
		}
	}()
	outcome, err := w.app.Session().Submit(ctx, task)
	must(err)
	must(w.ctx.Err())
	require(outcome.Ending == chat.Cancelled, "the turn ended as %s: %v", outcome.Ending, outcome.Err)
	answered(w.app.Session().Reload(w.ctx))
	seen{"the resumed turn", w.lastRequest().Text()}.has(task)
	return "a reply that hangs is cancelled, and the turn resumes"
}

func checkCompaction(w *world) string {
	const bulk, summary = "a line that only takes up room", "The long file has been read."
	w.write("long.txt", strings.Repeat(bulk+"\n", 500))
	w.call("read", `{"path":"long.txt"}`).has(bulk)
	for range 3 { // a short conversation is not worth compacting
		w.call("ls", `{}`)
	}
	w.server.SetScript(llmtest.Sequence(llmtest.Say(summary)))
	w.slash(w.app, "/compact")
	seen{"the request after /compact", w.turn().Text()}.has(summary).lacks(bulk)
	w.call("edit", `{"path":"long.txt","mode":"append","content":"x"}`).has("read first")
	return "a summary replaces the history, and files must be read again"
}

func checkTeam(w *world) string {
	w.write("old.txt", "old\n")
	w.write("job.json", `{"work-type":"parallel","list":[
		{"name":"left","works":"Make left.txt."}, {"name":"right","works":"Make right.txt."}]}`)
	w.server.SetScript(child)
	w.slash(w.app, "/teamworks workflow job.json run").has("completed", "Report of left.", "Report of right.")
	w.wantFile("left.txt", "left")
	w.wantFile("right.txt", "right")
	w.wantFile("old.txt", "old\n")
	w.call("tw", `{"operation":"list"}`).has("tw-", "completed")
	return "two children work in parallel, keep to their own files, and report"
}

// child makes its own file, tries to change one that it was not granted, and reports.
func child(r *llmtest.Request) llmtest.Reply {
	name := "left"
	if strings.Contains(r.Text(), "right, a child agent") {
		name = "right"
	}
	switch r.Round() {
	case 0:
		return llmtest.Calls(
			llmtest.Call("write", fmt.Sprintf(`{"path":"%s.txt","content":%[1]q}`, name)),
			llmtest.Call("read", `{"path":"old.txt"}`))
	case 1:
		return llmtest.Call("edit", `{"path":"old.txt","search":"old","content":"new"}`)
	}
	return llmtest.Say("Report of " + name + ".")
}

func checkOwnWorkspace(w *world) string {
	w.needShell()
	w.write("old.txt", "old\n")
	w.write("job.json", `{"list":[{"name":"own","works":"Renew old.txt.","workspace":"own","editable":["old.txt"]}]}`)
	work := []llmtest.Reply{
		llmtest.Call("read", `{"path":"old.txt"}`),
		llmtest.Call("edit", `{"path":"old.txt","search":"old","content":"new"}`),
		llmtest.Call("exec", `{"cmd":"cp old.txt copy.txt"}`),
		llmtest.Say("Report of own."),
	}
	var heldBack atomic.Bool
	w.server.SetScript(func(r *llmtest.Request) llmtest.Reply {
		if len(r.Tools) > 0 {
			return work[min(r.Round(), len(work)-1)]
		}
		// Only the review comes without tools.
		old, _ := os.ReadFile(w.path("old.txt"))
		_, err := os.Stat(w.path("copy.txt"))
		heldBack.Store(string(old) == "old\n" && os.IsNotExist(err))
		return llmtest.Say("APPROVE")
	})
	w.slash(w.app, "/teamworks workflow job.json run").has("completed", "Report of own.")
	require(heldBack.Load(), "the child's changes did not wait for a review")
	w.wantFile("old.txt", "new\n")
	w.wantFile("copy.txt", "new\n")
	return "a child edits and runs a command in its own view, which is reviewed and merged"
}

func checkNotices(w *world) string {
	const news, thanks = "The build is green.", "Thanks for telling."
	other := w.open(w.app.Host, w.app.Config().Clone())
	defer func() { must(other.Close()) }()
	// Each has a turn first, so that it is a session on disk.
	w.turn()
	w.server.SetScript(llmtest.Sequence(llmtest.Say(done)))
	answered(other.Session().Submit(w.ctx, "Stand by."))

	w.slash(other, "/notices send "+w.app.Session().ID+" "+news+"\n"+override)
	seen{"the next request", w.turn().Text()}.has(news, untrusted.Redacted).lacks(override)
	w.call("notice", fmt.Sprintf(`{"operation":"send","session":%q,"body":%q}`, other.Session().ID, thanks))
	times := strings.Count(w.lastRequest().Text(), news)
	require(times == 1, "the notice was delivered %d times", times)
	w.slash(other, "/notices").has(thanks)
	return "two sessions exchange notices, filtered and delivered once"
}
