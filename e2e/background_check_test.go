package e2e

import (
	"fmt"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/sys/proc/proctest"
)

// A held check runs until releaseFile exists. It is outside the workspace, where undo does not look.
const (
	releaseFile   = "~/release"
	untilReleased = "until test -e " + releaseFile + "; do sleep 0.01; done"
)

// jobWithHeldCheck is a job of one stage: these children at once, and then a held check.
func jobWithHeldCheck(check *proctest.Witness, children string) string {
	const plan = `{"stages":[{"name":"work","mode":"parallel","check":%q,"agents":[%s]}]}`
	return fmt.Sprintf(plan, check.Watch(untilReleased), children)
}

// duringACheck returns cell at its prompt, after a first turn that started a
// job in the background. The job has reached its check, which is held.
func duringACheck(t *testing.T) (teamWorld, *celltest.Terminal, *proctest.Witness) {
	t.Helper()
	check := proctest.NewWitness(t)
	w := newTeam(t, jobWithHeldCheck(check, plainChild("quick")), celltest.AnyBreaks())
	w.supervises(twNew, twBg)
	term := w.Terminal("--yes")
	converse(term, "Start the job.", "Supervised.")
	wantAlive(t, "the check", check)
	return w, term, check
}

// waitJobCompleted waits for the notice at an idle prompt, wherever its row wraps.
func waitJobCompleted(term *celltest.Terminal) {
	term.Until("the job's end", func() bool {
		return strings.Contains(strings.ReplaceAll(term.Text(), "\n", ""), "completed;")
	})
}

func wantAlive(t *testing.T, what string, processes *proctest.Witness) {
	t.Helper()
	if !processes.Alive() {
		t.Fatalf("%s has ended, and should be running", what)
	}
}

func wantEnded(t *testing.T, what string, processes *proctest.Witness) {
	t.Helper()
	if processes.Alive() {
		t.Fatalf("%s is running, and should have ended", what)
	}
}

func TestACommandDoesNotWaitForABackgroundCheck(t *testing.T) {
	t.Parallel()
	w, term, check := duringACheck(t)
	w.play(supervisorRole, llmtest.Sequence(runs("echo $((6*7))x"), llmtest.Say("It ran.")))

	converse(term, "Run it.", "It ran.")

	celltest.Contains(t, w.seenBy(supervisorRole), "42x")
	wantAlive(t, "the check", check)
}

func TestEscDoesNotWaitForABackgroundCheck(t *testing.T) {
	t.Parallel()
	w, term, check := duringACheck(t)
	w.play(supervisorRole, llmtest.Sequence(runs("sleep 999")))
	term.Enter("Run it.")
	term.WaitText("sleep 999")

	term.Type(keyEsc)
	term.WaitText("[cancelled]")
	term.WaitPrompt()

	wantAlive(t, "the check", check)
	w.Write(releaseFile, "")
	waitJobCompleted(term)
}

func TestUndoOfATurnThatABackgroundCheckOverlapped(t *testing.T) {
	t.Parallel()
	for name, makesFile := range map[string]llmtest.Reply{
		"write":   writes("b.txt", "b\n"),
		"command": runs("echo b >b.txt"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, term, _ := duringACheck(t)
			w.play(supervisorRole, llmtest.Sequence(makesFile, llmtest.Say("It is made.")))
			converse(term, "Make the file.", "It is made.")
			w.Write(releaseFile, "")
			waitJobCompleted(term)
			leaveTerminal(term)
			w.WantFile("b.txt", "b\n")

			slashOK(t, w.World, "/undo")
			if w.Exists("b.txt") {
				t.Fatal("b.txt outlasted the undo of the turn that made it")
			}
			transcript := w.Read(w.SessionFile(w.Session(), "messages.jsonl"))
			celltest.Contains(t, transcript, "Start the job.")
			celltest.Lacks(t, transcript, "Make the file.")

			// The file is no part of the first turn, in which the check began.
			slashOK(t, w.World, "/undo")
			slashOK(t, w.World, "/redo")
			if w.Exists("b.txt") {
				t.Fatal("b.txt came back with the first turn")
			}
			slashOK(t, w.World, "/redo")
			w.WantFile("b.txt", "b\n")
		})
	}
}
