package e2e

import (
	"fmt"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestAShortCycleStalls(t *testing.T) {
	t.Parallel()
	ls, gone := llmtest.Call("ls", `{}`), llmtest.Call("read", `{"path":"gone.txt"}`)
	pwd := llmtest.Call("exec", `{"cmd":"pwd"}`)
	for _, cycle := range [][]llmtest.Reply{{ls, gone}, {ls, ls, gone}, {ls, gone, ls, pwd}} {
		w := celltest.New(t, func(r *llmtest.Request) llmtest.Reply { return cycle[r.Round()%len(cycle)] })
		w.Run("-p", "go", "--yes", "--max-rounds", "40").WantCode(4).WantStderr(fmt.Sprintf("cycle of %d rounds", len(cycle)))
		requests := w.Requests()
		if len(requests) != 6*len(cycle) {
			t.Fatalf("%d requests for a cycle of %d", len(requests), len(cycle))
		}
		celltest.Lacks(t, requests[3*len(cycle)-1].Text(), "same results")
		celltest.Contains(t, requests[3*len(cycle)].Last().Text, "same results 3 times")
	}
}

func TestEmptyRepliesDoNotHideALoop(t *testing.T) {
	t.Parallel()
	var replies []llmtest.Reply
	for range 6 {
		replies = append(replies, llmtest.Say(""), llmtest.Call("ls", `{}`))
	}
	celltest.New(t, llmtest.Sequence(replies...)).Run("-p", "go").WantCode(4).WantStderr("6 rounds running")
}

func TestWorkAndWaitsAreNotCycles(t *testing.T) {
	t.Parallel()
	test := llmtest.Call("exec", `{"cmd":"echo FAIL; false"}`)
	replies := []llmtest.Reply{llmtest.Call("read", `{"path":"a.txt"}`)}
	for i := range 7 {
		edit := fmt.Sprintf(`{"path":"a.txt","search":"try %d","content":"try %d"}`, i, i+1)
		replies = append(replies, llmtest.Call("edit", edit), test)
	}
	for range 7 {
		replies = append(replies, llmtest.Call("exec", `{"cmd":"sleep 0"}`), test)
	}
	w := celltest.New(t, llmtest.Sequence(append(replies, llmtest.Say("done"))...))
	w.Write("a.txt", "try 0\n")
	w.Run("-p", "go", "--yes").WantAnswer("done")
	w.WantFile("a.txt", "try 7\n")
	celltest.Lacks(t, w.LastRequest().Text(), "same results")
}

func TestThousandsOfCallsKeepToAQuarterOfTheWindow(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		for count, window := range map[int]int{1000: 128_000, 5000: 1_000_000} {
			var calls []llmtest.Reply
			for range count - 2 {
				calls = append(calls, llmtest.Call("read", `{"path":"big"}`))
			}
			calls = append(calls, llmtest.Call("read", `{"path":"a.txt"}`), llmtest.Call("write", `{"path":"b","content":"b"}`))
			w := celltest.New(t, llmtest.Sequence(
				llmtest.Calls(calls...), llmtest.Call("edit", `{"path":"a.txt","search":"old","content":"new"}`),
				llmtest.Say("ok"), llmtest.Say("A summary, if the turn ends above half the window."),
			), celltest.Style(style))
			w.SetProvider("model_context_windows", map[string]int{llmtest.Model: window})
			w.Write("big", strings.Repeat("a line of text\n", 200))
			w.Write("a.txt", "old\n")
			r := w.Run("-p", "go", "--yes", "--json").WantCode(0)

			results, size := w.Requests()[1].Results(), 0
			for _, result := range results {
				size += len(result.Text)
			}
			if len(results) != count || len(r.Events("tool_result")) != count+1 || size > window*10/3/4 {
				t.Fatalf("%d calls have %d results, of %d bytes", count, len(results), size)
			}
			celltest.Contains(t, results[0].Text, "1: a line of text")
			celltest.Contains(t, results[count-1].Text, "[not run]")
			celltest.Contains(t, w.Requests()[1].Text(), "fewer at a time")
			w.WantFile("a.txt", "old\n") // it was never shown, so it cannot be edited
			if w.Exists("b") {
				t.Error("a call ran that was said not to")
			}
		}
	})
}
