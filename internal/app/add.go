package app

import (
	"context"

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
	return a.between(ctx, func(_ *live, add func(...*chat.Message) error) error { return add(messages...) })
}

// between holds the conversation while do adds to it. What add takes is synced.
func (a *App) between(ctx context.Context, do func(l *live, add func(...*chat.Message) error) error) error {
	return a.hold("a command", func(l *live) error {
		main, err := a.mainAgent(ctx, l)
		if err != nil {
			return err
		}
		return do(l, func(messages ...*chat.Message) error {
			if err := main.Add(a.afterUpdate(l, main, messages)...); err != nil {
				return err
			}
			a.remember(l)
			return nil
		})
	})
}
