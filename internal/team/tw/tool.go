package tw

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/team"
	"cell/internal/team/job"
	"cell/internal/text"
	"cell/internal/tool"
)

//go:embed help.txt
var help string

// Tool is tw.
type Tool struct{ Team *team.Team }

func operations() []string {
	return []string{"new", "run", "stop", "status", "edit", "remove", "reuse", "list", "history", "report", "reports", "help"}
}

// Spec has what a simple job needs, and leaves the rest to help.
func (Tool) Spec() chat.ToolSpec {
	child := tool.Param{Type: "object", Properties: []tool.Param{
		{Name: "works", Type: "string", Doc: "the whole task"},
		{Name: "name", Type: "string"},
		{Name: "editable", Type: "array", Items: &tool.Param{Type: "string"}, Doc: "existing files it may change"},
		{Name: "edit_rules", Type: "string", Doc: "required with editable"},
	}}
	return tool.NewSpec("tw", "Delegate to child agents: new makes a job, then run returns their reports. help explains workflows, reuse and more arguments.",
		tool.Param{Name: "operation", Type: "string", Required: true, Enum: operations()},
		tool.Param{Name: "id", Type: "string"},
		tool.Param{Name: "work-type", Type: "string", Enum: []string{job.Serial, job.Parallel}},
		tool.Param{Name: "list", Type: "array", Items: &child},
		tool.Param{Name: "workflow", Type: "string", Doc: "JSON, in place of list"},
		tool.Param{Name: "path", Type: "string", Doc: "a job file"},
		tool.Param{Name: "background", Type: "boolean"},
		tool.Param{Name: "worker", Type: "string"},
		tool.Param{Name: "from", Type: "string"},
	)
}

// call is the arguments, and the rest of them as a plan.
type call struct {
	Operation, ID, Path, Worker, From tool.Arg[string]
	Background, Full, All             tool.Arg[bool]
	Limit, Offset                     tool.Arg[int]

	desk   Desk
	fields job.Fields
}

// Plan implements [tool.Tool]. Only run needs an approval: the rest change
// nothing but the session's own list of jobs.
func (t Tool) Plan(arguments []byte) (*tool.Plan, error) {
	c := call{fields: job.Fields{}}
	err := tool.Decode(arguments, &c)
	if err == nil {
		err = tool.Decode(arguments, &c.fields)
	}
	if err == nil {
		c.desk, err = Open(t.Team)
	}
	if err != nil {
		return nil, err
	}
	own := []string{"operation", "id", "path", "worker", "from", "full", "all", "limit", "offset"}
	maps.DeleteFunc(c.fields, func(key string, _ json.RawMessage) bool {
		return slices.Contains(own, key) || key == "background" && c.Background.Set || key != "editable" && !c.fields.Has(key)
	})
	if id, worker, ok := CutWorker(c.ID.Value); ok {
		c.ID.Value, c.Worker.Value = id, worker
	}

	operation := strings.ToLower(strings.TrimSpace(c.Operation.Value))
	plan, err := c.plan(operation)
	if err == nil {
		plan.Title = strings.Join(strings.Fields(operation+" "+c.ID.Value+" "+c.Worker.Value+" "+c.Path.Value), " ")
		plan.Subject = plan.Title
	}
	return plan, err
}

// CutWorker splits JOB/worker or JOB:worker.
func CutWorker(s string) (id, worker string, found bool) {
	return strings.Cut(strings.Replace(s, ":", "/", 1), "/")
}

func (c *call) plan(operation string) (*tool.Plan, error) {
	d, id := c.desk, c.ID.Value
	q := Query{ID: id, Worker: c.Worker.Value, Limit: c.Limit.Value, Full: c.Full.Value, All: c.All.Value}
	if id == "" && slices.Contains([]string{"run", "stop", "status", "edit", "remove", "report"}, operation) {
		return nil, tool.Missing("id")
	}
	switch operation {
	case "":
		return nil, tool.Missing("operation")
	case "help":
		return c.answer(false, func(int) (string, error) { return help, nil }), nil
	case "new":
		return c.store(c.add)
	case "edit":
		return c.store(c.replan)
	case "reuse":
		return c.reuse()
	case "run":
		return c.run()
	case "stop":
		return c.answer(false, c.stop), nil
	case "remove":
		return c.answer(false, c.remove), nil
	case "status":
		return c.status()
	case "list":
		return c.answer(false, func(int) (string, error) { return d.List(q) }), nil
	case "history":
		return c.answer(true, func(int) (string, error) { return d.History(q) }), nil
	case "reports":
		return c.answer(true, func(room int) (string, error) { return d.Reports(q, room) }), nil
	case "report":
		return c.answer(true, func(int) (string, error) { return d.OneReport(id, q.Worker) }), nil
	}
	return nil, fmt.Errorf("unknown operation %.40q; use one of %s", operation, strings.Join(operations(), ", "))
}

