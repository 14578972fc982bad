package e2e

import (
	"testing"

	"github.com/tidwall/gjson"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestThinkLevelIsAutoUnlessOneIsStored(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	wantEffort := func(want string, args ...string) {
		t.Helper()
		w.Run(append(args, "--no-save", "-p", "hi")...).WantCode(0)
		requests := w.Server.Requests()
		got := gjson.GetBytes(requests[len(requests)-1].Body, "reasoning_effort").Str
		if got != want {
			t.Errorf("%v: the effort is %q, want %q", args, got, want)
		}
	}
	wantEffort("")
	wantEffort("high", "--model", "grok-4.7")
	w.Set("think_level", 0)
	wantEffort("low", "--model", "grok-4.7")
	w.Run("-p", "/think auto").WantCode(0)
	wantEffort("high", "--model", "grok-4.7")
}
