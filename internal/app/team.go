package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"cell/internal/agent"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/model/provider"
	"cell/internal/state/session"
	"cell/internal/state/usage"
	"cell/internal/team"
	"cell/internal/team/job"
	"cell/internal/tool"
)

// Team returns the open session's jobs.
func (a *App) Team() *team.Team { return a.current().team }

func (a *App) openTeam(l *live) *team.Team {
	t, err := team.Open(team.Options{Folder: l.Folder, Workspace: l.workspace, Config: a.Config, Leases: &a.leases, Supervisor: supervisor{a, l}})
	if err != nil {
		a.Warn(err.Error())
	}
	return t
}

// supervisor is a live session as its team sees it.
type supervisor struct {
	app  *App
	live *live
}

func (s supervisor) Spawn(ctx context.Context, spawn team.Spawn) (*agent.Agent, *chat.Message, func(), error) {
	a, l := s.app, s.live
	model, err := a.modelFor(ctx, spawn.Settings)
	if err != nil {
		return nil, nil, nil, err
	}
	name := spawn.Job + "/" + spawn.Name
	in := &inbox{session: l.ID, agent: name, sink: a.options.Sink}
	k := a.newKit(l, in)
	k.files.MayRewrite = spawn.MayRewrite
	k.tools = append(k.tools, a.childNotice(l, "teamwork/"+name))
	gate := a.newGate(l)
	gate.Child = true

	child := a.newAgent(l, model, gate, k, spawn.Transcript, in)
	child.Source.Agent, child.MaxRounds = name, 0
	child.Think = *cmp.Or(spawn.Settings.Think, &child.Think)
	child.Spent = func(model string, r usage.Record) {
		r.Parent = l.ID
		a.Usage.Add(spawn.Job+"-"+spawn.Name, model, r)
	}
	end := func() {
		if err := k.close(); err != nil {
			a.Log.Warnf("core", "%s: %v", name, err)
		}
	}
	return child, a.prompt(l, child).Update(nil, time.Now()), end, nil
}

// modelFor opens a client of its own. What the settings leave open is the session's.
func (a *App) modelFor(ctx context.Context, s job.Settings) (llm.Model, error) {
	cfg := a.Config()
	p := cfg.Current()
	if s.Provider != "" {
		if p = cfg.Provider(s.Provider); p == nil {
			return nil, fmt.Errorf("there is no provider %q; /provides lists them", s.Provider)
		}
	}
	if p == nil {
		return nil, provider.ErrNone
	}
	if p == cfg.Current() {
		s.Model = cmp.Or(s.Model, cfg.CurrentModel)
	}
	return a.openModel(ctx, *p, s.Model)
}

func (s supervisor) Reviewer(ctx context.Context) (llm.Model, error) {
	return s.app.modelFor(ctx, job.Settings{})
}

func (s supervisor) Check(ctx context.Context, id, command string) (output string, passed bool) {
	a, l := s.app, s.live
	from := chat.Source{Session: l.ID, Agent: id, Call: "check_" + rand.Text()}
	var result tool.Result
	plan, err := l.kit.plan("exec", execArguments{Cmd: command, Timeout: longestTimeout})
	if err == nil {
		err = a.newGate(l).Decide(ctx, from, "exec", plan)
	}
	if err == nil {
		l.watch(plan)
		result, err = plan.Run(ctx, tool.Runtime{Source: from, Limit: tool.MaxResult, Progress: func(string) {}})
	}
	if err != nil {
		return err.Error(), false
	}
	return result.Filtered(), !result.IsError
}

func (s supervisor) Announce(from, topic, body string) {
	s.app.announce(s.live, from, topic, body)
	if topic == "job" || topic == "gate" { // a job may end between turns
		s.app.saveUsage()
	}
}

func (s supervisor) Conversation() []*chat.Message { return s.live.History() }

func (s supervisor) Remember() { s.app.remember(s.live) }

func (s supervisor) Siblings() (folders []string) {
	for _, id := range slices.Backward(s.app.Sessions.IDs(session.KeyOf(s.live.ID))) {
		if id != s.live.ID {
			folders = append(folders, s.app.Sessions.Folder(id))
		}
	}
	return folders
}
