package app

import (
	"context"
	"slices"

	"cell/internal/agent"
	"cell/internal/chat"
	"cell/internal/tool"
)

// guard is an agent's gate, together with what the session does about the calls
// that pass it.
type guard struct {
	agent.Gate
	kit  *kit
	live *live
	// instruct comes from [App.instructor].
	instruct func(*tool.Plan)
}

func (g guard) Decide(ctx context.Context, from chat.Source, name string, plan *tool.Plan) error {
	if err := g.Gate.Decide(ctx, from, name, plan); err != nil {
		return err
	}
	plan.Waits = plan.Waits || slices.ContainsFunc(plan.Reads, g.kit.shell.Writing)
	g.live.watch(plan)
	g.instruct(plan)
	return nil
}
