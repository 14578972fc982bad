package command

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"cell/internal/state/config"
	"cell/internal/sys/text"
	"cell/internal/team/job"
	"cell/internal/team/tw"
)

func teamworkCommands() []Command {
	return []Command{
		{
			Name:     "/teamworks",
			Usage:    "[FORM]",
			Summary:  "jobs of child agents; /teamworks help lists the forms",
			run:      teamworks,
			complete: completeTeamworks,
		},
	}
}

// teamCall is a run of /teamworks, with its first word taken off the arguments.
type teamCall struct {
	*call
	tw.Jobs
}

type teamForm struct {
	name, usage, summary string
	least, most          int // arguments
	run                  func(teamCall) error
}

func teamForms() []teamForm {
	return []teamForm{
		{
			"list", "", "this session's jobs; the default", 0, 0, func(c teamCall) error {
				return c.show(c.List(tw.Query{Limit: everything}))
			},
		},
		{
			"all", "", "the jobs of every session in this directory", 0, 0, func(c teamCall) error {
				return c.show(c.List(tw.Query{Limit: everything, All: true}))
			},
		},
		{"new", "[serial|parallel]", "make an empty job", 0, 1, teamCall.create},
		{"workflow", "[FILE] [run]", "make a job from a file, and perhaps run it", 0, 2, teamCall.workflow},
		{"run", "ID", "run a job, and print its reports", 1, 1, teamCall.resume},
		{"resume", "ID", "the same", 1, 1, teamCall.resume},
		{"run_bg", "ID", "run it in the background", 1, 1, teamCall.background},
		{"stop", "ID[/NAME]", "interrupt it, or one child", 1, 1, teamCall.stop},
		{"status", "ID", "its plan and progress", 1, 1, teamCall.status},
		{"watch", "ID/NAME", "a child's calls and diffs, as it makes them", 1, 1, teamCall.watch},
		{"wake", "[on|off]", "whether a background job's end gives the model a turn", 0, 1, teamCall.wake},
		{"rm", "ID[/NAME]", "delete a job, or one child", 1, 1, teamCall.remove},
		{"max", "[N]", "the most children in a job", 0, 1, teamCall.limit},
		{
			"history", "[ID] [worker:W] [n:N] [all]", "past children", 0, 4, func(c teamCall) error {
				return c.query(c.History)
			},
		},
		{"reports", "[ID] [worker:W] [n:N] [full] [all]", "their reports", 0, 5, teamCall.reports},
		{"report", "ID/NAME", "one whole report", 1, 1, teamCall.report},
		{"help", "", "this list", 0, 0, teamCall.help},
	}
}

const everything = 1 << 30

func teamworks(c *call) error {
	jobs, err := tw.Open(c.app.Session().Team)
	if err != nil {
		return err
	}
	word := cmp.Or(c.arg(0), "list")
	if strings.Contains(word, ":") {
		return teamCall{c, jobs}.appendChild()
	}
	var names []string
	for _, form := range teamForms() {
		names = append(names, form.name)
		if !strings.EqualFold(form.name, word) {
			continue
		}
		c.args, err = c.args[min(1, len(c.args)):], errUsage
		if form.least <= len(c.args) && len(c.args) <= form.most {
			err = form.run(teamCall{c, jobs})
		}
		if errors.Is(err, errUsage) {
			return errors.New(strings.TrimSpace("usage: /teamworks " + form.name + " " + form.usage))
		}
		return err
	}
	return fmt.Errorf("unknown form %.40q; did you mean %s? /teamworks help lists them",
		word, text.Nearest(text.Head(word, 40), names))
}

func (c teamCall) show(text string, err error) error {
	if err == nil {
		c.printf("%s", text)
	}
	return err
}

func (c teamCall) help() error {
	var rows [][]string
	for _, form := range teamForms() {
		rows = append(rows, []string{form.name + " " + form.usage, form.summary})
	}
	c.table(rows)
	return c.show("to add a child: "+appendUsage, nil)
}

