package hook

import (
	"slices"
	"strings"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/state/config"
	"cell/internal/state/trust"
	"cell/internal/tool"
	"cell/internal/tool/alias"
)

// callTasks returns the hooks that a call sets off. result is nil before it has run.
func (r *Runner) callTasks(event config.HookEvent, c *call.Call, result *tool.Result) (tasks []task) {
	hooks := r.hooks(event)
	if len(hooks) == 0 {
		return nil
	}
	views := alias.Views(c.Meant, c.Plan.Subject, func(path string) string { return r.host.Abs(event, path) })
	if result != nil { // a formatter has no use for a file that a patch removed
		views = slices.DeleteFunc(views, func(v alias.View) bool { return removed(v, result, r.host) })
	}
	for _, h := range hooks {
		t := task{Hook: h}
		for _, v := range r.seenBy(h, c, views) {
			t.inputs = append(t.inputs, input{
				About: r.host.About(event), ToolName: v.Name, ToolInput: v.Input, ToolUseID: c.ID,
				ToolResponse: respond(c, v, result), view: v,
			})
		}
		if len(t.inputs) > 0 && r.meetsCondition(h, c) {
			tasks = add(tasks, t)
		}
	}
	return tasks
}

func removed(v alias.View, result *tool.Result, host Host) bool {
	return slices.ContainsFunc(result.Changes, func(change *chat.Change) bool {
		return change.Delete && host.Abs(config.PostToolUse, change.Path) == v.Path
	})
}

// seenBy returns the views of a call that a hook's matcher takes. A hook written for Codex gets a patch whole.
func (r *Runner) seenBy(h trust.Hook, c *call.Call, views []alias.View) []alias.View {
	forCodex := strings.Contains(h.File, ".codex")
	whole, isPatch := alias.PatchView(c.Meant)
	takesFiles := r.matches(h, "Edit", "Write")
	if isPatch && (takesFiles && forCodex || !takesFiles && r.matches(h, whole.Name)) {
		return []alias.View{whole}
	}
	var also []string
	switch {
	case c.Meant.Tool == "tw" && c.Plan.Effects.Mutates():
		also = []string{"Agent", "Task"}
	case c.Kind == chat.EditTool && c.Plan.Effects.Mutates() && forCodex:
		also = []string{"apply_patch"}
	}
	if !isPatch {
		also = append(also, c.Meant.Tool)
	}
	return slices.DeleteFunc(slices.Clone(views), func(v alias.View) bool {
		if r.matches(h, append(also, v.Name)...) {
			return false
		}
		why := nearMiss(h.Matcher, v.Name)
		if why != "" {
			r.voice.warn(h, "does not run for "+shown(v.Name+": "+why, 300))
		}
		return true
	})
}

// meetsCondition judges a hook's "if". A rule that cannot be read narrows nothing, so that a guard still guards.
func (r *Runner) meetsCondition(h trust.Hook, c *call.Call) bool {
	if h.If == "" {
		return true
	}
	meets, err := r.host.Meets(h.If, c)
	if err != nil {
		r.voice.warn(h, `runs whatever its "if" says: `+shown(err.Error(), 200))
	}
	return meets || err != nil
}

func respond(c *call.Call, v alias.View, result *tool.Result) *response {
	switch {
	case result == nil:
		return nil
	case c.Kind == chat.CommandTool:
		stdout := strings.TrimSuffix(result.Text, "exitcode=0")
		return &response{Success: true, Stdout: &stdout, Stderr: new(""), Interrupted: new(false)}
	}
	return &response{Success: true, FilePath: v.Path, Text: result.Text}
}
