package e2e

import (
	"syscall"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/sys/proc/proctest"
	"cell/internal/team/job"
)

// overlap is cell at its terminal with three things under way. The first turn
// started a background command and a background job. The second has written
// b.txt, and is in a foreground command. The job goes on once releaseFile exists.
type overlap struct {
	teamWorld
	t                      *testing.T
	term                   *celltest.Terminal
	session, jobID         string
	background, foreground *proctest.Witness
	check                  *proctest.Witness // nil if the job has not got that far
}

// eachOverlap runs a test with the job waiting for a child's model, and with it in its check.
func eachOverlap(t *testing.T, test func(*testing.T, overlap)) {
	t.Parallel()
	for name, inCheck := range map[string]bool{"child": false, "check": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newOverlap(t, inCheck))
		})
	}
}

func newOverlap(t *testing.T, inCheck bool) overlap {
	t.Helper()
	check := proctest.NewWitness(t)
	w := newTeam(t, jobWithHeldCheck(check, plainChild("quick")+","+plainChild("slow")), celltest.AnyBreaks())
	o := overlap{teamWorld: w, t: t, background: proctest.NewWitness(t), foreground: proctest.NewWitness(t)}
	w.play("slow", llmtest.Always(llmtest.Say("Report of slow.")))
	if !inCheck {
		w.hold("slow", 0, func() bool { return w.Exists(releaseFile) })
	}
	w.play(supervisorRole, func(*llmtest.Request) llmtest.Reply {
		w.supervises(twNew, twBg) // the rest of the turn
		return execCall(o.background.Watch("sleep 999 | cat"), true)
	})
	o.term = w.Terminal("--yes")
	converse(o.term, "Start things.", "Supervised.")
	o.session, o.jobID = w.Session(), w.job().ID
	o.term.Until("both children", func() bool { return w.job().Finished("quick") && w.asked("slow", 1)() })
	if inCheck {
		o.check = check
		wantAlive(t, "the check", check)
	}

	w.play(supervisorRole, llmtest.Sequence(writes("b.txt", "b\n"), runs(o.foreground.Watch("sleep 999 | cat"))))
	o.term.Enter("Keep busy.")
	wantAlive(t, "the turn's command", o.foreground)
	o.wantBackgroundRunning()
	return o
}

func (o overlap) wantBackgroundRunning() {
	o.t.Helper()
	wantAlive(o.t, "the background command", o.background)
	o.wantStatus(job.Running)
	if o.check != nil {
		wantAlive(o.t, "the check", o.check)
	}
}

func (o overlap) cancelTurn() {
	o.t.Helper()
	o.term.Type(keyEsc)
	o.term.WaitText("[cancelled]")
	o.term.WaitPrompt()
	wantEnded(o.t, "the turn's command", o.foreground)
}

// clearTheWayFor shows that a command is refused during the turn, and then
// during the job, and that a refusal disturbs nothing. It stops each in turn.
func (o overlap) clearTheWayFor(command string) {
	o.t.Helper()
	o.term.Enter(command)
	o.term.WaitText("a turn is running")
	wantAlive(o.t, "the turn's command", o.foreground)
	o.cancelTurn()

	converse(o.term, command, "is running; wait for it, or use")
	o.wantBackgroundRunning()
	o.WantFile("b.txt", "b\n")

	outputOf(o.term, "/teamworks stop "+o.jobID)
	o.wantStatus(job.Waiting)
	if o.check != nil {
		wantEnded(o.t, "the check", o.check)
	}
	wantAlive(o.t, "the background command", o.background)
}

// wantNothingLeft is for after cell has ended.
func (o overlap) wantNothingLeft() {
	o.t.Helper()
	wantEnded(o.t, "the turn's command", o.foreground)
	wantEnded(o.t, "the background command", o.background)
	if o.check != nil {
		wantEnded(o.t, "the check", o.check)
	}
}

