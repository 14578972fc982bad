// Package gate decides whether a planned call may run: allow, ask or refuse.
// Every call, from any agent and any front end, passes here, and no tool asks
// for permission itself.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate/permit"
	"cell/internal/safety/gate/push"
	"cell/internal/safety/gate/script"
	"cell/internal/sys/workspace"
)

// Policy is the settings that a decision depends on.
type Policy struct {
	Mode        chat.Mode
	Autoallow   bool
	Allow, Deny []string
	Writable    []string // jail_writable
}

// Gate judges the calls of one agent.
type Gate struct {
	Workspace *workspace.Workspace
	// Policy is asked for each call, since settings change while a turn runs.
	Policy func() Policy
	// Rules, if set, returns those in Claude Code's form. They hold beside the policy's.
	Rules func() permit.Rules
	// HasJail reports whether commands can be jailed. It is asked only when one would be.
	HasJail func() bool
	// GuardsHooks reports whether that jail also keeps git's hooks and config from a command.
	GuardsHooks func() bool
	// Connect judges a host by [Gate.Reach], and by the answers that the session has had.
	Connect func(context.Context, chat.Question, effect.Host) error
	// Covers reports whether /undo could take back a command that names these files, or says why not.
	Covers func(context.Context, script.Files) (covered bool, why string)
	Ask    chat.Asker
	// Pushes, if set, lets a git push leave the jail in the mode auto.
	Pushes *push.Inspector
	// Child marks a child agent's gate: its commands can change no file.
	Child bool
}

// Decide returns nil if a call may have all its effects. q names the call, for any
// question. A [*Denial] is a question that got no yes; any other error is a
// refusal that names the way on.
//
// Every effect is judged before anything is asked, so nobody approves a part of
// a call that is then refused.
func (g *Gate) Decide(ctx context.Context, q chat.Question, effects *effect.Set) error {
	d := &decision{Gate: g, about: q, permits: g.rules(ctx)}
	if err := d.restrict(effects); err != nil {
		return err
	}
	for _, path := range effects.Reads {
		if err := d.read(path); err != nil {
			return err
		}
	}
	if effects.Mutates() {
		if err := d.mutations(ctx, effects); err != nil {
			return err
		}
	}
	for _, host := range effects.Hosts {
		if err := g.Connect(ctx, q, host); err != nil {
			return err
		}
	}
	d.askAsAdvised(effects)
	for _, q := range d.questions {
		if err := g.ask(ctx, q); err != nil {
			return err
		}
	}
	if d.confirm != nil {
		if err := d.confirm(); err != nil {
			return err
		}
	}
	if effects.Command != nil {
		effects.Command.Where = d.where
	}
	return nil
}

// decision is one call on its way through the gate.
type decision struct {
	*Gate
	policy  Policy
	permits permit.Rules
	about   chat.Question

	questions []chat.Question    // all of which need a yes
	where     effect.Confinement // its command then runs
	confirm   func() error       // if set, checks that what was approved still holds
}

func (d *decision) mutations(ctx context.Context, effects *effect.Set) error {
	d.policy = d.Policy()
	d.policy.Autoallow = d.policy.Autoallow || effects.Advice.Allow
	for _, w := range effects.Writes {
		if err := d.write(w, len(effects.Writes) == 1); err != nil {
			return err
		}
	}
	for _, a := range effects.Actions {
		if err := d.action(a, effects.Advice.Allow); err != nil {
			return err
		}
	}
	if effects.Command != nil {
		return d.command(ctx, effects.Command)
	}
	return nil
}

// need notes a question that must be answered with a yes.
func (d *decision) need(q chat.Question) { d.questions = append(d.questions, q) }

const holdsSecrets = "a .env file may hold secrets"

func (d *decision) read(path string) error {
	q := d.about
	if what := d.Workspace.Protected(path); what != "" {
		return protected(q.Subject, what)
	}
	if !isEnvFile(q.Subject, path) || !exists(path) || d.permitsFile(q.Subject, path, readsEnvFile) {
		return nil
	}
	q.Why = holdsSecrets
	d.need(q)
	return nil
}

func (d *decision) write(w effect.Write, alone bool) error {
	q := d.about
	if !alone {
		q.Subject = d.Workspace.Show(w.Path)
	}
	if what := d.Workspace.ProtectedFromWrites(w.Path); what != "" {
		return protected(q.Subject, what)
	}
	inside, given := d.Workspace.Contains(w.Path), cmp.Or(w.Given, q.Subject)
	secret := isEnvFile(q.Subject, w.Path) && exists(w.Path)
	switch {
	case d.policy.Mode == chat.ReadOnly:
		return errReadOnly
	case d.policy.Mode == chat.Plan:
		return errPlanning
	case inside && (!secret || d.permitsFile(given, w.Path, editsEnvFile)):
		return nil
	case inside:
		q.Why = holdsSecrets
	case d.policy.Mode == chat.EditOnly:
		return fmt.Errorf("refused: %s is outside the workspace, and the mode is edit-only; "+
			"the user can add its folder with --add-dir", w.Path)
	case !secret && d.permitsFile(given, w.Path, editsOutside):
		return nil
	default:
		q.Subject, q.Why = w.Path, "it is outside the workspace"
		q.PersonOnly = d.policy.Mode == chat.Auto // as for a command that leaves the jail
	}
	// A change that cannot be made needs no question, unless its error would quote a secret.
	change, err := w.Change()
	if err != nil && !secret {
		return err
	}
	q.Change = change
	if change != nil && change.Delete {
		q.Why += ", and it would be deleted"
	}
	d.need(q)
	return nil
}

func (d *decision) action(a effect.Action, waived bool) error {
	q := d.about
	if a.Unconfined && d.policy.Mode == chat.ReadOnly {
		return errReadOnly
	}
	if a.Unconfined && d.policy.Mode == chat.Plan {
		return errPlanning
	}
	if a.Rule != "" {
		names := func(r rule) bool { return r.names(a.Rule) }
		deny := parseRules(d.policy.Deny)
		if i := slices.IndexFunc(deny, names); i >= 0 {
			return denied(deny[i])
		}
		if slices.ContainsFunc(parseRules(d.policy.Allow), names) || d.permitsAction(a) {
			return nil
		}
		q.Rules = []string{rule{a.Rule}.String()}
	}
	if a.Harmless || waived || d.policy.Mode == chat.Auto && !a.Unconfined {
		return nil
	}
	if d.policy.Autoallow && (!a.Unconfined || d.policy.Mode == chat.FullAccess) {
		return nil
	}
	q.Subject = a.Detail
	d.need(q)
	return nil
}

// isEnvFile goes by the name given as well as by where it leads. A folder of
// that name is a Python environment.
func isEnvFile(given, path string) bool {
	if !workspace.IsEnvFile(given) && !workspace.IsEnvFile(path) {
		return false
	}
	info, err := os.Stat(path)
	return err != nil || !info.IsDir()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

var errReadOnly = errors.New("refused: the mode is read-only. Say what you would do instead; " +
	"the user can switch with /sandbox")

func protected(subject, what string) error {
	return fmt.Errorf("refused: %s is protected in every mode (%s). Go on without it, or ask the user for what you need",
		subject, what)
}
