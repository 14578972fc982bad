package e2e

import (
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// plainJSON is a reply from a server that ignores "stream".
func plainJSON(body string) llmtest.Reply { return llmtest.Reply{Status: 200, Body: body} }

func TestRefusalShowsItsExplanation(t *testing.T) {
	t.Parallel()
	const body = `{"content":[],"stop_reason":"refusal","stop_details":{"explanation":"It quotes reasoning."}}`
	w := celltest.New(t, llmtest.Sequence(plainJSON(body)), celltest.Style(llmtest.Anthropic))
	w.Run("-p", "go").WantCode(1).WantStderr("declined to answer: It quotes reasoning.")
}

func TestHourOfCacheIsAskedForAndPriced(t *testing.T) {
	t.Parallel()
	const body = `{"content":[{"type":"text","text":"ok"}],"usage":{"cache_creation_input_tokens":1000}}`
	for ttl, want := range map[string]float64{"5m": 5, "1h": 8, "2h": 5} {
		w := celltest.New(t, llmtest.Sequence(plainJSON(body)), celltest.Style(llmtest.Anthropic))
		w.SetProvider("cache_ttl", ttl)
		w.SetProvider("model_prices", map[string]any{"m": map[string]int{"input": 4000, "output": 1, "cache_write": 5000}})
		r := w.Run("--model", "m", "--json", "-p", "go").WantCode(0)
		if got := r.Events("usage")[0].Cost; got != want {
			t.Errorf("with %s the write costs %v, want %v", ttl, got, want)
		}
		switch ttl {
		case "1h":
			celltest.Contains(t, string(w.LastRequest().Body), `"ttl":"1h"`)
		case "2h":
			celltest.Contains(t, r.Stdout+r.Stderr, "cache_ttl", "5m or 1h")
		}
	}
}
