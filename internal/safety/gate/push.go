package gate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate/push"
)

// pushPrefix starts a rule that names the URL of a push.
const pushPrefix = "push:"

var (
	errPushNotAlone = errors.New("not run: a push runs outside the jail, where the user's credentials are, " +
		"so send it alone, with literal words: git push …, or cd DIR && git push …. Run the rest in calls of their own")
	errPushChanged = errors.New("not run: git's settings changed while the user was being asked; send the push again")
)

// pushes reports a command line that [decision.push] decides.
func (d *decision) pushes(c *effect.Command, found finding) bool {
	return d.policy.Mode == chat.Auto && !d.Child && c.Input == nil && d.Pushes != nil &&
		slices.ContainsFunc(found.script.Commands, isPush) && d.HasJail()
}

// push lets a lone push out of the jail, after one question or by rules for its URLs.
func (d *decision) push(ctx context.Context, c *effect.Command, found finding) error {
	line, alone := push.Read(c.Line, found.script)
	if !alone {
		return errPushNotAlone
	}
	p := d.Pushes.Inspect(ctx, line)
	d.where, c.Env = effect.Unconfined, p.Env

	q := d.about
	q.PersonOnly = true
	allowed := true
	for _, url := range p.URLs {
		wanted := rule{pushPrefix + url}
		same := func(r rule) bool { return slices.Equal(r, wanted) }
		if slices.ContainsFunc(parseRules(d.policy.Deny), same) {
			return denied(wanted)
		}
		allowed = allowed && slices.ContainsFunc(parseRules(d.policy.Allow), same)
		q.Rules = append(q.Rules, wanted.String())
	}
	q.Why = "it pushes to " + strings.Join(p.URLs, " and ") + ", from outside the jail"
	if len(p.URLs) == 0 {
		allowed, q.Why = false, "it would run outside the jail, and cell cannot tell where it pushes to"
	}
	if !d.GuardsHooks() {
		p.Caution = both(p.Caution, "the jail here cannot keep the agent from git's hooks")
	}
	if p.Caution != "" {
		allowed, q.Rules, q.Why = false, nil, both(q.Why, p.Caution)
	}
	if allowed {
		return nil
	}
	d.need(q)
	d.confirm = func() error {
		if !slices.Equal(d.Pushes.Inspect(ctx, line).URLs, p.URLs) {
			return errPushChanged
		}
		return nil
	}
	return nil
}
