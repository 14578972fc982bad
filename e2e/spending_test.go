package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/config"
	"cell/internal/team/job"
)

// dollarAToken prices the output alone, so that a test's costs follow from its script.
func dollarAToken(w *celltest.World) {
	w.SetProvider("model_prices", map[string]config.Price{"scripted": {Output: 1e6}})
}

// costly is a reply of about 100 tokens that never repeats, and never ends the turn.
func costly(r *llmtest.Request) llmtest.Reply {
	return reads(fmt.Sprint("file", r.Round())).Saying(strings.Repeat("abc ", 100))
}

func TestMaxCostStallsATurnAndReloadGoesOn(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, costly)
	dollarAToken(w)
	w.Set("max_cost", 150)
	w.Run("-p", "go").WantCode(4).WantStderr("stalled: the limit of $150 (max_cost) was reached")
	slashOK(t, w, "/usages", "test:scripted 2")
	w.Run("-c", "-p", "/reload", "--max-cost", "250").WantCode(4).WantStderr("$250 (--max-cost)")
	slashOK(t, w, "/usages", "test:scripted 5")
	w.Server.SetScript(llmtest.Always(llmtest.Say("an answer that passes the limit")))
	w.Run("-c", "-p", "/reload", "--max-cost", "0.5").WantAnswer("an answer that passes the limit")
}

func TestMaxCostNeedsAPriceAndAnAmount(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	w.Run("-p", "go", "--max-cost", "5").WantCode(1).WantStderr("--max-cost cannot work", "test:scripted", "model_prices")
	for _, bad := range []string{"", "0", "-1", "NaN", "inf", "1e999", "$5", "1,5"} {
		w.Run("-p", "go", "--max-cost", bad).WantCode(1).WantStderr("--max-cost", "is not a limit")
	}
	for _, bad := range []any{0, -1, "five", true, []int{5}} {
		w.Set("max_cost", bad)
		w.Run("-p", "go").WantCode(1).WantStderr("config.json:", "max_cost", "is not a limit")
	}
	w.Set("max_cost", 5)
	w.Write("job.json", together(plainChild("a")))
	w.Run("-p", runJobFile).WantCode(1).WantStdout("max_cost cannot work")
	if n := len(w.Requests()); n > 0 {
		t.Fatalf("%d requests were sent", n)
	}
	w.SetProvider("model_prices", map[string]config.Price{"scripted": {}})
	w.Run("-p", "go").WantAnswer("ok")
}

func TestMaxCostStopsChildren(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		prompt string
		calls  []string
	}{
		"the user's job":   {prompt: runJobFile},
		"the model's job":  {"go", []string{twNew, twRun}},
		"a background job": {"go", []string{twNew, twBg}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newTeam(t, together(plainChild("a"), plainChild("b")))
			dollarAToken(w.World)
			w.supervises(c.calls...)
			w.play("a", costly)
			w.hold("a", 1, w.asked("b", 1))
			w.play("b", llmtest.Always(llmtest.Say("never ends").Hang()))
			w.Run("--yes", "--max-cost", "200", "-p", c.prompt).WantCode(4).WantStderr("stalled: the limit of $200", "/teamworks resume")
			w.wantRequests("a", 2)
			w.wantStatus(job.Waiting)
			slashOK(t, w.World, "/usages", "children, counted above under "+w.Session(), w.job().ID+"-a 2")

			w.does("a")
			w.does("b")
			w.resume("--max-cost", "200").WantCode(0)
			w.wantStatus(job.Completed)
		})
	}
}

func TestMaxCostCountsReviews(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(grantedChild("a", "a.txt")))
	dollarAToken(w.World)
	w.Write("a.txt", "old\n")
	w.play(reviewerRole, llmtest.Always(llmtest.Say("APPROVE "+strings.Repeat("abc ", 200))))
	w.does("a", reads("a.txt"), edits("a.txt", "old", "new"))
	w.Run("--yes", "--max-cost", "150", "-p", runJobFile).WantCode(4)
	w.wantRequests("a", 2)
	w.wantRequests(reviewerRole, 1)
}

func TestMaxCostCountsSummaries(t *testing.T) {
	t.Parallel()
	steps := stepper(5)
	w := celltest.New(t, func(r *llmtest.Request) llmtest.Reply {
		if isSummary(r) {
			return llmtest.Say(strings.Repeat("abc ", 400))
		}
		return steps(r)
	})
	dollarAToken(w)
	writeSteps(w, 5, 6000)
	setWindow(w, 10000)
	w.Run("--max-cost", "300", "-p", "Do the five steps.").WantCode(4).WantStderr("the limit of $300")
	if len(summaries(w)) != 1 || !isSummary(w.LastRequest()) {
		t.Errorf("want the first summary to be the last request; there are %d", len(summaries(w)))
	}
}

func TestUsagesExplainsCacheMisses(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")), celltest.AnyBreaks())
	price := config.Price{Input: 101, CacheRead: 1}
	w.SetProvider("model_prices", map[string]config.Price{"scripted": price, "other": price})
	transcript := func() string { return w.SessionFile(w.Session(), "messages.jsonl") }
	// The scripted server's cache never expires, but misses once an early word differs.
	evict := func() { w.Write(transcript(), strings.Replace(w.Read(transcript()), "apples", "grapes", 1)) }
	wantMiss := func(cause string, requests int, flags ...string) {
		t.Helper()
		tokens := w.LastRequest().Tokens
		w.Run(append(flags, "-c", "-p", "more")...).WantAnswer("ok")
		tokens = min(tokens, w.LastRequest().Tokens)
		row := fmt.Sprintf("%s %d ", cause, requests)
		if requests == 1 && cause != "a compaction" {
			row += fmt.Sprintf("%d $%.4f", tokens, float64(tokens)/1e4)
		}
		slashOK(t, w, "/usages", row)
	}
	w.Run("-p", strings.Repeat("apples ", 1000)).WantAnswer("ok")
	w.Run("-c", "-p", "more").WantAnswer("ok")
	celltest.Lacks(t, slashOK(t, w, "/usages", "test:scripted 2").Stdout, "cache misses")

	evict()
	wantMiss("unexplained", 1)
	evict()
	w.Write(transcript(), regexp.MustCompile(`"time":"\d{4}`).ReplaceAllString(w.Read(transcript()), `"time":"2001`))
	wantMiss("a pause longer than the cache lives", 1)
	w.Set("system", "Be brief.")
	wantMiss("a changed system message or tools", 1)
	wantMiss("another model or think level", 1, "--model", "other")
	evict()
	wantMiss("another model or think level", 2, "--think", "high")
	w.Run("-c", "-p", "/compact").WantCode(0)
	wantMiss("a compaction", 1)
	w.Run("-c", "-p", "/usages").WantStdout("cache misses in this session", "cache misses in all")
}
