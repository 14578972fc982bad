package e2e

import (
	"regexp"
	"strings"
	"testing"

	"cell/internal/model/llm/llmtest"
)

func TestTheLastLineCountsChildren(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a")))
	dollarAToken(w.World)
	w.supervises(twNew, twRun)
	w.play("a", llmtest.Always(llmtest.Say(strings.Repeat("abc ", 100))))
	term := w.Terminal("--yes")
	term.WaitPrompt()
	term.Enter("go")
	term.WaitText("Supervised.", " out")
	total := regexp.MustCompile(`test:scripted +4 .*(\$\d+)\.0000`).FindStringSubmatch(w.Run("-p", "/usages").Stdout)
	if total == nil {
		t.Fatal("/usages has no total for the four requests")
	}
	term.WaitText(total[1] + ".000")
}
