package app

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"cell/internal/agent"
	"cell/internal/agent/call"
	"cell/internal/agent/hook"
	"cell/internal/agent/inbox"
	"cell/internal/agent/prompt"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/model/provider"
	"cell/internal/safety/gate/push"
	"cell/internal/state/notice"
	"cell/internal/state/usage"
	"cell/internal/tool"
	"cell/internal/tool/files"
	"cell/internal/tool/search"
	"cell/internal/tool/shell"
)

// Agent is the main agent or a child: its tools, with their record of reads and
// their commands. Each turn gets a new loop, so that it follows the settings.
type Agent struct {
	spec    agent.Spec
	session *Session

	inbox  *inbox.Inbox
	files  *files.Set
	shell  *shell.Shell
	places *places
	calls  call.Runner
	hooks  *hook.Runner

	// knowsPatches says that the latest loop's model was trained on apply_patch.
	knowsPatches atomic.Bool
}

// NewAgent makes every agent. It starts nothing; the caller closes the agent.
func (s *Session) NewAgent(spec agent.Spec) *Agent {
	source, sink := chat.Source{Session: s.ID, Agent: spec.Name}, s.app.options.Sink
	a := &Agent{
		spec: spec, session: s,
		inbox:  cmp.Or(spec.Inbox, inbox.New(source, sink, nil)),
		files:  files.NewSet(spec.Workspace, spec.MayRewrite),
		places: newPlaces(s, spec.Workspace, spec.Commands),
	}
	a.shell = shell.New(shell.Options{
		Workspace: spec.Workspace, Environ: s.app.Environ, Secrets: provider.KeyVariables(), Runner: a.places.runner,
		Gateway: a.places.gateway, Keepable: s.app.options.KeepJobs && !a.isChild(),
		KeepAll: s.app.options.KeepAll && !a.isChild(),
		BackgroundEnded: func(b shell.Background) {
			a.inbox.Notify(notice.Notice{ID: b.ID, From: "exec", Topic: "job", Body: b.String()})
		},
		BackgroundCount: func(change int) {
			if !a.isChild() {
				s.Backgrounds.count(change)
			}
		},
	})

	gate := s.Approvals.newGate(spec.Workspace, a.isChild())
	gate.Pushes = &push.Inspector{Workspace: spec.Workspace, Environ: s.app.Environ, Jail: a.places}
	checks := []call.Check{call.Gate(gate)}
	if spec.Checks != nil {
		checks = spec.Checks(checks[0])
	}
	if spec.Restrict != nil {
		checks = slices.Insert(checks, 0, spec.Restrict)
	}
	tools := slices.Concat(search.Tools(spec.Workspace), s.withURLs(a.files), []tool.Tool{a.files.Patch(), a.shell})
	if spec.Withholds != nil {
		tools = slices.DeleteFunc(tools, func(t tool.Tool) bool { return spec.Withholds(t.Spec().Name) })
	}
	tools = slices.Concat(spec.Tools, tools) // a small model favours the last tools, so those are the everyday ones
	record := s.History.record
	if spec.Commands != nil {
		record = s.History.recordUnconfined
	}
	a.hooks = hook.New(agentTrust{a}, hookHost{a})
	a.calls = call.Runner{
		Source: source, Tools: tool.NewBox(tools...), Adviser: a.hooks.Before, Checks: checks,
		Wrappers: slices.Concat(
			[]call.Wrapper{agent.SyncBeforeChange(spec.Transcript)},
			spec.Wrappers,
			[]call.Wrapper{a.hooks.After},
			[]call.Wrapper{record, s.Guide.instruct(spec.Workspace, spec.Transcript, a.inbox), a.notePrinted},
		),
		Sink: sink, Log: s.app.Log, Spill: a.shell.Spill, Growing: a.shell.Writing, NextReply: a.files.NextReply,
	}
	return a
}

// notePrinted is the wrapper that tells the file tools what searches and commands have shown.
func (a *Agent) notePrinted(_ context.Context, c *call.Call, next call.Next) (tool.Result, error) {
	result, err := next()
	if err == nil && (c.Kind == chat.SearchTool || c.Kind == chat.CommandTool) {
		a.files.Printed(result.Text)
	}
	return result, err
}

func (a *Agent) isChild() bool { return a.spec.Name != "" }

