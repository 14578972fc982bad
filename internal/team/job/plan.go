package job

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cell/internal/state/config"
	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

// MaxRetries is the most that a stage's retries may be.
const MaxRetries = 10

// Planner checks plans, and makes jobs of them. Its errors name the field.
type Planner struct {
	Workspace *workspace.Workspace
	Config    *config.Config
	// Find returns an earlier job, for reuse.
	Find func(id string) (*Job, error)
	// Kinds returns the agents that a child may be. Nil means none.
	Kinds func() []Kind
}

// draft is a job in the making.
type draft struct {
	Planner
	job   *Job
	grant grant // the job's default
	reach reach // the default of the stage, or else of the job
}

// Plan makes a job, not yet stored, from a list, a workflow, or bare stages.
func (p Planner) Plan(fields Fields) (*Job, error) {
	var err error
	top := object{Fields: fields, err: &err}
	top.only("work-type", "list", "workflow", "stages", "name", "provider", "model", "think", "editable", "edit_rules",
		"workspace", "read_only", "work_type")
	d := draft{Planner: p, job: &Job{Settings: p.settings(top)}, grant: p.readGrant(top), reach: readReach(top)}
	modes := []string{Serial, Parallel, Staged}
	mode := cmp.Or(top.choice("work-type", modes...), top.choice("work_type", modes...), Serial)

	given := slices.DeleteFunc([]string{"list", "workflow", "stages"}, func(key string) bool { return !top.Has(key) })
	switch {
	case len(given) > 1:
		top.fail(given[1], "cannot go with %s; give one of them", given[0])
	case top.Has("workflow"):
		flow := top.enter("workflow", fields["workflow"])
		flow.only("name", "stages", "workspace", "read_only")
		d.reach = readReach(flow).or(d.reach)
		d.workflow(flow)
	case top.Has("stages"), len(given) == 0 && fields["stages"] != nil:
		d.workflow(top)
	case len(given) == 0:
		top.fail("list", `must not be empty: a job needs a list such as [{"works": "the task"}], or a workflow`)
	case mode == Staged:
		top.fail("work-type", "a list is serial or parallel")
	default:
		d.job.WorkType = mode
		for _, o := range top.objects("list") {
			d.child(o, Settings{})
		}
	}
	if err != nil {
		return nil, err
	}
	return d.job, nil
}

// Append adds a child to the list or last stage of j, which is a copy of a stored
// job or a new one.
func (p Planner) Append(j *Job, child Fields) error {
	err := j.Changeable()
	if err != nil {
		return err
	}
	j.List = slices.Clone(j.List)
	if j.Workflow != nil {
		if len(j.Workflow.Stages) == 0 {
			return errors.New("the job has no stage to add to")
		}
		j.Workflow = j.Workflow.clone()
	}
	draft{Planner: p, job: j}.child(object{Fields: child, err: &err}, Settings{})
	return err
}

func (d draft) workflow(o object) {
	flow := &Workflow{Name: text.Excerpt(o.text("name"), longestName)}
	d.job.WorkType, d.job.Workflow = Staged, flow
	for n, o := range o.objects("stages") {
		o.only("name", "mode", "agents", "provider", "model", "think", "gate", "check", "retries", "workspace", "read_only")
		stage := Stage{
			Name:  text.Excerpt(cmp.Or(o.text("name"), fmt.Sprint("stage_", n)), longestName),
			Mode:  cmp.Or(o.choice("mode", Serial, Parallel), Serial),
			Pause: o.flag("gate").Value, Check: o.text("check"), Retries: o.count("retries", MaxRetries),
		}
		if stage.Retries > 0 && stage.Check == "" {
			o.fail("retries", "needs a check, whose output goes back to the children when it fails")
		}
		if slices.ContainsFunc(flow.Stages, func(s Stage) bool { return strings.EqualFold(s.Name, stage.Name) }) {
			o.fail("name", "there is already a stage %q", stage.Name)
		}
		flow.Stages = append(flow.Stages, stage)
		defaults, inStage := d.settings(o), d
		inStage.reach = readReach(o).or(d.reach)
		for _, agent := range o.objects("agents") {
			inStage.child(agent, defaults)
		}
		if *o.err != nil {
			return
		}
	}
}

