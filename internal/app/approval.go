package app

import (
	"context"
	"fmt"
	"slices"

	"cell/internal/chat"
	"cell/internal/safety/gate"
	"cell/internal/safety/jail"
)

func (a *App) newGate(l *live) *gate.Gate {
	saved := gate.SavedFor(l.workspace)
	return &gate.Gate{
		Workspace: l.workspace,
		Policy:    func() gate.Policy { return a.policy(saved) },
		HasJail:   a.hasJail,
		Ask:       func(ctx context.Context, q chat.Question) chat.Answer { return a.ask(ctx, q, saved) },
	}
}

func (a *App) policy(saved gate.Saved) gate.Policy {
	rules, err := saved.List()
	if err != nil {
		a.warnOnce("saved rules are not in force: " + err.Error())
	}
	cfg := a.Config()
	return gate.Policy{Mode: cfg.Mode, Autoallow: cfg.Autoallow, Allow: slices.Concat(cfg.Allow, a.runRules(), rules), Deny: cfg.Deny}
}

func (a *App) hasJail() bool {
	status := a.Jail()
	if status.Level != jail.Full {
		a.warnOnce(status.Text)
	}
	return status.Level != jail.None
}

// ask puts one question at a time to the front end.
func (a *App) ask(ctx context.Context, q chat.Question, saved gate.Saved) chat.Answer {
	select {
	case a.asking <- struct{}{}:
		defer func() { <-a.asking }()
	case <-ctx.Done():
		return chat.Answer{}
	}
	answer := a.options.Ask(ctx, q)
	a.Log.Infof("sandbox", "asked tool=%s approved=%t", q.Tool, answer.Verdict >= chat.Yes)
	if answer.Verdict == chat.Always && len(q.Rules) > 0 {
		if err := saved.Add(q.Rules...); err != nil {
			a.Warn("the rule was not saved: " + err.Error())
		}
	}
	return answer
}

// checkRules fails where ignoring a rule would go against what the person
// plainly wants, and otherwise warns.
func (a *App) checkRules() error {
	for _, text := range a.config.Allow {
		if err := gate.CheckRule(text); err != nil {
			a.Warn("config.json: allow: " + err.Error())
		}
	}
	for where, rules := range map[string][]string{"--allow": a.options.Allow, "config.json: deny": a.config.Deny} {
		for _, text := range rules {
			if err := gate.CheckRule(text); err != nil {
				return fmt.Errorf("%s: %w", where, err)
			}
		}
	}
	return nil
}
