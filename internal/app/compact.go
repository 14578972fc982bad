package app

import (
	"context"
	"fmt"
	"strings"

	"cell/internal/agent"
	"cell/internal/model/llm"
	"cell/internal/sys/text"
	"cell/internal/team/job"
	"cell/internal/tool/shell"
)

// Compact summarises the conversation, and reports what that freed.
func (a *App) Compact(ctx context.Context) (report string, err error) {
	err = a.hold("/compact", func(l *live) error {
		main, err := a.mainAgent(ctx, l)
		if err != nil {
			return err
		}
		defer a.saveUsage()
		report, err = main.Compact(ctx, l.Interruption() != "")
		return err
	})
	return report, err
}

// compaction is how the agent that has this model and kit makes room.
func (a *App) compaction(own llm.Model, k *kit) agent.Compaction {
	auto := a.Config().CompactAuto
	return agent.Compaction{
		Auto: auto, AfterTurn: auto,
		Model: func(ctx context.Context) (llm.Model, error) { return a.summariser(ctx, own) },
		State: func() string { return a.state(k) },
		Done:  func(string) { k.files.Forget() },
	}
}

func (a *App) summariser(ctx context.Context, own llm.Model) (llm.Model, error) {
	cfg := a.Config()
	if cfg.CompactProvider == "" && cfg.CompactModel == "" {
		return own, nil
	}
	return a.modelFor(ctx, job.Settings{Provider: cfg.CompactProvider, Model: cfg.CompactModel})
}

// state is what an agent must be told again after a compaction.
func (a *App) state(k *kit) string {
	state := []string{fmt.Sprintf("Mode: %s.", a.Config().Mode)}
	for _, j := range k.shell.Jobs() {
		if j.State == shell.Running {
			state = append(state, fmt.Sprintf("Still running: %s (%s), writing to %s.", j.ID, text.Excerpt(j.Command, 200), j.Output))
		}
	}
	return strings.Join(state, " ")
}
