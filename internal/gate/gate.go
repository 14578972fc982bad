// Package gate decides whether a planned call may run: allow, ask or refuse.
// Every call, from any agent and any front end, passes here, and no tool asks
// for permission itself.
package gate

import (
	"context"
	"errors"
	"fmt"

	"cell/internal/chat"
	"cell/internal/tool"
	"cell/internal/workspace"
)

// Policy is the settings that a decision depends on.
type Policy struct {
	Mode      chat.Mode
	Autoallow bool
}

// Gate judges the calls of one session.
type Gate struct {
	Workspace *workspace.Workspace
	// Policy is asked for each call, since settings change while a turn runs.
	Policy func() Policy
	Ask    chat.Asker
}

// Decide returns nil if the plan may run. A [*Denial] is a question that got no
// yes; any other error is a refusal that names the way on.
func (g *Gate) Decide(ctx context.Context, from chat.Source, name string, plan *tool.Plan) error {
	policy := g.Policy()
	q := chat.Question{Source: from, Tool: name, Subject: plan.Subject}
	for _, path := range plan.Reads {
		if what := g.Workspace.Protected(path); what != "" {
			return protected(plan.Subject, what)
		}
	}
	switch {
	case plan.Write != nil:
		return g.write(ctx, policy, q, plan.Write)
	case plan.Command != nil:
		return g.command(ctx, policy, q, plan.Command)
	}
	return nil
}

func (g *Gate) write(ctx context.Context, policy Policy, q chat.Question, w *tool.Write) error {
	if what := g.Workspace.ProtectedFromWrites(w.Path); what != "" {
		return protected(q.Subject, what)
	}
	switch {
	case policy.Mode == chat.ReadOnly:
		return errReadOnly
	case g.Workspace.Contains(w.Path):
		return nil
	case policy.Mode == chat.EditOnly:
		return fmt.Errorf("%s is outside the workspace, and the mode is edit-only; the user can add its folder with --add-dir", w.Path)
	}
	var err error
	if q.Change, err = w.Change(); err != nil {
		return err
	}
	q.Subject, q.Why = w.Path, "it is outside the workspace"
	return g.ask(ctx, q)
}

func (g *Gate) command(ctx context.Context, policy Policy, q chat.Question, c *tool.Command) error {
	if policy.Mode == chat.ReadOnly {
		return errReadOnly
	}
	if !policy.Autoallow || policy.Mode != chat.FullAccess {
		if err := g.ask(ctx, q); err != nil {
			return err
		}
	}
	c.Where = tool.Unconfined
	return nil
}

var errReadOnly = errors.New("refused: the mode is read-only. Say what you would do instead; the user can switch with /sandbox")

func protected(subject, what string) error {
	return fmt.Errorf("refused: %s is protected (%s), in every mode. Go on without it, or ask the user for what you need", subject, what)
}