// child adds a child to the list, and to the last stage.
func (d draft) child(o object, stage Settings) {
	j := d.job
	o.only("works", "name", "background", "provider", "model", "think", "reuse", "reuse_context", "editable", "edit_rules",
		"workspace", "read_only", "agent")
	if most := d.Config.TeamworkMaxChildren; len(j.List) >= most {
		o.fail("works", "too many children: a job may have %d (teamwork_max_children; /teamworks max N changes it)", most)
	}
	if *o.err != nil {
		return
	}
	c := Child{Kind: d.kind(o)}
	c.Name = d.name(o, c.Kind)
	if j.Workflow != nil {
		c.Stage = len(j.Workflow.Stages) - 1
		last := &j.Workflow.Stages[c.Stage]
		c.StageName, last.Workers = last.Name, append(last.Workers, c.Name)
	}
	reused, reusedJob := d.reused(o, &c)
	c.Kind = cmp.Or(c.Kind, reused.Kind)
	c.Works = cmp.Or(o.text("works"), reused.Works)
	if c.Works == "" {
		o.fail("works", "is required: say what the child must do")
	}
	if cmp.Or(o.choice("background", "none", Prolegomena), reused.Background) == Prolegomena {
		c.Background = Prolegomena
	}
	if carry := o.flag("reuse_context"); carry.Set {
		c.ReuseContext = &carry.Value
	}
	c.Settings = d.inherit(d.settings(o), reused.Settings, stage, j.Settings, reusedJob)
	if c.Provider != "" && d.Config.Provider(c.Provider) == nil {
		o.fail("reuse", "its provider %q no longer exists; give another", c.Provider)
	}
	d.rights(o, &c, reused)
	j.List = append(j.List, c)
}

const longestName = 64

func (d draft) name(o object, kind *Kind) string {
	taken := func(name string) bool {
		return slices.ContainsFunc(d.job.List, func(c Child) bool { return strings.EqualFold(c.Name, name) })
	}
	name := fileName(o.text("name"))
	if taken(name) {
		o.fail("name", "duplicate: there is already a child %q", name)
	}
	if name == "" && kind != nil {
		name = fileName(kind.Name)
	}
	for n := len(d.job.List); name == "" || taken(name); n++ {
		name = fmt.Sprint("worker_", n)
	}
	return name
}

// fileName makes a name safe as a file's on every system, and as a word of a command.
func fileName(name string) string {
	name = text.Head(strings.Map(func(r rune) rune {
		if r == '-' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			return r
		}
		return '_'
	}, name), longestName)
	switch strings.TrimRight(strings.ToLower(name), "0123456789") {
	case "con", "prn", "aux", "nul", "com", "lpt": // devices on Windows
		return text.Head(name, longestName-1) + "_"
	}
	return name
}

// reused sets c.Reuse, and returns the child that it names and the defaults of its job.
func (d draft) reused(o object, c *Child) (Child, Settings) {
	given := o.text("reuse")
	if given == "" {
		return Child{}, Settings{}
	}
	from, name, prefix := d.job, given, ""
	id, worker, elsewhere := CutWorker(given)
	if elsewhere && (strings.Contains(given, "/") || d.job.Child(fileName(given)) == nil) { // a name may have had a colon
		var err error
		from, err = d.Find(id)
		if err != nil {
			o.fail("reuse", "%v", err)
			return Child{}, Settings{}
		}
		name, prefix = worker, id+"/"
	}
	found := cmp.Or(from.Child(name), from.Child(fileName(name)))
	switch {
	case prefix == "" && (found == nil || found.Stage >= c.Stage):
		o.fail("reuse", "%.70q is not a worker of an earlier stage; one of another job is JOB/worker", name)
	case found == nil:
		o.fail("reuse", "%v", from.NoChild(name))
	default:
		c.Reuse = prefix + found.Name
		reused := *found
		if reused.Model != "" { // the model stays with the provider that it ran on
			reused.Provider = cmp.Or(reused.Provider, from.Provider, from.Reports[found.Name].Provider, d.sessionProvider())
		}
		return reused, from.Settings
	}
	return Child{}, Settings{}
}

// CutWorker splits JOB/worker or JOB:worker.
func CutWorker(s string) (id, worker string, found bool) {
	i := strings.IndexAny(s, "/:")
	if i < 0 {
		return s, "", false
	}
	return s[:i], s[i+1:], true
}
