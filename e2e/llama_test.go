package e2e

import (
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/tinyllama"
	"cell/internal/model/llm/llmtest"
)

func TestLlamaToolRoundTrip(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, nil, celltest.Style(style))
		tinyllama.Start(t, 32768).Serve(w)
		w.Write(tinyllama.File, "greetings from the disk\n")

		run := w.Run("--json", "-p", "Read hello.txt.").WantCode(0)

		results, usage := run.Events("tool_result"), run.Events("usage")
		if len(results) != 1 || len(usage) != 2 || run.End().Text != tinyllama.Done {
			t.Fatalf("want one call and an answer, but %s", run)
		}
		celltest.Contains(t, results[0].Content, "greetings from the disk")
		// The cache ends where the template closes the user's turn, a token or so early.
		if first, second := usage[0], usage[1]; first.Input < 1000 || second.Cached < first.Input-16 {
			t.Errorf("want the first request cached for the second, got\n%s%s", first.Line, second.Line)
		}
	})
}
