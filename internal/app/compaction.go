package app

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"cell/internal/agent"
	"cell/internal/model/llm"
	"cell/internal/sys/store"
	"cell/internal/sys/text"
	"cell/internal/tool/shell"
)

// mostChildMessages is when a child compacts itself, however short its messages are.
const mostChildMessages = 500

// compaction is how the agent makes room while own is its model.
func (a *Agent) compaction(own llm.Model) agent.Compaction {
	app := a.session.app
	c := agent.Compaction{Auto: app.Config().CompactAuto, State: a.state, Keep: a.keepArchive, Allow: a.hooks.Compact}
	if !a.isChild() {
		c.Reopen = a.session.Hooks.compacted
	}
	switch {
	case a.isChild(): // nobody is there to type /compact, and it has no later turn
		c.Auto, c.MaxMessages = true, mostChildMessages
	case c.Auto && app.options.OneShot:
		c.Early = agent.BeforeNext
	case c.Auto:
		c.Early = agent.AfterTurn
	}
	if c.Auto {
		c.Budget = func(model string) int { return app.Config().BudgetFor(model) }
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

// keepArchive puts the text of the main agent's archive beside it. A child's
// archives are out of its reach, so their text goes among the saved outputs.
func (a *Agent) keepArchive(archive, text string) (where string, err error) {
	if a.isChild() {
		return a.shell.Spill(text)
	}
	path := a.session.Stored.ArchiveTextPath(archive)
	return filepath.ToSlash(path) + ", and what came before in the other .txt files there", store.WriteFile(path, []byte(text))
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
