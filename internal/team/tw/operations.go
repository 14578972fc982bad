package tw

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"

	"cell/internal/sys/text"
	"cell/internal/team/job"
	"cell/internal/tool"
)

var errPathAndPlan = errors.New("path: cannot go with list or workflow; give one of them")

// store plans to make a job from the arguments or their file, and hand it to keep.
func (c *call) store(keep func(*job.Job) (string, error)) (*tool.Plan, error) {
	if c.Path.Value == "" && len(c.fields) > 0 {
		j, err := c.jobs.Planner().Plan(c.fields)
		return c.answer(false, func(int) (string, error) { return keep(j) }), err
	}
	if c.fields.Has("list") || c.fields.Has("workflow") {
		return nil, errPathAndPlan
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
	id, worker, ok := job.CutWorker(c.From.Value)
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
	id, worker := c.ID.Value, c.Worker.Value
	if _, err := c.jobs.Own(id); err != nil {
		return "", err
	}
	if worker != "" {
		return "stopped " + id + "/" + worker, c.jobs.Team.StopChild(id, worker)
	}
	if err := c.jobs.Team.Stop(id); err != nil {
		return "", err
	}
	j, err := c.jobs.Own(id)
	if err != nil {
		return "", err
	}
	c.jobs.Team.Supervisor.Reported(id, true)
	return Standing(j), nil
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

// reports also withdraws the progress notices of a job that has ended, once it is read whole.
func (c *call) reports(q Query, room int) (string, error) {
	j, err := c.jobs.Store.Get(q.ID)
	if err == nil && j.Status != job.Running && q.Worker == "" {
		c.jobs.Team.Supervisor.Reported(j.ID, false) // the reports do not say how it ended
	}
	return c.jobs.Reports(q, room)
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
