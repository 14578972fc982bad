package e2e

import (
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestOnlyThePromptFlagAttaches(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, stdin string
		args        []string
		has, lacks  []string
	}{
		{
			name: "flag", args: []string{"-p", "explain @a.txt"},
			has: []string{"explain @a.txt", "apples"}, lacks: []string{"bananas"},
		},
		{
			name: "stdin", stdin: "explain @b.txt",
			has: []string{"explain @b.txt"}, lacks: []string{"bananas"},
		},
		{
			name: "stdin beside a plain flag", stdin: "see @b.txt", args: []string{"-p", "explain"},
			has: []string{"explain", "see @b.txt"}, lacks: []string{"bananas"},
		},
		{
			name: "both", stdin: "see @b.txt", args: []string{"-p", "explain @a.txt"},
			has: []string{"explain @a.txt", "see @b.txt", "apples"}, lacks: []string{"bananas"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, llmtest.Sequence(llmtest.Say("Fruit.")))
			w.Write("a.txt", "apples\n")
			w.Write("b.txt", "bananas\n")

			w.Pipe(c.stdin, c.args...).WantAnswer("Fruit.")

			celltest.Contains(t, w.LastRequest().Last().Text, c.has...)
			celltest.Lacks(t, w.LastRequest().Text(), c.lacks...)
		})
	}
}

func TestAHeadlessExclamationMarkIsAMessage(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	for _, line := range []string{"!ls", "!touch made"} {
		w.Run("--yes", "-p", line).WantAnswer("ok")
		w.Pipe(line, "--yes").WantAnswer("ok")

		requests := w.Requests()
		for _, request := range requests[len(requests)-2:] {
			if got := request.Last().Text; got != line {
				t.Errorf("the model was sent %q, want %q", got, line)
			}
		}
	}
	if w.Exists("made") {
		t.Error("the message ran as a command")
	}
}
