package e2e

import (
	"strings"
	"sync/atomic"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/team/job"
)

// holdFor keeps a role's reply in that round back until release is called.
func (w teamWorld) holdFor(role string, round int) (release func()) {
	var released atomic.Bool
	w.hold(role, round, released.Load)
	return func() { released.Store(true) }
}

// inBackground starts job.json from the prompt, and returns its id.
func (w teamWorld) inBackground(term *celltest.Terminal) string {
	term.Enter("/teamworks workflow job.json")
	term.WaitText("start it with")
	term.Enter("/teamworks run_bg " + w.job().ID)
	term.WaitText("is running in the background")
	return w.job().ID
}

func TestTerminalWatchesAndSteersAChild(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a")))
	w.does("a", writes("one.txt", "early\n"), writesEscapes("two.txt", "late"))
	release := w.holdFor("a", 1)
	term := w.Terminal()
	id := w.inBackground(term)
	term.Until("the second request", w.asked("a", 2))

	term.Enter("/teamworks watch " + id + ":a")
	term.WaitText("● write one.txt", "+early", "esc stops watching "+id+"/a")
	term.Enter("/notices send tw-typo/a Use tabs.")
	term.WaitText(`no job "tw-typo"`)
	term.Enter("/notices send " + id + "/a Use tabs.")
	term.WaitText("sent to " + id + "/a")
	release()
	term.WaitText("● write two.txt", "+late", "\n> Use tabs.", id+"/a ended [ok]")
	term.Until("the watch to end", func() bool { return !strings.Contains(term.Screen(), "esc stops") })

	celltest.Contains(t, w.seenBy("a"), "Use tabs.")
	celltest.Lacks(t, term.Stdout(), "late\x1b[2J", "\x1b]0;title")
	if n := strings.Count(term.Text(), "● write one.txt"); n != 1 {
		t.Errorf("the first call is shown %d times:\n%s", n, term.Text())
	}
}

func TestEndingAWatchLeavesTheTurnRunning(t *testing.T) {
	t.Parallel()
	for name, key := range map[string]string{"Esc": keyEsc, "Ctrl+C": ctrl('C')} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newTeam(t, together(plainChild("a")))
			w.supervises(twNew, twRun)
			w.does("a", writes("one.txt", "unwatched\n"))
			release := w.holdFor("a", 0)
			term := w.Terminal("--yes")
			term.Enter("go")
			term.Until("the child's request", w.asked("a", 1))
			term.Enter("/teamworks watch " + w.job().ID)
			term.WaitText("esc stops watching")
			term.Type(key)
			term.WaitText("no longer watching", "esc cancels")
			release()
			term.WaitText("Supervised.")
			w.wantStatus(job.Completed)
			celltest.Lacks(t, term.Text(), "+unwatched")
		})
	}
}

func TestTerminalStopsOneChild(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a"), plainChild("b")))
	w.play("a", llmtest.Always(llmtest.Say("Partial").Hang()))
	w.does("b")
	release := w.holdFor("b", 0)
	term := w.Terminal()
	id := w.inBackground(term)
	term.Until("the child's request", w.asked("a", 1))
	term.Enter("/teamworks watch " + id + "/a")
	term.WaitText("esc stops watching")

	term.Type("/teamworks stop " + id + ":\t")
	term.WaitText(id+":a", id+":b")
	term.Enter("a")
	term.WaitText("stopped "+id+"/a", id+"/a ended [stopped]")
	term.Enter("/notices send " + id + "/a go on")
	term.WaitText(id + "/a is not running")
	w.wantStatus(job.Running)
	release()
	celltest.Eventually(t, "the job to end", func() bool { return w.job().Status == job.Failed })
	if reports := w.job().Reports; reports["a"].Status != job.ChildStopped || reports["b"].Status != job.ChildOK {
		t.Errorf("the reports are %+v", reports)
	}
}

func TestAJobsEndWakesTheModelAndKeepsTheDraft(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a")))
	w.does("a")
	release := w.holdFor("a", 0)
	term := w.Terminal()
	term.Enter("/teamworks wake on")
	term.WaitText("wake: on")
	id := w.inBackground(term)
	term.Type("half a thou")
	term.WaitRow("> half a thou", 13)
	release()
	term.WaitText("wakes the model", "Report of (supervisor).", " out")
	term.WaitRow("> half a thou", 13)
	celltest.Contains(t, w.seenBy(supervisorRole), wakeNote, id+" completed")
	celltest.Lacks(t, w.seenBy(supervisorRole), "half a thou")

	term.Enter("ght")
	term.Until("the message", w.asked(supervisorRole, 2))
	celltest.Contains(t, w.seenBy(supervisorRole), "half a thought")
}

func TestWhatWakesNobody(t *testing.T) {
	t.Parallel()
	for name, happen := range map[string]func(teamWorld, *celltest.Terminal){
		"a job in the foreground": func(_ teamWorld, term *celltest.Terminal) {
			term.Enter(runJobFile)
			term.WaitText("1/1 done")
		},
		"a job that was stopped": func(w teamWorld, term *celltest.Terminal) {
			w.play("a", llmtest.Always(llmtest.Say("Partial").Hang()))
			term.Enter("/teamworks stop " + w.inBackground(term))
			term.WaitText("stopped; running it again")
		},
		"an end after a cancelled turn": func(w teamWorld, term *celltest.Terminal) {
			w.does("a")
			release := w.holdFor("a", 0)
			w.inBackground(term)
			w.play(supervisorRole, llmtest.Sequence(llmtest.Say("Partial").Hang()))
			term.Enter("go")
			term.WaitText("Partial")
			term.Type(keyEsc)
			term.WaitText("[cancelled]")
			w.roles.Delete(supervisorRole)
			release()
			term.WaitText("reports are ready")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newTeam(t, together(plainChild("a")))
			w.Set("teamwork_wake", true)
			term := w.Terminal()
			happen(w, term)
			term.Enter("anything new?")
			term.WaitText("Report of (supervisor).")
			celltest.Lacks(t, w.seenBy(supervisorRole), wakeNote)
		})
	}
}
