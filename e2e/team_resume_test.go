package e2e

import (
	"os"
	"slices"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/team/job"
)

func (w teamWorld) wantFiles(name string, want ...string) {
	w.t.Helper()
	if got := w.job().Reports[name].Files; !slices.Equal(got, want) {
		w.t.Errorf("%s reports the files %q, want %q", name, got, want)
	}
}

func TestKilledChildKeepsItsHistoryAndItsFiles(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(grantedChild("a", "*.txt")))
	w.Write("a.txt", "old\n")
	w.Write("b.txt", "old\n")
	w.play("a", llmtest.Sequence(llmtest.Calls(reads("a.txt"), reads("b.txt")), edits("b.txt", "old", "new"),
		edits("a.txt", "old", "new").Saying("Half-way there."), llmtest.Say("Now").Hang()))
	p := w.Start("-p", runJobFile)
	p.WaitFor("the edits", w.asked("a", 4))
	p.Kill()
	w.Write("b.txt", "old\n") // as if the kill had come between saving the record and changing the file
	w.Run("-c", "-p", "/teamworks reports "+w.job().ID).WantStdout("[stopped]", "files changed: a.txt\n", "Half-way there.")

	w.does("a")
	w.resume().WantCode(0).WantStdout("files changed: a.txt\n")
	celltest.Contains(t, w.seenBy("a"), "Half-way there.", "You were interrupted", "So far you have changed: a.txt")
}

// atTheGate has run three stages, of which only the second changed files.
func atTheGate(t *testing.T) teamWorld {
	w := newTeam(t, `{"stages":[{"agents":[`+plainChild("scout")+`]},{"agents":[`+grantedChild("maker", "old.txt")+`]},
		{"gate":true,"agents":[`+plainChild("critic")+`]},{"agents":[`+plainChild("last")+`]}]}`, celltest.AnyBreaks())
	w.Write("old.txt", "old\n")
	w.does("maker", writes("made.txt", "one\n"), reads("old.txt"), edits("old.txt", "old", "new"))
	w.Run("-p", runJobFile).WantCode(3)
	return w
}

func TestUndoneStageRunsAgain(t *testing.T) {
	t.Parallel()
	w := atTheGate(t)
	w.Run("-c", "-p", "/undo").WantCode(0)
	w.Run("-c", "-p", "/teamworks reports "+w.job().ID).WantStdout("maker [undone]", "critic [undone]", "scout [ok]")
	w.wantFiles("maker")

	w.Write("made.txt", "the user's\n")
	w.does("maker", writes("made.txt", "two\n"), writes("other.txt", "two\n"))
	w.resume().WantCode(3)
	celltest.Contains(t, w.seenBy("maker"), "The user undid your work", "not yours to change")
	w.wantFiles("maker", "other.txt")
	w.WantFile("made.txt", "the user's\n")
	w.wantRequests("scout", 1)
	w.wantRequests("critic", 2)
}

func TestRedoneStageDoesNotRunAgain(t *testing.T) {
	t.Parallel()
	w := atTheGate(t)
	w.Run("-c", "-p", "/undo").WantCode(0)
	w.Run("-c", "-p", "/redo").WantCode(0)
	w.resume().WantCode(0).WantStdout("files changed: made.txt, old.txt", "Report of maker.", "Report of last.")
	w.wantRequests("maker", 4)
}

func TestUndoOfALaterStageLeavesTheEarlierOnes(t *testing.T) {
	t.Parallel()
	w := atTheGate(t)
	w.does("last", writes("made.txt", "two\n"))
	w.supervises(twRun)
	w.Run("--yes", "-c", "-p", "Go on.").WantCode(0)
	w.Run("-c", "-p", "/undo").WantCode(0)
	w.wantStatus(job.Waiting)
	w.wantFiles("maker", "made.txt", "old.txt")
	w.wantFiles("last")

	w.does("last", writes("made.txt", "three\n"))
	w.resume().WantCode(0)
	w.WantFile("made.txt", "three\n")
	w.wantRequests("maker", 4)
}

func TestResumeDoesNotReportAFileThatTheUserDeleted(t *testing.T) {
	t.Parallel()
	w := atTheGate(t)
	if err := os.Remove(w.Path("made.txt")); err != nil {
		t.Fatal(err)
	}
	w.resume().WantCode(0)
	w.wantFiles("maker", "old.txt")
	w.wantRequests("maker", 4)
}
