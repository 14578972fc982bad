package app

import (
	"context"
	"time"

	"cell/internal/agent"
	"cell/internal/chat"
	"cell/internal/prompt"
	"cell/internal/tool/shell"
	"cell/internal/usage"
)

// Submit runs a turn on the user's message, until it ends or ctx is done. The
// error says why no turn could begin; how a turn ended is in the outcome.
func (a *App) Submit(ctx context.Context, text string, media ...chat.Media) (chat.Outcome, error) {
	return a.turn(ctx, &chat.Message{Role: chat.User, Kind: chat.KindTyped, Content: text, Media: media})
}

func (a *App) turn(ctx context.Context, opening ...*chat.Message) (chat.Outcome, error) {
	release, err := a.claim("a turn")
	if err != nil {
		return chat.Outcome{}, err
	}
	defer release()

	l := a.current()
	main, err := a.mainAgent(ctx, l)
	if err != nil {
		return chat.Outcome{}, err
	}
	if update := a.prompt(l, main).Update(l.History(), time.Now()); update != nil {
		opening = append([]*chat.Message{update}, opening...)
	}
	a.remember(l)
	defer a.saveUsage()
	return main.Turn(ctx, opening...), nil
}

// mainAgent puts together the parts for one turn, from the settings in force.
func (a *App) mainAgent(ctx context.Context, l *live) (*agent.Agent, error) {
	model, err := a.Model(ctx)
	if err != nil {
		return nil, err
	}
	cfg := a.Config()
	main := &agent.Agent{
		Source: chat.Source{Session: l.ID},
		Model:  model, Think: cfg.Think,
		Gate:       guard{a.newGate(l), l.kit},
		Transcript: l.Transcript, Inbox: l.inbox, Spill: l.kit.shell.Spill,
		Sink: a.options.Sink, Log: a.Log,
		Spent:    func(model string, r usage.Record) { a.Usage.Add(l.ID, model, r) },
		Parallel: cfg.ThreadPoolSize, MaxRounds: a.options.MaxRounds,
	}
	if cfg.Tools {
		main.Tools = l.kit.tools
	}
	return main, nil
}

func (a *App) prompt(l *live, of *agent.Agent) prompt.Prompt {
	cfg := a.Config()
	return prompt.Prompt{
		Custom: cfg.System, Workspace: l.workspace, Shell: shell.Name(a.Environ),
		Mode: cfg.Mode, Tools: agent.Specs(of.Tools),
	}
}
