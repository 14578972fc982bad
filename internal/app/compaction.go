package app

import (
	"context"
	"fmt"
	"strings"

	"cell/internal/agent"
	"cell/internal/model/llm"
	"cell/internal/sys/text"
	"cell/internal/tool/shell"
)

// mostChildMessages is when a child compacts itself, however short its messages are.
const mostChildMessages = 500

// compaction is how the agent makes room while own is its model.
func (a *Agent) compaction(own llm.Model) agent.Compaction {
	app := a.session.app
	c := agent.Compaction{Auto: app.Config().CompactAuto, AfterTurn: app.Config().CompactAuto, State: a.state}
	if a.isChild() { // nobody is there to type /compact, and it has no later turn
		c.Auto, c.AfterTurn, c.MaxMessages = true, false, mostChildMessages
	}
	c.Model = func(ctx context.Context) (llm.Model, error) {
		cfg := app.Config()
		if cfg.CompactProvider == "" && cfg.CompactModel == "" {
			return own, nil
		}
		return app.Models.Open(ctx, cfg.CompactProvider, cfg.CompactModel)
	}
	c.Done = func(report string) {
		a.files.Forget()
		if a.spec.Compacted != nil {
			a.spec.Compacted(report)
		}
	}
	return c
}

// state is what the agent must be told again after a compaction.
func (a *Agent) state() string {
	state := []string{fmt.Sprintf("Mode: %s.", a.session.app.Config().Mode)}
	for _, b := range a.Background() {
		if b.State == shell.Running {
			command := text.Excerpt(b.Command, 200)
			state = append(state, fmt.Sprintf("Still running: %s (%s), writing to %s.", b.ID, command, b.Output))
		}
	}
	return strings.Join(state, " ")
}
