package export

import (
	"cmp"
	"fmt"
	"html/template"

	"cell/internal/team/job"
)

type jobView struct {
	*job.Job
	Anchor string
	Steps  []stageView
}

type stageView struct {
	job.Stage
	Anchor string
	Agents []agentView
	// Passed and Holding say that the job has gone through the stage's pause, or waits at it.
	Passed, Holding bool
	CheckStatus     string
}

type agentView struct {
	job.Child
	Anchor       string
	Status       string
	Report       job.Report
	Summary      template.HTML
	Conversation conversation
	Problem      error // in reading its transcript
}

// team numbers its anchors, since names may hold anything.
func (r *renderer) team(jobs *job.Store) (views []jobView) {
	if jobs == nil {
		return nil
	}
	for i, j := range jobs.All() {
		view := jobView{Job: j, Anchor: fmt.Sprint("j", i+1)}
		for n, s := range j.Stages() {
			stage := stageView{Stage: s, Anchor: fmt.Sprint(view.Anchor, "s", n+1), CheckStatus: "pending"}
			stage.Name = cmp.Or(s.Name, "agents")
			stage.Holding = j.Status == job.Waiting && j.NextStage == n+1 && j.Error == "" && !j.Stopped
			stage.Passed = j.NextStage > n && !stage.Holding || j.Status == job.Completed
			if j.NextStage > n {
				stage.CheckStatus = job.ChildOK
			} else if j.NextStage == n && j.Status == job.Waiting && j.Error != "" {
				stage.CheckStatus = job.ChildFailed
			}
			for k, name := range s.Workers {
				child := j.Child(name)
				if child != nil {
					stage.Agents = append(stage.Agents, r.agent(fmt.Sprint(stage.Anchor, "a", k+1), jobs, j, *child))
				}
			}
			view.Steps = append(view.Steps, stage)
		}
		views = append(views, view)
	}
	return views
}

func (r *renderer) agent(anchor string, jobs *job.Store, j *job.Job, child job.Child) agentView {
	report := j.Reports[child.Name]
	view := agentView{
		Child:   child,
		Anchor:  anchor,
		Status:  cmp.Or(report.Status, "pending"),
		Report:  report,
		Summary: r.markdown(report.Summary),
	}
	messages, err := jobs.Messages(j.ID, child.Name)
	view.Conversation = r.conversation(anchor+"m", messages)
	if report.Status != "" {
		view.Problem = err
	}
	return view
}