// resumeSession runs a turn of the session in a new process, and returns what the model was sent.
func (o overlap) resumeSession() string {
	o.t.Helper()
	o.play(supervisorRole, llmtest.Sequence(llmtest.Say("Resumed.")))
	o.Run("--session", o.session, "-p", "Where were we?").WantAnswer("Resumed.")
	return o.seenBy(supervisorRole)
}

// finishJob resumes the job in a new process. The child that had finished must not run again.
func (o overlap) finishJob() {
	o.t.Helper()
	o.Write(releaseFile, "")
	o.Run("--yes", "--session", o.session, "-p", "/teamworks resume "+o.jobID).
		WantCode(0).WantStdout("Report of quick.", "Report of slow.")
	o.wantRequests("quick", 1)
}

func TestOverlapEscStopsOnlyTheTurn(t *testing.T) {
	eachOverlap(t, func(t *testing.T, o overlap) {
		o.cancelTurn()
		o.wantBackgroundRunning()

		o.Write(releaseFile, "")
		waitJobCompleted(o.term)
		o.wantStatus(job.Completed)
		o.wantRequests("slow", 1)
		wantAlive(t, "the background command", o.background)

		leaveTerminal(o.term)
		o.wantNothingLeft()
		o.WantFile("b.txt", "b\n")
		celltest.Contains(t, o.resumeSession(), "Start things.", "Keep busy.", "completed; its reports are ready")
	})
}

func TestOverlapUndo(t *testing.T) {
	eachOverlap(t, func(t *testing.T, o overlap) {
		o.clearTheWayFor("/undo")

		celltest.Contains(t, outputOf(o.term, "/undo"), "b.txt")
		if o.Exists("b.txt") {
			t.Error("b.txt outlasted the undo of the turn that made it")
		}
		wantAlive(t, "the background command", o.background)

		leaveTerminal(o.term)
		o.wantNothingLeft()
		sent := o.resumeSession()
		celltest.Contains(t, sent, "Start things.")
		celltest.Lacks(t, sent, "Keep busy.")
		o.finishJob()
	})
}

func TestOverlapNew(t *testing.T) {
	eachOverlap(t, func(t *testing.T, o overlap) {
		o.clearTheWayFor("/new")

		o.term.Enter("/new")
		o.term.WaitText("Stop and leave?")
		wantAlive(t, "the background command, until the answer", o.background)
		o.term.Enter("y")
		outputOf(o.term, "/jobs")
		wantEnded(t, "the old session's background command", o.background)
		o.play(supervisorRole, llmtest.Sequence(llmtest.Say("A clean slate.")))
		converse(o.term, "Anything there?", "A clean slate.")
		celltest.Lacks(t, o.seenBy(supervisorRole), "Start things.", "Keep busy.", "sleep 999", o.jobID)

		leaveTerminal(o.term)
		o.wantNothingLeft()
		o.WantFile("b.txt", "b\n")
		sent := o.resumeSession()
		celltest.Contains(t, sent, "Start things.", "Keep busy.")
		celltest.Lacks(t, sent, "Anything there?")
		o.finishJob()
	})
}

func TestOverlapExit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		leave func(*celltest.Terminal)
		code  int
	}{
		"command": {func(term *celltest.Terminal) { term.Enter("/exit") }, 0},
		"SIGHUP":  {func(term *celltest.Terminal) { term.Signal(syscall.SIGHUP) }, 129},
	} {
		t.Run(name, func(t *testing.T) {
			eachOverlap(t, func(t *testing.T, o overlap) {
				c.leave(o.term)
				o.term.Wait().WantCode(c.code)

				o.term.WantSane()
				o.wantNothingLeft()
				o.wantStatus(job.Waiting)
				o.WantFile("b.txt", "b\n")
				celltest.Contains(t, o.resumeSession(), "Start things.", "Keep busy.")
				o.finishJob()
			})
		})
	}
}
