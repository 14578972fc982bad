package tw

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cell/internal/sys/text"
	"cell/internal/team/job"
)

// Query chooses jobs and children.
type Query struct {
	ID, Worker string
	Limit      int  // keep only the latest; 0 is the default
	Full       bool // do not shorten reports
	All        bool // include this directory's other sessions
}

const (
	defaultLimit = 20
	shortReport  = 600
	shortTask    = 160
)

// found is a job, or one child of it, and where that is stored.
type found struct {
	store *job.Store
	job   *job.Job
	child *job.Child
}

// jobs returns the jobs of a query, oldest first.
func (js Jobs) matching(q Query) (jobs []found, err error) {
	if q.ID != "" {
		s, j, err := js.Find(q.ID)
		return []found{{store: s, job: j}}, err
	}
	stores := []*job.Store{js.Store}
	if q.All {
		stores = append(js.Team.Siblings(), js.Store)
	}
	for _, s := range stores {
		for _, j := range s.All() {
			jobs = append(jobs, found{store: s, job: j})
		}
	}
	slices.SortStableFunc(jobs, func(a, b found) int { return cmp.Compare(a.job.CreatedAt, b.job.CreatedAt) })
	return jobs, nil
}

func (js Jobs) children(q Query) (children []found, err error) {
	jobs, err := js.matching(q)
	if err != nil {
		return nil, err
	}
	for _, f := range jobs {
		for i, c := range f.job.List {
			if q.Worker == "" || c.Name == q.Worker {
				children = append(children, found{f.store, f.job, &f.job.List[i]})
			}
		}
	}
	if len(children) == 0 && q.ID != "" && q.Worker != "" {
		return nil, jobs[0].job.NoChild(q.Worker)
	}
	return children, nil
}

// latest describes the last of the items, one after another. One job is shown whole.
func latest(items []found, q Query, noun string, describe func(found) string) string {
	limit := q.Limit
	if limit <= 0 {
		limit = defaultLimit
		if q.ID != "" {
			limit = len(items)
		}
	}
	var lines []string
	if older := len(items) - limit; older > 0 {
		items = items[older:]
		lines = []string{fmt.Sprintf("(%s left out; raise the limit for more)", text.Count(older, "older "+noun))}
	}
	for _, f := range items {
		lines = append(lines, describe(f))
	}
	return cmp.Or(strings.TrimSpace(strings.Join(lines, "\n")), "no "+noun+"s")
}

// List is a line for each job.
func (js Jobs) List(q Query) (string, error) {
	jobs, err := js.matching(q)
	if err != nil {
		return "", err
	}
	return latest(jobs, q, "job", func(f found) string {
		if f.store != js.Store {
			return Headline(f.job) + "  session " + f.job.SessionID
		}
		return Headline(f.job)
	}), nil
}

// Headline is a job in one line.
func Headline(j *job.Job) string {
	done, kind := 0, j.WorkType
	for _, c := range j.List {
		if j.Finished(c.Name) {
			done++
		}
	}
	if j.Workflow != nil {
		kind = strings.TrimSpace(kind + " " + j.Workflow.Name)
	}
	if j.ID == "" {
		return fmt.Sprintf("new job  %s  %s", kind, text.Count(len(j.List), "worker"))
	}
	return fmt.Sprintf("%s  %s  %s  %d/%d done", j.ID, j.Status, kind, done, len(j.List))
}

// Standing is the headline, and why the job has not gone further.
func Standing(j *job.Job) string {
	why, stages := j.Error, j.Stages()
	switch {
	case why != "" || j.Status != job.Waiting:
	case j.Stopped:
		why = "stopped; running it again reruns only the unfinished children"
	case j.NextStage > 0 && j.NextStage <= len(stages) && stages[j.NextStage-1].Pause:
		why = "at the gate after stage " + stages[j.NextStage-1].Name + "; run it again to go on"
	}
	lines := []string{strings.TrimSpace(Headline(j) + "\n" + why)}
	for n, stage := range stages {
		if n < j.NextStage && stage.Check != "" {
			lines = append(lines, fmt.Sprintf("the check of stage %s passed: %s",
				stage.Name, text.Excerpt(stage.Check, shortTask)))
		}
	}
	return strings.Join(lines, "\n")
}

// Status is a job's standing and its plan. Checks, files and rules are never
// shortened, since a person approves a run by this text.
func (js Jobs) Status(j *job.Job) string {
	var b strings.Builder
	b.WriteString(Standing(j))
	for n, stage := range j.Stages() {
		if j.Workflow != nil {
			fmt.Fprintf(&b, "\nstage %s (%s)", stage.Name, stage.Mode)
			if n < j.NextStage {
				b.WriteString(": finished")
			}
		}
		for _, name := range stage.Workers {
			if c := j.Child(name); c != nil {
				js.describe(&b, j, c)
			}
		}
		if stage.Check != "" {
			b.WriteString("\n  check: " + stage.Check)
		}
		if stage.Retries > 0 {
			fmt.Fprintf(&b, "\n  retries: %d", stage.Retries)
		}
		if stage.Pause {
			b.WriteString("\n  gate: waits here")
		}
	}
	return b.String()
}

func (js Jobs) describe(b *strings.Builder, j *job.Job, c *job.Child) {
	fmt.Fprintf(b, "\n  %s [%s] %s", c.Name, state(j, c), text.Excerpt(c.Works, shortTask))
	var settings []string
	add := func(label, value string) {
		if value != "" {
			settings = append(settings, label+" "+value)
		}
	}
	if c.Kind != nil {
		add("agent", c.Kind.Name)
		if c.Model == "" {
			add("which asks for the model", c.Kind.Model)
		}
	}
	if c.ReadOnly {
		settings = append(settings, "read-only")
	}
	if c.Workspace == job.Own {
		settings = append(settings, "own workspace")
	}
	add("provider", c.Provider)
	add("model", c.Model)
	if c.Think != nil {
		add("think", c.Think.String())
	}
	add("reuses", c.Reuse)
	if c.Background == job.Prolegomena {
		add("given", "the conversation")
	}
	if len(settings) > 0 {
		b.WriteString("\n    " + strings.Join(settings, ", "))
	}
	if len(c.Editable) > 0 {
		b.WriteString("\n    may edit: " + strings.Join(c.Granted(js.Team.Workspace), ", "))
	}
	if c.EditRules != "" {
		b.WriteString("\n    rules: " + strings.Join(strings.Fields(c.EditRules), " "))
	}
}

func state(j *job.Job, c *job.Child) string {
	if j.Status == job.Running && c.Stage == j.NextStage && !j.Finished(c.Name) {
		return "under way"
	}
	return cmp.Or(j.Reports[c.Name].Status, "pending")
}

// History is a line for each child, under the name by which it can be reused.
func (js Jobs) History(q Query) (string, error) {
	children, err := js.children(q)
	return latest(children, q, "worker", func(f found) string {
		return fmt.Sprintf("%s/%s [%s] %s",
			f.job.ID, f.child.Name, state(f.job, f.child), text.Excerpt(f.child.Works, shortTask))
	}), err
}
