package export

import (
	"cmp"
	"fmt"
	"strings"

	"cell/internal/team/job"
	"cell/internal/ui/export/record"
)

type jobView struct {
	record.Job
	Anchor   string
	Steps    []stageView
	Failures []failure
	// Trouble is why the job failed or waits, unless a check shows that.
	Trouble string
}

type stageView struct {
	job.Stage
	Anchor string
	Agents []agentView
	// Passed and Holding say that the job has gone through the stage's pause, or waits at it.
	Passed, Holding bool
	CheckStatus     string
	// CheckOutput and CheckReason are set if the check failed when it last ran.
	CheckOutput, CheckReason string
}

func (s stageView) checkAnchor() string { return s.Anchor + "c" }

type agentView struct {
	*record.Child
	Anchor     string
	Status     string
	Reason     string // why it failed
	Summary    markup
	Transcript conversation
}

// job is given an anchor made of numbers, since names may hold anything.
func (r *renderer) job(anchor string, j record.Job) jobView {
	view := jobView{Job: j, Anchor: anchor, Trouble: j.Error}
	explained := false
	for n, s := range j.Stages() {
		stage := newStage(fmt.Sprint(anchor, "s", n+1), j.Job, n, s)
		for k, name := range s.Workers {
			if j.Children[name] == nil {
				continue
			}
			agent := r.agent(fmt.Sprint(stage.Anchor, "a", k+1), j.Children[name])
			stage.Agents = append(stage.Agents, agent)
			view.Failures = append(view.Failures, agent.failures()...)
			explained = explained || agent.Status == job.ChildFailed
		}
		if stage.CheckStatus == job.ChildFailed {
			view.Trouble = ""
			view.Failures = append(view.Failures,
				failure{stage.checkAnchor(), "Check of " + stage.Name, s.Check, stage.CheckReason})
		}
		view.Steps = append(view.Steps, stage)
	}
	if j.Status == job.Failed && !explained {
		view.Failures = append(view.Failures, failure{Anchor: anchor, Where: j.ID, Reason: firstLines(j.Error)})
	}
	return view
}

// newStage says how far a job has got with its nth stage, from 0.
func newStage(anchor string, j *job.Job, n int, s job.Stage) stageView {
	stage := stageView{Stage: s, Anchor: anchor, CheckStatus: "pending"}
	stage.Name = cmp.Or(s.Name, "agents")
	stage.Holding = j.Status == job.Waiting && j.NextStage == n+1 && j.Error == "" && !j.Stopped
	stage.Passed = j.NextStage > n && !stage.Holding || j.Status == job.Completed
	// The error of a job that waits on a check quotes the command, and then its output.
	output := j.Error
	if _, after, quotes := strings.Cut(j.Error, "\n$ "+s.Check+"\n"); quotes {
		output = after
	}
	switch {
	case j.NextStage > n:
		stage.CheckStatus = job.ChildOK
	case j.NextStage < n || s.Check == "":
	case j.Status == job.Waiting && j.Error != "" && !j.Stopped:
		stage.CheckStatus, stage.CheckOutput = job.ChildFailed, j.Error
		stage.CheckReason = cmp.Or(explanation(output), firstLines(output))
	case j.Retry != nil:
		stage.CheckStatus, stage.CheckOutput = job.ChildFailed, j.Retry.Output
		stage.CheckReason = cmp.Or(explanation(j.Retry.Output), firstLines(j.Retry.Output))
	}
	return stage
}

func (r *renderer) agent(anchor string, child *record.Child) agentView {
	view := agentView{
		Child:      child,
		Anchor:     anchor,
		Status:     cmp.Or(child.Report.Status, "pending"),
		Transcript: r.conversation(anchor+"m", child.Conversation),
	}
	summary := child.Report.Summary
	if view.Status == job.ChildFailed { // its report begins with why
		view.Reason, summary, _ = strings.Cut(summary, "\n")
		if inner, bracketed := strings.CutPrefix(view.Reason, "["); bracketed {
			view.Reason = strings.TrimSuffix(inner, "]")
		}
	}
	view.Summary = r.markdown(summary)
	return view
}

// failures are those of its calls, and then its own.
func (a agentView) failures() (all []failure) {
	failed := a.Status == job.ChildFailed
	for i, e := range a.Transcript.Failed {
		if failed && e.Class == "note" && i == len(a.Transcript.Failed)-1 {
			break // the note on why it stopped, which its report repeats
		}
		f := e.failure()
		f.Where = a.Name + ", " + strings.ToLower(f.Where)
		all = append(all, f)
	}
	if failed {
		all = append(all, failure{Anchor: a.Anchor, Where: a.Name, Reason: firstLines(a.Reason)})
	}
	return all
}
