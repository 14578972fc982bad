package e2e

import (
	"os"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/team/job"
)

// threeStages researches in parallel, makes a reviewed edit under a check and a
// gate, and ends with a child that takes over from the first.
func threeStages(t *testing.T) teamWorld {
	w := newTeam(t, `{"stages": [ // comments are allowed
		{"name": "research", "mode": "parallel", "agents": [`+plainChild("scout")+`,`+plainChild("reader")+`]},
		{"name": "build", "gate": true, "check": "sh check.sh", "agents": [`+grantedChild("builder", "a.txt")+`]},
		{"name": "finish", "agents": [{"name": "closer", "reuse": "scout", "works": "Sum up."}]}
	]}`)
	w.Write("a.txt", "old\n")
	w.Write("check.sh", "grep new a.txt\n")
	w.does("scout")
	w.hold("scout", 0, w.asked("reader", 1))
	w.does("builder", reads("a.txt"), edits("a.txt", "old", "new"))
	w.does("closer", writes("summary.txt", "summed\n"))
	return w
}

func (w teamWorld) wantAtTheGate() {
	w.t.Helper()
	w.wantStatus(job.Waiting)
	w.WantFile("a.txt", "new\n")
	w.wantRequests(reviewerRole, 1)
	w.wantRequests("closer", 0)
	celltest.Contains(w.t, w.seenBy("builder"), "Report of scout.", "Report of reader.")
}

func (w teamWorld) wantAllThreeDone() {
	w.t.Helper()
	w.wantStatus(job.Completed)
	w.WantFile("summary.txt", "summed\n")
	w.wantRequests("scout", 1)
	w.wantRequests("builder", 3)
	celltest.Contains(w.t, w.seenBy("closer"), "The task of scout.", "Report of builder.", "Sum up.")
}

func TestWorkflowHeadless(t *testing.T) {
	t.Parallel()
	w := threeStages(t)
	w.Run("--yes", "-p", runJobFile).WantCode(3).WantStdout(w.job().ID, "Report of builder.").WantStderr("/teamworks resume " + w.job().ID)
	w.wantAtTheGate()
	w.resume().WantCode(0).WantStdout("Report of closer.")
	w.wantAllThreeDone()
	w.wantRequests(supervisorRole, 0)
}

func TestWorkflowFromTheModel(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := threeStages(t)
		w.SetStyle(style)
		w.supervises(twNew, twRun)
		w.Run("--yes", "-p", "go").WantCode(3)
		w.wantResults(supervisorRole, "Report of builder.")
		w.wantAtTheGate()

		w.supervises(twRun)
		w.Run("-c", "-p", "Go on.")
		w.wantResults(supervisorRole, "nobody to ask")
		w.wantAtTheGate()

		w.supervises(twRun)
		w.Run("--yes", "-c", "-p", "Go on.").WantAnswer("Supervised.")
		w.wantResults(supervisorRole, "Report of closer.")
		w.wantAllThreeDone()
	})
}

func TestWorkflowFromTheTerminal(t *testing.T) {
	t.Parallel()
	w := threeStages(t)
	w.hold("scout", 0, func() bool { return w.Exists("go") })
	w.does("reader", reads("a.txt"))
	w.hold("reader", 1, func() bool { return w.Exists("go") })
	term := w.Terminal()
	term.Enter("/teamworks workflow job.json")
	term.WaitText("tw-")
	term.WaitPrompt()
	id := w.job().ID
	term.Enter("/teamworks run_bg " + id)
	term.WaitText("reader round 2", "scout round 1")
	term.WaitPrompt()
	term.Enter("/new")
	term.WaitText("the team " + id + " is running")
	w.Write("go", "")
	waitQuestion(term, "")
	term.WaitText("sh check.sh")
	term.Enter("y")
	term.Until("the gate", func() bool { return w.job().Status == job.Waiting })
	term.WaitPrompt()
	leaveTerminal(term)
	w.wantAtTheGate()

	term = w.Terminal("-c")
	term.Enter("/teamworks resume " + id)
	term.WaitText("Report of closer.")
	leaveTerminal(term)
	w.wantAllThreeDone()
}

func TestWorkflowStopsAtEsc(t *testing.T) {
	t.Parallel()
	w := newTeam(t, `{"work-type":"serial","list":[`+plainChild("quick")+`,`+plainChild("slow")+`]}`)
	w.play("slow", llmtest.Always(llmtest.Say("Now").Hang()))
	term := w.Terminal()
	term.Enter(runJobFile)
	term.Until("the second child", w.asked("slow", 1))
	term.Type(keyEsc)
	term.Until("the stop", func() bool { return w.job().Stopped })
	leaveTerminal(term)
	w.finishSlow()
}

func TestWorkflowWaitsOnAFailingCheck(t *testing.T) {
	t.Parallel()
	w := threeStages(t)
	w.Write("check.sh", "echo broken$((6*7)); exit 1\n")
	w.Run("-p", runJobFile).WantCode(3).WantStdout("nobody to ask")
	w.resume("--yes").WantCode(3).WantStdout("broken42")
	w.Run("-c", "-p", "What happened?").WantCode(0)
	celltest.Contains(t, w.seenBy(supervisorRole), `topic="gate"`, "broken42")

	w.Write("check.sh", "touch checked\n")
	w.resume("--yes").WantCode(3)
	w.wantAtTheGate()
	if !w.Exists("checked") || w.job().Error != "" {
		t.Errorf("the check ran again: %t; the job's error is %q", w.Exists("checked"), w.job().Error)
	}
	w.resume().WantCode(0)
	w.wantAllThreeDone()
}

func TestWorkflowExample(t *testing.T) {
	t.Parallel()
	example, err := os.ReadFile("../examples/ship-it.workflow.json")
	if err != nil {
		t.Fatal(err)
	}
	w := newTeam(t, string(example))
	writeBrokenModule(w.World)
	w.does("fixer", reads("calc/sum.go"), edits("calc/sum.go", "-=", "+="), edits("calc/sum.go", ":= 1", ":= 0"))
	w.does("notes", writes("PULL_REQUEST.md", "Fix Sum.\n"))
	w.Run("--allow", "go test", "-p", runJobFile).WantCode(3).WantStdout("Report of fixer.")
	wantFixedModule(w.World)
	w.wantRequests(reviewerRole, 1) // of both edits
	w.resume().WantCode(0)
	w.WantFile("PULL_REQUEST.md", "Fix Sum.\n")
	celltest.Contains(t, w.seenBy("notes"), "You take over from code.")
}
