package e2e

import (
	"net/http"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// addSpare adds the provider "spare", with a server of its own, and makes its model "big" the last fallback.
func addSpare(t *testing.T, w *celltest.World, script llmtest.Script, before ...string) *llmtest.Server {
	t.Helper()
	spare, err := llmtest.Start(script, llmtest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(spare.Close)
	w.Set("providers/-", map[string]any{
		"name": "spare", "api_style": "anthropic", "base": spare.Base(llmtest.Anthropic),
		"model_prices": map[string]any{"big": map[string]int{"input": 5, "output": 25}},
	})
	w.Set("fallback_models", append(before, "spare:big"))
	return spare
}

func noCredit() llmtest.Reply { return llmtest.Fail(http.StatusPaymentRequired, "no credit") }

func TestAFallbackTakesOverAndStays(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		read := llmtest.Call("read", `{"path":"a"}`)
		w := celltest.New(t, llmtest.Sequence(read.Thinking("private musing"), noCredit()), celltest.Style(style))
		w.Write("a", "text")
		spare := addSpare(t, w, llmtest.Sequence(read, llmtest.Say("done")), "nobody:m", "bare")
		r := w.Run("-p", "go", "--json").WantCode(0).
			WantStderr("no credit", "spare:big takes over", `"nobody:m" cannot be used`, `"bare" cannot be used`)
		if r.End().Text != "done" || len(w.Requests()) != 2 || len(spare.Requests()) != 2 || len(spare.Violations()) > 0 {
			t.Error(r, spare.Violations())
		}
		celltest.Lacks(t, string(spare.Requests()[0].Body), `"signature"`)
		r.WantStdout(`"model":"spare:big"`)
		messages := w.Transcript()
		last := messages[len(messages)-1]
		if last.Model != "spare:big" || last.Usage.Cost == 0 {
			t.Errorf("the answer is stored as %+v", last)
		}
	})
}

func TestOnlyAnUnavailableModelIsReplaced(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Fail(http.StatusBadRequest, "out of cheese"), noCredit()))
	spare := addSpare(t, w, llmtest.Always(llmtest.Fail(http.StatusNotFound, "no such model")), "spare:small")
	w.Run("-p", "go").WantCode(1).WantStderr("out of cheese")
	if len(spare.Requests()) > 0 {
		t.Error("a rejected request went to the fallback")
	}
	w.Run("-p", "go").WantCode(1).
		WantStderr("no model could answer", "no credit", "spare:small: HTTP 404", "spare:big: HTTP 404")
}

func TestAStalledServerTimesOutAndIsReplaced(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("half").Hang()))
	addSpare(t, w, llmtest.Always(llmtest.Say("whole")))
	w.SetProvider("request_timeout", 1)
	w.Set("request_timeout", 600) // the provider's own wins
	w.Run("-p", "go").WantAnswer("whole").WantStderr("no progress for 1s", "takes over")
}

func TestARunawayReplyIsNotKept(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Say(strings.Repeat("again ", 50_000))))
	w.SetProvider("max_output_tokens", 2000)
	r := w.Run("-p", "go").WantCode(1).WantStderr("ran on past 256 KiB")
	kept := len(w.Read(w.SessionFile(w.Session(), "messages.jsonl")))
	if kept > 32<<10 || len(r.String()) > 32<<10 {
		t.Errorf("kept %d bytes, and showed %d", kept, len(r.String()))
	}
}

func TestASummaryFailsOver(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("read", `{"path":"a"}`),
		llmtest.Fail(http.StatusBadRequest, "prompt is too long"), noCredit(), llmtest.Say("done")))
	w.Write("a", "text")
	w.Set("compact_model", "cheap")
	spare := addSpare(t, w, llmtest.Sequence(llmtest.Say("I read a.")))
	w.Run("-p", "go").WantAnswer("done").WantStderr("cheap failed", "spare:big takes over", "compacted")
	if len(spare.Requests()) != 1 {
		t.Errorf("the fallback got %d requests, want the summary alone", len(spare.Requests()))
	}
}
