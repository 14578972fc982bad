package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestCompactionWorksToTheBudget(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		setUp    func(*celltest.World)
		compacts bool
	}{
		"a budget":             {func(*celltest.World) {}, true},
		"a window set by hand": {func(w *celltest.World) { setWindow(w, 100_000) }, false},
		"no budget":            {func(w *celltest.World) { w.Set("context_budget", 0) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, stepper(8))
			writeSteps(w, 8, 6000)
			w.Set("context_budget", 10_000)
			c.setUp(w)
			w.Run("-p", "Do every step.").WantAnswer("all done")
			if got := len(archives(w)); got > 0 != c.compacts {
				t.Errorf("%d archives", got)
			}
		})
	}
}

func TestAMessageAboveTheBudgetStillGetsItsAnswer(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, stepper(3))
	writeSteps(w, 3, 100)
	w.Set("context_budget", 4000)
	w.Run("-p", strings.Repeat("Do every step. ", 2000)).WantAnswer("all done")
	if got := len(summaries(w)); got != 1 {
		t.Errorf("%d summaries", got)
	}
}

func TestAOneShotAnswerWaitsForNoSummary(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, stepper(4))
	writeSteps(w, 4, 6000)
	setWindow(w, 13_000)
	w.Run("-p", "Do every step.").WantAnswer("all done")
	if len(summaries(w)) > 0 {
		t.Fatal("the answer waited for a summary")
	}
	w.Run("-c", "-p", "Is that all?").WantAnswer("all done")
	if len(archives(w)) != 1 {
		t.Fatal("the next turn did not compact")
	}
	celltest.Contains(t, w.LastRequest().Text(), "Is that all?")

	where := regexp.MustCompile(`is in (\S+)/msg-\S+\.txt`).FindStringSubmatch(w.LastRequest().Text())
	if where == nil {
		t.Fatalf("the summary does not say where the archive is:\n%s", w.LastRequest().Text())
	}
	search := fmt.Sprintf(`{"pattern":"finished step 2","path":%q,"glob":"*.txt"}`, where[1])
	w.Script(llmtest.Call("rg", search), llmtest.Say("found"))
	w.Run("-c", "-p", "What did step 2 say?").WantAnswer("found")
	celltest.Contains(t, w.LastRequest().LastResult(), "finished step 2.")
}

func TestAFailedSummaryChangesNothing(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]llmtest.Reply{
		"cut off":  llmtest.Say("Goal: the first ha").CutOff(),
		"rejected": llmtest.Fail(400, "no"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, stepper(8))
			writeSteps(w, 8, 100)
			w.Run("-p", "Do every step.").WantAnswer("all done")
			before := len(w.Transcript())
			w.Server.SetScript(llmtest.Always(reply))
			w.Run("-c", "-p", "/compact").WantCode(1).WantStderr("the summary failed")
			if len(w.Transcript()) != before || len(archives(w)) > 0 {
				t.Errorf("%d of %d messages are left, and %d archives", len(w.Transcript()), before, len(archives(w)))
			}
		})
	}
}

// BenchmarkLongDay replays the shape of one long day: 55 turns and 484 rounds that
// add up to 450,000 tokens, a quarter of them the model's. It prices the requests
// that the server got, with the model's whole window and with the budget.
func BenchmarkLongDay(b *testing.B) {
	for name, budget := range map[string]int{"whole window": 0, "default budget": 200_000} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				replayLongDay(b, budget)
			}
		})
	}
}

func replayLongDay(b *testing.B, budget int) {
	const (
		turns, rounds, tokens = 55, 484, 450_000
		bytesPerToken         = 4
		summaryTokens         = 3000
		// US dollars for a million tokens, where input costs 5. All that is not read from the cache counts as written.
		output, cacheRead, cacheWrite = 25, 0.5, 6.25
	)
	words := func(tokens int) string { return strings.Repeat("abc ", tokens*bytesPerToken/4) }
	var round, turn, written int
	w := celltest.New(b, func(r *llmtest.Request) llmtest.Reply {
		if isSummary(r) {
			written += summaryTokens
			return llmtest.Say(words(summaryTokens))
		}
		round++
		written += tokens / 4 / rounds
		if round >= turn*rounds/turns {
			return llmtest.Say(words(tokens / 4 / rounds))
		}
		return llmtest.Call("read", fmt.Sprintf(`{"path":"part%d"}`, round)).Saying(words(tokens / 4 / rounds))
	}, celltest.Style(llmtest.Anthropic), celltest.Serving(llmtest.Options{Window: 1_000_000}))
	w.Set("context_budget", budget)
	w.Set("current_model", "claude-sonnet-5") // for its window, which the catalogue knows
	for i := range rounds {
		w.Write(fmt.Sprint("part", i), strings.Repeat(words(100)+"\n", 7))
	}
	for turn = 1; turn <= turns; turn++ {
		w.Run("-c", "-p", fmt.Sprint("Task ", turn)).WantCode(0)
	}

	dollars, largest := float64(written)*output/1e6, 0
	for _, r := range w.Requests() {
		dollars += (float64(r.Cached())*cacheRead + float64(r.Tokens-r.Cached())*cacheWrite) / 1e6
		largest = max(largest, r.Tokens)
	}
	if budget == 0 && largest < tokens*95/100 {
		b.Fatalf("the day came to only %d tokens", largest)
	}
	b.ReportMetric(dollars, "dollars")
	b.ReportMetric(float64(round), "rounds")
	b.ReportMetric(float64(largest), "largest-request-tokens")
	b.ReportMetric(float64(len(summaries(w))), "summaries")
}
