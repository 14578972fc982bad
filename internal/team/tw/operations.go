package tw

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"

	"cell/internal/safety/effect"
	"cell/internal/sys/text"
	"cell/internal/team/job"
	"cell/internal/tool"
)

// store plans to make a job from the arguments or their file, and hand it to keep.
func (c *call) store(keep func(*job.Job) (string, error)) (*tool.Plan, error) {
	if c.Path.Value == "" && len(c.fields) > 0 {
		j, err := c.jobs.Planner().Plan(c.fields)
		return c.answer(false, func(int) (string, error) { return keep(j) }), err
	}
	if c.fields.Has("list") || c.fields.Has("workflow") {
		return nil, errors.New("path: cannot go with list or workflow; give one of them")
	}
	path, err := c.jobs.Team.Workspace.Resolve(cmp.Or(c.Path.Value, job.DefaultFile))
	plan := c.answer(false, func(int) (string, error) {
		j, err := c.jobs.PlanFile(path, c.fields)
		if err != nil && c.Path.Value == "" {
			err = fmt.Errorf("with no list, workflow or path the default file is read: %w", err)
		}
		if err != nil {
			return "", err
		}
		return keep(j)
	})
	plan.Effects.Reads = []string{path}
	return plan, err
}

func (c *call) add(j *job.Job) (string, error) {
	if err := c.jobs.Team.Add(j); err != nil {
		return "", err
	}
	return fmt.Sprintf("created %s with %s; run starts it", j.ID, text.Count(len(j.List), "worker")), nil
}

func (c *call) replan(plan *job.Job) (string, error) {
	j, err := c.jobs.Own(c.ID.Value)
	if err == nil {
		j, err = c.jobs.Store.Replan(j.ID, plan)
	}
	if err != nil {
		return "", err
	}
	return "edited " + Headline(j), nil
}

func (c *call) reuse() (*tool.Plan, error) {
	id, worker, ok := CutWorker(c.From.Value)
	if !ok {
		return nil, errors.New(`from: must be "JOB/worker"; history lists them`)
	}
	delete(c.fields, "work-type") // of no account with one child
	c.fields.Set("reuse", id+"/"+worker)
	j := &job.Job{WorkType: job.Serial}
	err := c.jobs.Planner().Append(j, c.fields)
	return c.answer(false, func(int) (string, error) { return c.add(j) }), err
}

func (c *call) stop(int) (string, error) {
	err := c.jobs.Team.Stop(c.ID.Value)
	j, unknown := c.jobs.Own(c.ID.Value)
	if err := cmp.Or(unknown, err); err != nil {
		return "", err
	}
	return Headline(j), nil
}

func (c *call) remove(int) (string, error) {
	j, err := c.jobs.Own(c.ID.Value)
	switch {
	case err != nil:
		return "", err
	case j.Status == job.Completed:
		return "", fmt.Errorf("%s is completed, and its reports are kept; only the user can remove it", j.ID)
	case c.Worker.Value != "":
		return "removed " + j.ID + "/" + c.Worker.Value, c.jobs.Store.RemoveChild(j.ID, c.Worker.Value)
	}
	return "removed " + j.ID, c.jobs.Store.Remove(j.ID)
}

func (c *call) status() (*tool.Plan, error) {
	s, j, err := c.jobs.Find(c.ID.Value)
	if err != nil {
		return nil, err
	}
	plan := c.answer(true, func(int) (string, error) {
		j, err := s.Get(j.ID)
		if err != nil {
			return "", err
		}
		return c.jobs.Status(j), nil
	})
	plan.Waits = j.Status == job.Running
	return plan, nil
}

func (c *call) run() (*tool.Plan, error) {
	js := c.jobs
	shown, err := js.Own(c.ID.Value)
	if err == nil {
		err = shown.Changeable() // nobody is asked about a job that cannot start
	}
	if err != nil {
		return nil, err
	}
	id := shown.ID
	effects := effect.Set{Actions: []effect.Action{{Detail: js.Status(shown)}}}
	return &tool.Plan{Effects: effects, Run: func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		if now, _ := js.Store.Get(id); now != shown {
			return tool.Result{}, fmt.Errorf("%s changed while this call waited; run it again", id)
		}
		if c.Background.Value {
			return tool.Result{Text: id + " is running in the background; notices tell its progress"}, js.Team.Start(ctx, id)
		}
		j, err := js.Team.Run(ctx, id)
		if err != nil {
			return tool.Result{}, err
		}
		room := rt.Limit - footer
		out := js.Outcome(j, room)
		if len(out) > room {
			out = text.Head(out, room) + "\n(cut; history lists the workers, and report gives each one's whole)"
		}
		return tool.Result{Text: out, IsError: j.Status == job.Failed, Untrusted: true}, nil
	}}, nil
}
