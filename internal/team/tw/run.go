package tw

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cell/internal/safety/effect"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
	"cell/internal/team"
	"cell/internal/team/job"
	"cell/internal/tool"
)

// rule is the allow or deny rule that names the start of a job.
const rule = "tw"

// run plans to start a stored job, or one that the arguments describe. That is stored only once it is approved.
func (c *call) run() (*tool.Plan, error) {
	j, err := c.toRun()
	if err != nil {
		return nil, err
	}
	allReadOnly := c.jobs.Team.Config().Mode.ChangesNothing()
	start := effect.Action{Detail: c.jobs.Status(j), Rule: rule, Harmless: harmless(j, allReadOnly)}
	start.Agents = make([]string, len(j.List))
	for i, child := range j.List {
		if child.Kind != nil {
			start.Agents[i] = child.Kind.Name
		}
	}
	plan := &tool.Plan{Effects: effect.Set{Actions: []effect.Action{start}}}
	if j.ID == "" && c.Path.Value == "" {
		var names []string
		for _, child := range j.List {
			names = append(names, child.Name)
		}
		plan.Title = "run " + text.Excerpt(strings.Join(names, ", "), shortTask)
	}
	plan.Run = func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		if allReadOnly {
			ctx = team.AllReadOnly(ctx)
		}
		return c.start(ctx, j, rt.Limit-footer)
	}
	return plan, nil
}

// harmless reports whether a job can change nothing: it has no check, and only read-only children.
func harmless(j *job.Job, allReadOnly bool) bool {
	mayWrite := func(c job.Child) bool { return !c.ReadOnly && !allReadOnly }
	hasCheck := func(s job.Stage) bool { return s.Check != "" }
	return !slices.ContainsFunc(j.List, mayWrite) && !slices.ContainsFunc(j.Stages(), hasCheck)
}

// toRun returns the job that run means. One that is not stored has no id.
func (c *call) toRun() (*job.Job, error) {
	given, err := c.givenPlan()
	switch {
	case err != nil:
		return nil, err
	case c.ID.Value == "" && given == nil:
		return nil, fmt.Errorf("%w, unless you give a list or a workflow", tool.Missing("id"))
	case c.ID.Value == "":
		return given, nil
	}
	stored, err := c.jobs.Own(c.ID.Value)
	// Some models repeat the plan that they gave to new.
	repeated := err == nil && given != nil &&
		reflect.DeepEqual(given.List, stored.List) && reflect.DeepEqual(given.Workflow, stored.Workflow)
	if !repeated && (given != nil || c.fields.Has("workspace") || c.fields.Has("read_only")) {
		return nil, errors.New("id: cannot go with a plan. Leave it out to run a new job, or use edit to change a stored one")
	}
	if err != nil {
		return nil, err
	}
	return stored, stored.Changeable() // nobody is asked about a job that cannot start
}

// givenPlan returns the job that the arguments or their file describe, or nil.
func (c *call) givenPlan() (*job.Job, error) {
	inline := slices.ContainsFunc([]string{"list", "workflow", "stages"}, c.fields.Has)
	switch {
	case c.Path.Value == "" && !inline:
		return nil, nil
	case c.Path.Value == "":
		return c.jobs.Planner().Plan(c.fields)
	case inline:
		return nil, errPathAndPlan
	}
	// The question shows the plan, so the file is read before the gate sees the call.
	ws := c.jobs.Team.Workspace
	path, err := ws.Resolve(c.Path.Value)
	if err != nil {
		return nil, err
	}
	if ws.Unreadable(path) != "" || workspace.IsEnvFile(path) || workspace.IsEnvFile(c.Path.Value) {
		return nil, fmt.Errorf("path: %.100q may hold secrets, so run does not read it", c.Path.Value)
	}
	return c.jobs.PlanFile(path, c.fields)
}

// start runs the job that was approved, and gives its outcome in about room bytes.
func (c *call) start(ctx context.Context, approved *job.Job, room int) (tool.Result, error) {
	js := c.jobs
	if approved.ID == "" {
		if err := js.Team.Add(approved); err != nil {
			return tool.Result{}, err
		}
	}
	id := approved.ID
	now, _ := js.Store.Get(id)
	if now != approved {
		return tool.Result{}, fmt.Errorf("%s changed while this call waited; run it again", id)
	}
	if c.Background.Value {
		return tool.Result{Text: id + " is running in the background; notices tell its progress"}, js.Team.Start(ctx, id)
	}
	j, err := js.Team.Run(ctx, id)
	if err != nil {
		return tool.Result{}, err
	}
	js.Team.Supervisor.Reported(id, true)
	out := js.Outcome(j, room)
	if len(out) > room {
		out = text.Head(out, room) + "\n(cut; history lists the workers, and report gives each one's whole)"
	}
	return tool.Result{Text: out, IsError: j.Status == job.Failed, Untrusted: true}, nil
}
