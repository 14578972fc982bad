// Package gate decides whether a planned call may run: allow, ask or refuse.
// Every call, from any agent and any front end, passes here, and no tool asks
// for permission itself.
package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"cell/internal/chat"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

// Policy is the settings that a decision depends on.
type Policy struct {
	Mode        chat.Mode
	Autoallow   bool
	Allow, Deny []string
}

// Gate judges the calls of one agent.
type Gate struct {
	Workspace *workspace.Workspace
	// Policy is asked for each call, since settings change while a turn runs.
	Policy func() Policy
	// HasJail reports whether commands can be jailed. It is asked only when one would be.
	HasJail func() bool
	Ask     chat.Asker
	// Child marks a child agent's gate: its commands can change no file.
	Child bool
}

// Decide returns nil if the plan may run. A [*Denial] is a question that got no
// yes; any other error is a refusal that names the way on.
func (g *Gate) Decide(ctx context.Context, from chat.Source, name string, plan *tool.Plan) error {
	q := chat.Question{Source: from, Tool: name, Subject: plan.Subject}
	for _, path := range plan.Reads {
		if err := g.read(ctx, q, path); err != nil {
			return err
		}
	}
	switch {
	case plan.Write != nil:
		return g.write(ctx, g.Policy(), q, plan.Write)
	case plan.Command != nil:
		return g.command(ctx, g.Policy(), q, plan.Command)
	case plan.Action != nil:
		return g.action(ctx, g.Policy(), q, plan.Action)
	}
	return nil
}

const holdsSecrets = "a .env file may hold secrets"

func (g *Gate) read(ctx context.Context, q chat.Question, path string) error {
	if what := g.Workspace.Protected(path); what != "" {
		return protected(q.Subject, what)
	}
	if !isEnvFile(q.Subject, path) || !exists(path) {
		return nil
	}
	q.Why = holdsSecrets
	return g.ask(ctx, q)
}

func (g *Gate) write(ctx context.Context, policy Policy, q chat.Question, w *tool.Write) error {
	if what := g.Workspace.ProtectedFromWrites(w.Path); what != "" {
		return protected(q.Subject, what)
	}
	inside := g.Workspace.Contains(w.Path)
	secret := isEnvFile(q.Subject, w.Path) && exists(w.Path)
	switch {
	case policy.Mode == chat.ReadOnly:
		return errReadOnly
	case inside && !secret:
		return nil
	case inside:
		q.Why = holdsSecrets
	case policy.Mode == chat.EditOnly:
		return fmt.Errorf("refused: %s is outside the workspace, and the mode is edit-only; the user can add its folder with --add-dir", w.Path)
	default:
		q.Subject, q.Why = w.Path, "it is outside the workspace"
	}
	// A change that cannot be made needs no question, unless its error would quote a secret.
	var err error
	if q.Change, err = w.Change(); err != nil && !secret {
		return err
	}
	return g.ask(ctx, q)
}

func (g *Gate) action(ctx context.Context, policy Policy, q chat.Question, a *tool.Action) error {
	if a.Unconfined && policy.Mode == chat.ReadOnly {
		return errReadOnly
	}
	if a.Rule != "" {
		names := func(r rule) bool { return r.names(a.Rule) }
		deny := parseRules(policy.Deny)
		if i := slices.IndexFunc(deny, names); i >= 0 {
			return denied(deny[i])
		}
		if slices.ContainsFunc(parseRules(policy.Allow), names) {
			return nil
		}
		q.Rules = []string{rule{a.Rule}.String()}
	}
	if policy.Autoallow && (!a.Unconfined || policy.Mode == chat.FullAccess) {
		return nil
	}
	q.Subject = a.Detail
	return g.ask(ctx, q)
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

var errReadOnly = errors.New("refused: the mode is read-only. Say what you would do instead; the user can switch with /sandbox")

func protected(subject, what string) error {
	return fmt.Errorf("refused: %s is protected in every mode (%s). Go on without it, or ask the user for what you need", subject, what)
}
