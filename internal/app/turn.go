package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cell/internal/agent"
	"cell/internal/agent/prompt"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/state/usage"
	"cell/internal/tool/shell"
)

// Submit runs a turn on the user's message, until it ends or ctx is done. The
// error says why no turn could begin; how a turn ended is in the outcome.
func (a *App) Submit(ctx context.Context, text string, media ...chat.Media) (chat.Outcome, error) {
	a.Log.Infof("user", "message bytes=%d attachments=%d", len(text), len(media))
	return a.turn(ctx, &chat.Message{Role: chat.User, Kind: chat.KindTyped, Content: text, Media: media})
}

// Reload continues a turn that was interrupted, with no new message.
func (a *App) Reload(ctx context.Context) (chat.Outcome, error) {
	l := a.current()
	if l.Interruption() == "" {
		return chat.Outcome{}, errors.New("there is no interrupted turn to continue")
	}
	if history := l.History(); len(history) > 0 && history[len(history)-1].Role != chat.Assistant {
		return a.turn(ctx)
	}
	// Services take a request that ends in a reply for a prefill, or reject it.
	return a.turn(ctx, chat.Note("The turn stopped here. Carry on from there."))
}

// Steer gives text to the running turn at its next round, and reports whether
// there is one.
func (a *App) Steer(text string, media ...chat.Media) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.busy == aTurn {
		a.live.inbox.put(&chat.Message{Role: chat.User, Kind: chat.KindSteering, Content: text, Media: media})
	}
	return a.busy == aTurn
}

// Unsent takes back the steering that a turn ended too soon to deliver.
func (a *App) Unsent() []string { return a.current().inbox.takeTyped() }

const aTurn = "a turn"

func (a *App) turn(ctx context.Context, opening ...*chat.Message) (chat.Outcome, error) {
	release, err := a.claim(aTurn)
	if err != nil {
		return chat.Outcome{}, err
	}
	defer release()

	l := a.current()
	main, err := a.mainAgent(ctx, l)
	if err != nil {
		return chat.Outcome{}, err
	}
	opening = a.afterUpdate(l, main, opening)
	a.remember(l)
	l.undo.DropRedo()
	main.Ending = a.saveUsage
	a.recordEnding(l, chat.Outcome{})
	outcome := main.Turn(ctx, opening...)
	a.recordEnding(l, outcome)
	return outcome, nil
}

// recordEnding keeps interrupt.json for just as long as /reload has something to continue.
func (a *App) recordEnding(l *live, o chat.Outcome) {
	record := l.ClearInterruption
	if o.Err != nil {
		record = func() error { return l.SetInterruption(fmt.Sprintf("%s: %v", o.Ending, o.Err)) }
	}
	if err := record(); err != nil {
		a.Log.Warnf("sess", "%v", err) // the transcript tells the same
	}
}

// mainAgent puts together the parts for one turn, from the settings in force.
func (a *App) mainAgent(ctx context.Context, l *live) (*agent.Agent, error) {
	model, err := a.Model(ctx)
	if err != nil {
		return nil, err
	}
	return a.newAgent(l, model, a.newGate(l), l.kit, l.Transcript, l.inbox), nil
}

func (a *App) newAgent(l *live, model llm.Model, gate agent.Gate, k *kit, transcript agent.Transcript, in *inbox) *agent.Agent {
	cfg := a.Config()
	made := &agent.Agent{
		Source: chat.Source{Session: l.ID},
		Model:  model, Think: cfg.Think,
		Gate:       guard{gate, k, l, a.instructor(l, transcript, in)},
		Transcript: transcript, Inbox: in, Compaction: a.compaction(model, k), Spill: k.shell.Spill,
		Sink: a.options.Sink, Log: a.Log,
		Spent:    func(model string, r usage.Record) { a.Usage.Add(l.ID, model, r) },
		Parallel: cfg.ThreadPoolSize, MaxRounds: a.options.MaxRounds,
	}
	if cfg.Tools {
		made.Tools = k.tools
	}
	return made
}

// afterUpdate returns messages, led by what the model must first be told of its setup.
func (a *App) afterUpdate(l *live, main *agent.Agent, messages []*chat.Message) []*chat.Message {
	if update := a.prompt(l, main).Update(l.History(), time.Now()); update != nil {
		return append([]*chat.Message{update}, messages...)
	}
	return messages
}

func (a *App) prompt(l *live, of *agent.Agent) prompt.Prompt {
	cfg := a.Config()
	return prompt.Prompt{
		Custom: cfg.System, Workspace: l.workspace, Shell: shell.Name(a.Environ),
		Mode: cfg.Mode, Tools: agent.Specs(of.Tools), Guidance: l.guidance(),
	}
}

func (a *App) inTurn() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.busy == aTurn
}
