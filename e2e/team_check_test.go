package e2e

import (
	"regexp"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestChildAndSupervisorAreToldOfTheCheck(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, func(r *llmtest.Request) llmtest.Reply {
		switch {
		case strings.Contains(r.Text(), "a child agent"):
			celltest.Contains(t, r.Text(), "Every other existing file is read-only", "this command must pass: echo fine")
		case r.Round() == 0:
			return llmtest.Call("tw", `{"operation":"new","workflow":{"stages":[{"name":"fix","check":"echo fine","agents":[{"works":"look"}]}]}}`)
		case r.Round() == 1:
			return llmtest.Call("tw", `{"operation":"run","id":"`+regexp.MustCompile(`tw-[\d-]+`).FindString(r.Last().Text)+`"}`)
		}
		return llmtest.Say("done")
	})
	w.Run("--yes", "-p", "go").WantAnswer("done")
	celltest.Contains(t, w.LastRequest().Text(), "the check of stage fix passed: echo fine")
}