// Turn runs a turn of a child. The main agent's begin with [Session.Submit].
func (a *Agent) Turn(ctx context.Context, opening ...*chat.Message) chat.Outcome {
	loop, err := a.loop(ctx)
	if err != nil {
		return chat.Outcome{Ending: chat.Failed, Err: err}
	}
	return loop.Turn(ctx, a.afterSetup(opening)...)
}

// Consult makes one request apart from the conversation, as this agent's usage.
func (a *Agent) Consult(ctx context.Context, model llm.Model, system, request string) (string, error) {
	loop, err := a.loop(ctx)
	if err != nil {
		return "", err
	}
	return loop.Consult(ctx, model, system, request)
}

// Fill estimates what the next request would hold. It needs no provider.
func (a *Agent) Fill() agent.Fill {
	history := a.spec.Transcript.History()
	if len(history) == 0 {
		history = a.afterSetup(nil)
	}
	return agent.Measure(history, a.offered().Specs())
}

// Background lists the agent's background commands.
func (a *Agent) Background() []shell.Background { return a.shell.Backgrounds() }

// KeepBackground leaves the agent's background commands running when it is closed, which must come next.
func (a *Agent) KeepBackground() []shell.Kept { return a.shell.Keep() }

// Kind returns the kind of the tool that a stored call names.
func (a *Agent) Kind(name string) chat.ToolKind { return a.calls.Kind(name) }

// Close ends the agent's commands.
func (a *Agent) Close() error {
	a.shell.Close()
	return a.places.close()
}

// loop puts together the parts for one turn, from the settings in force.
func (a *Agent) loop(ctx context.Context) (*agent.Loop, error) {
	model, err := a.spec.Model(ctx)
	if err != nil {
		return nil, err
	}
	app, calls := a.session.app, a.calls
	a.knowsPatches.Store(isGPT(model.Name()))
	calls.Tools = a.offered()
	cfg := app.Config()
	loop := &agent.Loop{
		Source: calls.Source, Model: model, Think: *cmp.Or(a.spec.Think, &cfg.Think), Calls: &calls,
		Transcript: a.spec.Transcript, Inbox: a.inbox, Compaction: a.compaction(model),
		Sink: calls.Sink, Log: app.Log, Spent: a.spent, Spending: a.session.Spending, Parallel: cfg.ThreadPoolSize,
		Stopping: a.stopping,
	}
	loop.MaxRounds = a.spec.MaxRounds
	if !a.isChild() {
		loop.MaxRounds, loop.Ending = app.options.MaxRounds, app.saveUsage
		loop.Think = *cmp.Or(choiceIn(ctx).think, &loop.Think)
	}
	return loop, nil
}

// offered returns the tools that the model may call.
func (a *Agent) offered() *tool.Box {
	switch {
	case !a.session.app.Config().Tools:
		return tool.NewBox()
	case a.knowsPatches.Load():
		return a.calls.Tools
	}
	return a.calls.Tools.Undeclaring(files.PatchName)
}

// isGPT goes by the model's own name in "provider:model".
func isGPT(name string) bool {
	_, model, _ := strings.Cut(strings.ToLower(name), ":")
	return strings.Contains(model, "gpt-") || strings.Contains(model, "codex")
}

// spent records a child's usage under JOB-NAME, and the main agent's under the session's id.
func (a *Agent) spent(model string, r usage.Record) {
	id := a.session.ID
	if a.isChild() {
		id, r.Parent = strings.Replace(a.spec.Name, "/", "-", 1), a.session.ID
	}
	a.session.app.Usage.Add(id, model, r)
}

// afterSetup returns messages, led by what the model must first be told of its surroundings.
func (a *Agent) afterSetup(messages []*chat.Message) []*chat.Message {
	app := a.session.app
	cfg := app.Config()
	p := prompt.Prompt{
		Custom: cfg.System, Workspace: a.spec.Workspace, Shell: shell.Name(app.Environ),
		Mode: cfg.Mode, JailNetwork: cfg.JailNetwork,
		Tools: a.offered().Specs(), Guidance: a.session.Guide.guidance(a.isChild()), Role: a.spec.Role,
	}
	update := p.Update(a.spec.Transcript.History(), time.Now())
	if update != nil {
		return append([]*chat.Message{update}, messages...)
	}
	return messages
}
