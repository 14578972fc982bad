package app

import (
	"context"
	"time"

	"cell/internal/chat"
)

// Add puts messages into the conversation without asking the model for a reply.
// A running turn gets them at its next round.
func (a *App) Add(ctx context.Context, messages ...*chat.Message) error {
	a.mu.Lock()
	l, running := a.live, a.busy == aTurn
	a.mu.Unlock()
	if running {
		l.inbox.putOnce(messages...)
		return nil
	}
	return a.hold("a command", func(l *live) error {
		main, err := a.mainAgent(ctx, l)
		if err != nil {
			return err
		}
		if update := a.prompt(l, main).Update(l.History(), time.Now()); update != nil {
			messages = append([]*chat.Message{update}, messages...)
		}
		if err := main.Add(messages...); err != nil {
			return err
		}
		a.remember(l)
		return nil
	})
}
