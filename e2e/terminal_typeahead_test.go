package e2e

import (
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestALineTypedBeforeThePromptIsSent(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Say("got it")))
	// The shell holds cell back until both lines are in the terminal's buffer.
	screen := w.LaunchOnTerminal(w.Program("sh", "-c", `read -r first; exec "$0"`, celltest.Binary(t)), 80, 24)
	screen.Type("start\rtyped early\r")
	screen.WaitText("got it")
	celltest.Contains(t, w.LastRequest().Last().Text, "typed early")
}
