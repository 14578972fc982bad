package e2e

import (
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// lateInput is typed while the model writes a turn's last reply, so no round is left to take it.
type lateInput struct {
	name, line string
	adds       string // to the conversation
}

var (
	lateSkill   = lateInput{"skill", "/skill pears", "Always mention pears."}
	lateCommand = lateInput{"command", "!echo $((6*7))x", "42x"}
)

// typeLate runs a turn with the input typed during its only reply, which is
// then "answered" or "cancelled". It returns at the prompt.
func typeLate(t *testing.T, input lateInput, ending string) (*celltest.World, *celltest.Terminal) {
	t.Helper()
	w, term, release := heldTurn(t, llmtest.Say("Finished."))
	w.Write(".cell/skills/pears.md", "---\ndescription: Fruit\n---\n"+lateSkill.adds+"\n")
	term.Enter(input.line)
	// Input takes effect in order, so the line has been taken once this has answered.
	term.Enter("/tool")
	term.WaitText("tools: ")

	if ending == "answered" {
		release()
		term.WaitText("Finished.")
	} else {
		term.Type(keyEsc)
		term.WaitText("[cancelled]")
	}
	term.WaitPrompt()
	w.Script(llmtest.Say("Next answer."))
	return w, term
}

func TestLateInputSurvivesExit(t *testing.T) {
	t.Parallel()
	for _, input := range []lateInput{lateSkill, lateCommand} {
		for _, ending := range []string{"answered", "cancelled"} {
			t.Run(input.name+" "+ending, func(t *testing.T) {
				t.Parallel()
				w, term := typeLate(t, input, ending)
				leaveTerminal(term)

				w.Run("-c", "-p", "Go on.").WantAnswer("Next answer.")

				if sent := w.LastRequest().Text(); strings.Count(sent, input.adds) != 1 {
					t.Errorf("want %q once in:\n%s", input.adds, sent)
				}
			})
		}
	}
}

func TestLateInputDoesNotSurviveClear(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"answered", "cancelled"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			w, term := typeLate(t, lateCommand, ending)
			term.Enter("/clear")
			term.Until("the archive", func() bool { return len(archives(w)) == 1 })
			term.WaitPrompt()

			converse(term, "Start afresh.", "Next answer.")

			celltest.Lacks(t, w.LastRequest().Text(), lateCommand.adds)
		})
	}
}
