package e2e

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// inConflict is a project in which the user has changed g and made.txt since the turn did.
func inConflict(t *testing.T) project {
	t.Parallel()
	p := newProject(t, "echo old-f >f; echo old-g >g")
	p.turn("echo new-f >f; echo new-g >g; echo made >made.txt")
	p.sh("echo mine >g; echo also-mine >>made.txt")
	before := p.state()
	p.enter("/undo").WantCode(1).WantStderr(
		"cannot undo, so nothing was changed: g, made.txt also changed outside the turn", "/undo skip", "/undo force")
	p.wantState(before)
	return p
}

func TestUndoSkipLeavesTheConflicts(t *testing.T) {
	p := inConflict(t)
	p.enter("/undo skip").WantCode(0).WantStdout(undidPart, "  restored f", "  left     g (", "  left     made.txt (")
	p.WantFile("f", "old-f\n")
	p.WantFile("g", "mine\n")
	p.WantFile("made.txt", "made\nalso-mine\n")
	p.enter("/redo").WantCode(0)
	p.WantFile("f", "new-f\n")
	p.WantFile("g", "mine\n")
}

func TestUndoForceKeepsWhatItReplaces(t *testing.T) {
	p := inConflict(t)
	kept := p.keptIn(p.enter("/undo force").WantCode(0).WantStdout(undidAll, "  restored g", "  removed  made.txt"))
	p.WantFile("g", "old-g\n")
	p.turn("true")
	if held := stateOf(t, kept).contents(); !held["mine\n"] || !held["made\nalso-mine\n"] {
		t.Errorf("%s holds %v", kept, held)
	}
}

func TestUndoTakesBackSeveralTurns(t *testing.T) {
	t.Parallel()
	p := newProject(t, "true")
	p.turn("echo 1 >f")
	first, messages := p.state(), len(p.Transcript())
	p.turn("echo 2 >f; echo 2 >g")
	p.calls()
	p.turn("mv f h")
	last := p.state()
	for _, input := range []string{"/undo 0", "/undo -1", "/undo 1.5", "/undo all", "/undo skip force", "/undo 1 2"} {
		if r := p.enter(input); r.Code == 0 {
			t.Fatalf("%s was accepted: %s", input, r)
		}
	}
	p.wantState(last)
	p.enter("/undo 3").WantCode(0)
	p.wantState(first)
	if len(p.Transcript()) != messages {
		t.Errorf("%d messages are left, want %d", len(p.Transcript()), messages)
	}
	for range 3 {
		p.enter("/redo").WantCode(0)
	}
	p.wantState(last)
	if r := p.enter("/undo 9"); r.Code == 0 && !strings.Contains(r.Stdout+r.Stderr, "nothing") {
		celltest.Contains(t, r.Stdout, "4 ") // it must say that there were fewer
	}
}

func TestAJobThatTheUserRunsIsItsOwnStep(t *testing.T) {
	t.Parallel()
	w := newTeam(t, `{"stages": [{"name": "only", "agents": [`+plainChild("writer")+`]}]}`, celltest.AnyBreaks())
	w.play(supervisorRole, llmtest.Sequence(writes("turn.txt", "turn\n"), llmtest.Say("Done.")))
	w.does("writer", writes("job.txt", "job\n"))
	w.Run("--yes", "-p", "Write.").WantAnswer("Done.")
	w.Run("-c", "--yes", "-p", runJobFile).WantCode(0)
	w.WantFile("job.txt", "job\n")

	w.Run("-c", "-p", "/undo").WantCode(0).WantStdout("undid the job "+w.job().ID, "  removed  job.txt")
	w.WantFile("turn.txt", "turn\n")
	celltest.Contains(t, w.Read(w.SessionFile(w.Session(), "messages.jsonl")), "Write.")
	w.Run("-c", "-p", "/undo").WantCode(0).WantStdout(undidAll, "  removed  turn.txt")
}

func TestUndoAfterAKilledUndoFinishesThatOneOnly(t *testing.T) {
	t.Parallel()
	for range 10 { // the kill may come too late
		p := newProject(t, "true")
		for i := range 400 {
			p.Write(fmt.Sprint("f", 100+i), fmt.Sprintln("old", i))
		}
		p.turn("echo first >first.txt")
		before := p.state()
		p.turn("for f in f???; do echo new >>$f; done")
		after := p.state()
		if !killMidUndo(p, after) {
			continue
		}
		r := p.enter("/undo").WantCode(0)
		celltest.Contains(t, r.Stdout+r.Stderr, "finished an interrupted /undo")
		p.wantState(before)
		p.wantNothingLost(after)
		p.enter("/undo").WantCode(0).WantStdout("  removed  first.txt")
		return
	}
	t.Fatal("no kill came in time")
}

// killMidUndo kills an /undo when it reaches the first or last file, and reports whether the other was still to do.
func killMidUndo(p project, after folderState) bool {
	pending := func(name string) bool {
		now, _ := describePath(p.Path(name))
		return now == after[name]
	}
	cell := p.Start("-c", "-p", "/undo")
	for pending("f100") && pending("f499") && cell.Stdout()+cell.Stderr() == "" {
		runtime.Gosched()
	}
	cell.Kill()
	return pending("f100") != pending("f499")
}
