// Package hook runs people's own commands at set moments, by Claude Code's protocol.
//
// A hook reads one JSON object on stdin. It answers by its exit code, where 2
// objects with stderr as the reason, or by JSON on stdout:
//
//	{"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "use pnpm"}}
//
// A hook that fails in any other way blocks nothing, and costs one warning. This
// package knows the protocol. Which hooks are trusted, and where one runs, is for
// its caller to say.
package hook

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/state/config"
	"cell/internal/state/trust"
	"cell/internal/sys/crash"
	"cell/internal/tool/shell"
)

// Runner runs the hooks of one agent. Its methods may be called from any goroutine.
type Runner struct {
	trust Trust
	host  Host
	voice voice
}

// New returns the runner for an agent.
func New(t Trust, host Host) *Runner { return &Runner{trust: t, host: host, voice: voice{host}} }

// Trust says which hooks are in force.
type Trust interface {
	Hooks() []trust.Hook
	// Check says why a hook is no longer the one that was trusted.
	Check(trust.Hook) error
}

// Host is the agent, as its hooks need it.
type Host interface {
	// About returns what every hook of an event is told.
	About(config.HookEvent) About
	// Abs returns the absolute path by which the hooks of an event know a file.
	Abs(event config.HookEvent, path string) string
	// Meets reports whether a call meets a permission rule.
	Meets(rule string, c *call.Call) (bool, error)

	// Jailed reports whether a hook would run in the jail.
	Jailed(trust.Hook) bool
	// Run runs a hook to its end.
	Run(ctx context.Context, h trust.Hook, stdin []byte, timeout time.Duration) (shell.Ran, error)
	// Record calls run, and makes what changes meanwhile part of the turn.
	Record(ctx context.Context, line string, run func())
	// Follow tells the file tools of what has become of a change, and returns what to tell the model.
	Follow(*chat.Change) string

	// Note gives the model a message at its next round.
	Note(*chat.Message)
	// Fit cuts text to a limit, and points to a file that has it all.
	Fit(text string, limit int) string
	Tell(chat.Info)
	// WarnOnce warns, unless the session has already done so under this key.
	WarnOnce(key, text string)
}

// task is a hook, and the inputs to run it on. It has several for a patch.
type task struct {
	trust.Hook
	inputs []input
}

// fire runs the hooks of an event that is not about a call. Matchers are tried on subject.
func (r *Runner) fire(ctx context.Context, event config.HookEvent, subject string, in input) answers {
	return r.run(ctx, r.tasks(event, subject, in))
}

func (r *Runner) tasks(event config.HookEvent, subject string, in input) (tasks []task) {
	for _, h := range r.hooks(event) {
		hasSubject := event != config.Stop && event != config.UserPromptSubmit
		switch {
		case h.If != "":
			r.voice.warn(h, `is ignored: "if" is only for PreToolUse and PostToolUse`)
		case !hasSubject || r.matches(h, subject):
			in.About = r.host.About(event)
			tasks = add(tasks, task{h, []input{in}})
		}
	}
	return tasks
}

func (r *Runner) hooks(event config.HookEvent) (hooks []trust.Hook) {
	for _, h := range r.trust.Hooks() {
		if h.Event == event {
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// add leaves out what the same command is to run on already.
func add(tasks []task, t task) []task {
	for _, other := range tasks {
		if other.Command == t.Command && slices.Equal(other.Args, t.Args) {
			t.inputs = slices.DeleteFunc(t.inputs, func(in input) bool {
				return slices.ContainsFunc(other.inputs, in.sameCall)
			})
		}
	}
	if len(t.inputs) == 0 {
		return tasks
	}
	return append(tasks, t)
}

// run runs tasks side by side, and returns their answers in the tasks' order.
func (r *Runner) run(ctx context.Context, tasks []task) answers {
	each := make([]answers, len(tasks))
	var group sync.WaitGroup
	for i, t := range tasks {
		group.Go(func() {
			defer crash.Guard(ctx)
			each[i] = r.runTask(ctx, t)
		})
	}
	group.Wait()
	all := slices.Concat(each...)
	for _, a := range all {
		if a.SystemMessage != "" {
			r.voice.tell(a.hook.Event, "says", a.SystemMessage)
		}
	}
	return all
}

// runRecorded is run for hooks whose changes to the workspace /undo takes back.
func (r *Runner) runRecorded(ctx context.Context, tasks []task) (all answers) {
	if len(tasks) > 0 {
		r.host.Record(ctx, tasks[0].Line(), func() { all = r.run(ctx, tasks) })
	}
	return all
}

func (r *Runner) runTask(ctx context.Context, t task) (all answers) {
	if err := r.trust.Check(t.Hook); err != nil {
		r.host.WarnOnce(err.Error(), "a hook is not run: "+untrusted.Line(err.Error()))
		return answers{{hook: t.Hook, distrusted: true}}
	}
	for _, in := range t.inputs {
		if ctx.Err() != nil {
			break
		}
		stdin, _ := in.encode() // strings, and JSON that has been parsed before
		ran, err := r.host.Run(ctx, t.Hook, stdin, timeout(t.Hook.Hook))
		if err != nil {
			if ctx.Err() == nil {
				r.voice.fail(t.Hook, err)
			}
			break // or it would cost its timeout for every file of a patch
		}
		a, ignored, err := read(t.Event, ran)
		switch {
		case err != nil:
			r.voice.fail(t.Hook, err)
		case ran.Held:
			r.voice.warn(t.Hook, "left a process holding its output, which is no longer read; send that to /dev/null")
		}
		for _, field := range ignored {
			r.voice.warn(t.Hook, fmt.Sprintf("answered with %s, which cell ignores here", shown(field, 60)))
		}
		a.hook, a.view = t.Hook, in.view
		all = append(all, a)
	}
	return all
}

// timeout is the hook's own, or else Claude Code's default.
func timeout(h config.Hook) time.Duration {
	seconds, most := 600.0, 24*3600.0
	switch h.Event {
	case config.UserPromptSubmit:
		seconds = 30
	case config.SessionEnd:
		seconds, most = 1.5, 60
	default:
	}
	if h.Timeout > 0 {
		seconds = min(h.Timeout, most)
	}
	return max(time.Duration(seconds*float64(time.Second)), time.Millisecond)
}
