package app

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"cell/internal/agent/call"
	"cell/internal/agent/hook"
	"cell/internal/chat"
	"cell/internal/model/provider"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate"
	"cell/internal/safety/gate/permit"
	"cell/internal/safety/gate/script"
	"cell/internal/state/config"
	"cell/internal/state/trust"
	"cell/internal/tool/shell"
)

// hookHost is an agent as a [hook.Host].
type hookHost struct{ agent *Agent }

// inView reports whether an event's hooks work in the agent's private view. A guard never
// does, since there the agent could change its script.
func (h hookHost) inView(event config.HookEvent) bool {
	return h.agent.spec.Commands != nil && (event == config.PostToolUse || event == config.SubagentStop)
}

// known returns a resolved path as the hooks of an event know it.
func (h hookHost) known(event config.HookEvent, path string) string {
	if h.inView(event) {
		return h.agent.spec.Workspace.InCommands(path)
	}
	return h.agent.spec.Workspace.Original(path)
}

func (h hookHost) About(event config.HookEvent) hook.About {
	a, s := h.agent, h.agent.session
	return hook.About{
		Event: event, Session: s.ID, Transcript: s.Stored.TranscriptPath(), Dir: h.known(event, a.spec.Workspace.Dir),
		Mode: permissionMode(s.app.Config()), AgentID: a.spec.Name, AgentType: a.kind(),
	}
}

// permissionMode returns the nearest of Claude Code's.
func permissionMode(cfg *config.Config) string {
	switch {
	case cfg.Mode.ChangesNothing():
		return "plan"
	case cfg.Mode == chat.Auto:
		return "auto"
	case cfg.Mode == chat.FullAccess && cfg.Autoallow:
		return "bypassPermissions"
	}
	return "acceptEdits"
}

func (h hookHost) Abs(event config.HookEvent, path string) string {
	ws := h.agent.spec.Workspace
	resolved, err := ws.Resolve(path)
	if err != nil {
		resolved = ws.Abs(ws.Dir, path)
	}
	return h.known(event, filepath.Clean(resolved))
}

func (h hookHost) Meets(rule string, c *call.Call) (bool, error) {
	rules, problems := h.agent.session.Trust.Rules([]string{rule}, permit.Ask)
	if len(problems) > 0 {
		return false, problems[0]
	}
	return gate.Matches(h.agent.spec.Workspace, rules[0], &c.Plan.Effects), nil
}

// place returns among whose commands a hook runs, and how it is confined. Outside a view
// that is the main agent, as a child's commands could not format a file.
func (h hookHost) place(hk trust.Hook) (*Agent, effect.Confinement) {
	s := h.agent.session
	mode := s.app.Config().Mode
	switch {
	case h.inView(hk.Event) && s.Approvals.hasJail():
		return h.agent, effect.Scratch // which in a view is its own runner
	case h.inView(hk.Event):
		return h.agent, effect.Unconfined
	case !hk.Jailed(), mode == chat.FullAccess, !s.Approvals.hasJail():
		return s.Main, effect.Unconfined
	case mode.ChangesNothing():
		return s.Main, effect.Scratch
	}
	return s.Main, effect.Jailed
}

func (h hookHost) Jailed(hk trust.Hook) bool {
	_, where := h.place(hk)
	return where != effect.Unconfined
}

func (h hookHost) Run(ctx context.Context, hk trust.Hook, stdin []byte, timeout time.Duration) (shell.Ran, error) {
	owner, where := h.place(hk)
	ws, app := owner.spec.Workspace, owner.session.app
	// The agent's own shell takes no more commands once its background ones are kept.
	sh := shell.New(shell.Options{
		Workspace: ws, Environ: app.Environ, Secrets: provider.KeyVariables(),
		Runner: owner.places.runner, Gateway: owner.places.gateway,
	})
	project, line := ws.InCommands(ws.Root), hk.Command
	if hk.Args != nil {
		argv := append([]string{hk.Command}, hk.Args...)
		for i, word := range argv {
			argv[i] = strings.ReplaceAll(word, "${CLAUDE_PROJECT_DIR}", project)
		}
		line = sh.Line(argv)
	}
	return sh.RunScript(ctx, shell.Script{
		Command: effect.Command{Line: line, Dir: ws.Root, Where: where, Env: []string{"CLAUDE_PROJECT_DIR=" + project}},
		From:    h.agent.calls.Source, Stdin: stdin, Timeout: timeout,
	})
}

func (h hookHost) Record(ctx context.Context, line string, run func()) {
	s := h.agent.session
	if h.agent.spec.Commands != nil && s.Approvals.hasJail() { // the merge records what a view has changed
		run()
		return
	}
	_ = s.History.store.Command(ctx, s.History.current(), line, script.Files{}, run) // it fails only if ctx is done
}

func (h hookHost) Follow(change *chat.Change) string { return h.agent.files.Follow(change) }

func (h hookHost) Note(m *chat.Message) { h.agent.inbox.Put(m) }

func (h hookHost) Fit(text string, limit int) string { return h.agent.calls.Fit(text, limit) }

func (h hookHost) Tell(info chat.Info) {
	h.agent.calls.Sink(chat.Event{Source: h.agent.calls.Source, What: info})
}

func (h hookHost) WarnOnce(key, text string) {
	s := h.agent.session
	_, said := s.Hooks.warned.LoadOrStore(key, true)
	if !said {
		s.app.Warn(text)
	}
}

// kind is a child's type, as hooks know it.
func (a *Agent) kind() string {
	if !a.isChild() {
		return ""
	}
	return cmp.Or(a.spec.Kind, "general-purpose")
}

// stopping runs the hooks that may object to the agent's answer.
func (a *Agent) stopping(ctx context.Context, answer string, again bool) *chat.Message {
	event := config.Stop
	if a.isChild() {
		event = config.SubagentStop
	}
	return a.hooks.Stop(ctx, event, a.kind(), answer, again)
}
