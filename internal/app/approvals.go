package app

import (
	"context"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/gate"
	"cell/internal/safety/gate/permit"
	"cell/internal/safety/gate/script"
	"cell/internal/safety/jail"
	"cell/internal/state/approval"
	"cell/internal/state/settings"
	"cell/internal/sys/workspace"
)

// Approvals joins a session's gates to the person, and to the rules that stand in for them.
type Approvals struct {
	settings.Rules
	app     *App
	session *Session
	saved   approval.Store
}

func newApprovals(s *Session) *Approvals {
	saved := approval.For(s.Workspace)
	return &Approvals{Rules: s.app.Settings.Rules(saved), app: s.app, session: s, saved: saved}
}

func (p *Approvals) newGate(ws *workspace.Workspace, child bool) *gate.Gate {
	return &gate.Gate{
		Workspace: ws, Policy: p.policy, Ask: p.ask, Child: child,
		HasJail: p.hasJail, GuardsHooks: func() bool { return p.app.Jail().Level == jail.Full },
		Rules:   func() permit.Rules { return p.session.Trust.InForce().Permissions },
		Connect: p.session.connect,
		Covers: func(ctx context.Context, files script.Files) (bool, string) {
			return p.session.History.store.Covers(ctx, files)
		},
	}
}

func (p *Approvals) policy() gate.Policy {
	policy, err := p.Policy()
	if err != nil {
		p.app.warnOnce("saved rules are not in force: " + err.Error())
	}
	trusted := p.session.Trust.InForce()
	policy.Allow, policy.Deny = append(policy.Allow, trusted.Allow...), slices.Concat(policy.Deny, trusted.Deny)
	return policy
}

func (p *Approvals) hasJail() bool {
	status := p.app.Jail()
	if status.Level != jail.Full {
		p.app.warnOnce(status.Text)
	}
	return status.Level != jail.None
}

// ask puts one approval at a time to the front end.
func (p *Approvals) ask(ctx context.Context, q chat.Question) chat.Answer {
	a := p.app
	if ctx.Err() != nil {
		return chat.Answer{}
	}
	if isUnasked(ctx) && (!a.options.Yes || q.PersonOnly) {
		return chat.Answer{Verdict: chat.Nobody}
	}
	select {
	case a.asking <- struct{}{}:
		defer func() { <-a.asking }()
	case <-ctx.Done():
		return chat.Answer{}
	}
	if q.Choices == nil {
		q.Choices = choices(q)
	}
	answered := p.session.Hooks.asking(q)
	answer := a.options.Ask(ctx, q)
	answered()
	a.Log.Infof("sandbox", "asked tool=%s approved=%t", q.Tool, answer.Verdict.Approves())
	if answer.Verdict == chat.Always && len(q.Rules) > 0 {
		if err := p.saved.AddRules(q.Rules...); err != nil {
			a.Warn("the rule was not saved: " + err.Error())
		}
	}
	return answer
}

// choices are the answers to an approval.
func choices(q chat.Question) []chat.Choice {
	offered := []chat.Choice{{Name: "yes", Label: "Allow once", Verdict: chat.Yes}}
	if q.ForSession {
		offered[0].Label = "Allow for this session"
	}
	if len(q.Rules) > 0 {
		label := "Always allow " + strings.Join(q.Rules, ", ")
		offered = append(offered, chat.Choice{Name: "always", Label: label, Verdict: chat.Always})
	}
	return append(offered, chat.Choice{Name: "no", Label: "Reject", Verdict: chat.No})
}