func (c teamCall) create() error {
	j := &job.Job{WorkType: cmp.Or(c.arg(0), job.Serial), List: []job.Child{}}
	if j.WorkType != job.Serial && j.WorkType != job.Parallel {
		return errUsage
	}
	err := c.Team.Add(j)
	return c.show(fmt.Sprintf("created %s\nadd a child with /teamworks id:%[1]s works:TASK", j.ID), err)
}

func (c teamCall) workflow() error {
	run := len(c.args) > 0 && c.args[len(c.args)-1] == "run"
	if run {
		c.args = c.args[:len(c.args)-1]
	}
	if len(c.args) > 1 {
		return errUsage
	}
	path, err := c.Team.Workspace.Resolve(cmp.Or(c.arg(0), job.DefaultFile))
	if err != nil {
		return err
	}
	j, err := c.PlanFile(path, nil)
	if err == nil {
		err = c.Team.Add(j)
	}
	if err != nil {
		return err
	}
	if !run {
		return c.show(fmt.Sprintf("created %s\nstart it with /teamworks run %s", c.Status(j), j.ID), nil)
	}
	c.printf("created %s", j.ID)
	return c.runJob(j.ID)
}

func (c teamCall) resume() error {
	if _, err := c.Own(c.arg(0)); err != nil {
		return err
	}
	return c.runJob(c.arg(0))
}

func (c teamCall) runJob(id string) error {
	c.app.Session().History.BeginJob(c.ctx, id)
	c.app.Session().Spending.BeginJob()
	j, err := c.Team.Run(c.ctx, id)
	c.app.Session().Waker.Forget(id) // it was not in the background
	if err != nil {
		return err
	}
	c.printf("%s", c.Outcome(j, 0))
	return cmp.Or(tw.Failure(j), c.ctx.Err())
}

func (c teamCall) background() error {
	if _, err := c.Own(c.arg(0)); err != nil {
		return err
	}
	c.app.Session().History.BeginJob(c.ctx, c.arg(0))
	c.app.Session().Spending.BeginJob()
	return c.show(c.arg(0)+" is running in the background", c.Team.Start(c.ctx, c.arg(0)))
}

func (c teamCall) stop() error {
	id, name, one := job.CutWorker(c.arg(0))
	if _, err := c.Own(id); err != nil {
		return err
	}
	if one {
		err := c.Team.StopChild(id, name)
		return c.show(fmt.Sprintf("stopped %s/%s; running the job again continues it", id, name), err)
	}
	if err := c.Team.Stop(id); err != nil {
		return err
	}
	return c.status()
}

// status shows the whole job, even if one of its children is named.
func (c teamCall) status() error {
	id, name, one := job.CutWorker(c.arg(0))
	_, j, err := c.Find(id)
	if err != nil {
		return err
	}
	if one && j.Child(name) == nil {
		return j.NoChild(name)
	}
	return c.show(c.Status(j), nil)
}

func (c teamCall) wake() error {
	return c.toggle("wake", c.arg(0), func(cfg *config.Config) *bool { return &cfg.TeamworkWake })
}

func (c teamCall) remove() error {
	id, worker, one := job.CutWorker(c.arg(0))
	if _, err := c.Own(id); err != nil {
		return err
	}
	if one {
		return c.show("removed "+c.arg(0), c.Store.RemoveChild(id, worker))
	}
	return c.show("removed "+id, c.Store.Remove(id))
}

func (c teamCall) limit() error {
	err := set(c.call, func(word string) (int, error) {
		if n, err := strconv.Atoi(word); err == nil && 1 <= n && n <= 100 {
			return n, nil
		}
		return 0, errors.New("the limit is a number from 1 to 100")
	}, func(cfg *config.Config, n int) { cfg.TeamworkMaxChildren = n })
	return c.show(fmt.Sprint("max children: ", c.Team.Config().TeamworkMaxChildren), err)
}
