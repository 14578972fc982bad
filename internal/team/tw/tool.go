package tw

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/team"
	"cell/internal/team/job"
	"cell/internal/tool"
)

//go:embed help.txt
var help string

// Tool is tw.
type Tool struct {
	Team *team.Team
	// HasAgents, if set, says whether the schema needs a place for a child's agent.
	HasAgents func() bool
}

func operations() []string {
	return []string{
		"run", "new", "stop", "status", "edit", "remove", "reuse", "list", "history", "report", "reports", "help",
	}
}

// Spec has what a simple job needs, and leaves the rest to help.
func (t Tool) Spec() chat.ToolSpec {
	child := tool.Param{Type: "object", Properties: []tool.Param{
		{Name: "works", Type: "string", Doc: "the whole task"},
		{Name: "name", Type: "string"},
		{Name: "read_only", Type: "boolean", Doc: "for research; needs no approval"},
		{
			Name: "workspace", Type: "string", Enum: []string{job.Own, job.Shared},
			Doc: "use own for changes: a private copy, merged after one review",
		},
		{Name: "editable", Type: "array", Items: &tool.Param{Type: "string"}, Doc: "existing files or globs it may change"},
		{Name: "edit_rules", Type: "string"},
	}}
	if t.HasAgents != nil && t.HasAgents() {
		child.Properties = append(child.Properties, tool.Param{Name: "agent", Type: "string", Doc: "a listed agent"})
	}
	spec := tool.NewSpec(chat.OtherTool, "tw",
		"Delegate to child agents in one call: run with a list returns their reports. help explains workflows, "+
			"reuse and more.",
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
	spec.OpenEnded = true
	return spec
}

// call is the arguments, and the rest of them as a plan.
type call struct {
	Operation, ID, Path, Worker, From tool.Arg[string]
	Background, Full, All             tool.Arg[bool]
	Limit, Offset                     tool.Arg[int]

	jobs   Jobs
	fields job.Fields
}

// Plan implements [tool.Tool]. Only run may need an approval: the rest change
// nothing but the session's own list of jobs.
func (t Tool) Plan(arguments []byte) (*tool.Plan, error) {
	c := call{fields: job.Fields{}}
	err := tool.Decode(arguments, &c)
	if err == nil {
		err = tool.Decode(arguments, &c.fields)
	}
	if err == nil {
		c.jobs, err = Open(t.Team)
	}
	if err != nil {
		return nil, err
	}
	own := []string{"operation", "id", "path", "worker", "from", "full", "all", "limit", "offset"}
	maps.DeleteFunc(c.fields, func(key string, _ json.RawMessage) bool {
		return slices.Contains(own, key) || key == "background" && c.Background.Set || key != "editable" && !c.fields.Has(key)
	})
	operation := strings.ToLower(strings.TrimSpace(c.Operation.Value))
	if err := c.splitNames(operation); err != nil {
		return nil, err
	}
	plan, err := c.plan(operation)
	if err == nil {
		plan.Subject = strings.Join(strings.Fields(operation+" "+c.ID.Value+" "+c.Worker.Value+" "+c.Path.Value), " ")
		plan.Title = cmp.Or(plan.Title, plan.Subject)
	}
	return plan, err
}

// splitNames lets either id or worker hold a child's full name.
func (c *call) splitNames(operation string) error {
	id, inID, named := job.CutWorker(c.ID.Value)
	inWorker, worker, full := job.CutWorker(c.Worker.Value)
	if !full {
		inWorker, worker = "", c.Worker.Value
	}
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	switch {
	case differ(id, inWorker), differ(inID, worker):
		return fmt.Errorf("id %.80q and worker %.80q disagree; give one of them", c.ID.Value, c.Worker.Value)
	case (named || full) && cmp.Or(inID, worker) == "":
		return fmt.Errorf("%.80q names no worker", cmp.Or(c.Worker.Value, c.ID.Value))
	case (named || full) && (operation == "run" || operation == "edit"):
		return fmt.Errorf("%s takes a whole job, not one worker; reuse makes a job of one", operation)
	}
	c.ID.Value, c.Worker.Value = cmp.Or(id, inWorker), cmp.Or(inID, worker)
	return nil
}

func (c *call) plan(operation string) (*tool.Plan, error) {
	js, id := c.jobs, c.ID.Value
	q := Query{ID: id, Worker: c.Worker.Value, Limit: c.Limit.Value, Full: c.Full.Value, All: c.All.Value}
	if id == "" && slices.Contains([]string{"stop", "status", "edit", "remove", "report"}, operation) {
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
		return c.answer(false, func(int) (string, error) { return js.List(q) }), nil
	case "history":
		return c.answer(true, func(int) (string, error) { return js.History(q) }), nil
	case "reports":
		return c.answer(true, func(room int) (string, error) { return c.reports(q, room) }), nil
	case "report":
		return c.answer(true, func(int) (string, error) { return js.OneReport(id, q.Worker) }), nil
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