// footer is the room kept for saying how to get the rest.
const footer = 160

// answer plans a result that is paged by offset.
func (c *call) answer(untrusted bool, say func(room int) (string, error)) *tool.Plan {
	return &tool.Plan{Run: func(_ context.Context, rt tool.Runtime) (tool.Result, error) {
		room := rt.Limit - footer
		whole, err := say(room)
		start := len(text.Head(whole, max(c.Offset.Value, 0)))
		page := text.Head(whole[start:], room)
		if end := start + len(page); end < len(whole) {
			page += fmt.Sprintf("\n(%d more bytes; call again with offset %d)", len(whole)-end, end)
		}
		return tool.Result{Text: page, Untrusted: untrusted}, err
	}}
}

// store plans to make a job from the arguments or their file, and hand it to keep.
func (c *call) store(keep func(*job.Job) (string, error)) (*tool.Plan, error) {
	if c.Path.Value == "" && len(c.fields) > 0 {
		j, err := c.desk.Planner().Plan(c.fields)
		return c.answer(false, func(int) (string, error) { return keep(j) }), err
	}
	if c.fields.Has("list") || c.fields.Has("workflow") {
		return nil, errors.New("path: cannot go with list or workflow; give one of them")
	}
	path, err := c.desk.Workspace.Resolve(cmp.Or(c.Path.Value, job.DefaultFile))
	plan := c.answer(false, func(int) (string, error) {
		j, err := c.desk.PlanFile(path, c.fields)
		if err != nil && c.Path.Value == "" {
			err = fmt.Errorf("with no list, workflow or path the default file is read: %w", err)
		}
		if err != nil {
			return "", err
		}
		return keep(j)
	})
	plan.Reads = []string{path}
	return plan, err
}

func (c *call) add(j *job.Job) (string, error) {
	if err := c.desk.Add(j); err != nil {
		return "", err
	}
	return fmt.Sprintf("created %s with %s; run starts it", j.ID, text.Count(len(j.List), "worker")), nil
}

func (c *call) replan(plan *job.Job) (string, error) {
	j, err := c.desk.Own(c.ID.Value)
	if err == nil {
		j, err = c.desk.Store.Replan(j.ID, plan)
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
	err := c.desk.Planner().Append(j, c.fields)
	return c.answer(false, func(int) (string, error) { return c.add(j) }), err
}

func (c *call) stop(int) (string, error) {
	err := c.desk.Stop(c.ID.Value)
	j, unknown := c.desk.Own(c.ID.Value)
	if err := cmp.Or(unknown, err); err != nil {
		return "", err
	}
	return Headline(j), nil
}

func (c *call) remove(int) (string, error) {
	j, err := c.desk.Own(c.ID.Value)
	switch {
	case err != nil:
		return "", err
	case j.Status == job.Completed:
		return "", fmt.Errorf("%s is completed, and its reports are kept; only the user can remove it", j.ID)
	case c.Worker.Value != "":
		return "removed " + j.ID + "/" + c.Worker.Value, c.desk.Store.RemoveChild(j.ID, c.Worker.Value)
	}
	return "removed " + j.ID, c.desk.Store.Remove(j.ID)
}

func (c *call) status() (*tool.Plan, error) {
	s, j, err := c.desk.Find(c.ID.Value)
	if err != nil {
		return nil, err
	}
	plan := c.answer(true, func(int) (string, error) {
		j, err := s.Get(j.ID)
		if err != nil {
			return "", err
		}
		return c.desk.Status(j), nil
	})
	plan.Waits = j.Status == job.Running
	return plan, nil
}

func (c *call) run() (*tool.Plan, error) {
	d := c.desk
	shown, err := d.Own(c.ID.Value)
	if err == nil {
		err = shown.Changeable() // nobody is asked about a job that cannot start
	}
	if err != nil {
		return nil, err
	}
	id := shown.ID
	return &tool.Plan{Action: &tool.Action{Detail: d.Status(shown)}, Run: func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		if now, _ := d.Store.Get(id); now != shown {
			return tool.Result{}, fmt.Errorf("%s changed while this call waited; run it again", id)
		}
		if c.Background.Value {
			return tool.Result{Text: id + " is running in the background; notices tell its progress"}, d.Start(id)
		}
		j, err := d.Run(ctx, id)
		if err != nil {
			return tool.Result{}, err
		}
		room := rt.Limit - footer
		out := d.Outcome(j, room)
		if len(out) > room {
			out = text.Head(out, room) + "\n(cut; history lists the workers, and report gives each one's whole)"
		}
		return tool.Result{Text: out, IsError: j.Status == job.Failed, Untrusted: true}, nil
	}}, nil
}
