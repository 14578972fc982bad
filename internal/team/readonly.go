package team

import (
	"context"
	"errors"

	"cell/internal/agent/call"
	"cell/internal/safety/jail"
)

type allReadOnly struct{}

// AllReadOnly returns a context under which every child of a job is read-only until
// that run ends. A job that needed no approval because of the session's mode
// so gains nothing when the mode changes.
func AllReadOnly(ctx context.Context) context.Context {
	return context.WithValue(ctx, allReadOnly{}, true)
}

func isAllReadOnly(ctx context.Context) bool { return ctx.Value(allReadOnly{}) != nil }

// checkReadOnly comes before the gate, so that no rule and no answer lets a read-only child
// change anything. In a jail, the gate puts a child's commands where their changes are thrown away.
func (c *child) checkReadOnly(_ context.Context, made *call.Call) error {
	effects := &made.Plan.Effects
	switch {
	case !c.ReadOnly:
	case len(effects.Writes) > 0, len(effects.Actions) > 0:
		return errors.New("refused: you are read-only. Say in your report what should change")
	case effects.Command != nil && c.run.Supervisor.Jail().Level == jail.None:
		return errors.New("refused: you are read-only, and with no jail here no command can run. Use read, rg, find and ls")
	}
	return nil
}
