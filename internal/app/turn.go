package app

import (
	"context"
	"errors"
	"fmt"

	"cell/internal/agent/hook"
	"cell/internal/agent/inbox"
	"cell/internal/chat"
)

// Submit runs a turn on the user's message, until it ends or ctx is done. The
// error says why no turn could begin; how a turn ended is in the outcome.
func (s *Session) Submit(ctx context.Context, text string, media ...chat.Media) (chat.Outcome, error) {
	s.app.Log.Infof("user", "message bytes=%d attachments=%d", len(text), len(media))
	return s.turn(ctx, &chat.Message{Role: chat.User, Kind: chat.KindTyped, Content: text, Media: media})
}

// Reload continues a turn that was interrupted, with no new message.
func (s *Session) Reload(ctx context.Context) (chat.Outcome, error) {
	if s.Stored.Interruption() == "" {
		return chat.Outcome{}, errors.New("there is no interrupted turn to continue")
	}
	history := s.Stored.History()
	if len(history) > 0 && history[len(history)-1].Role != chat.Assistant {
		return s.turn(ctx)
	}
	// Services take a request that ends in a reply for a prefill, or reject it.
	return s.turn(ctx, chat.Note("The turn stopped here. Carry on from there."))
}

// Steer gives text to the running turn at its next round, and reports whether
// there is one. The error is a hook's objection to the text.
func (s *Session) Steer(ctx context.Context, text string, media ...chat.Media) (bool, error) {
	if !s.busy.inTurn() {
		return false, nil
	}
	messages, err := s.Hooks.prompt(ctx, &chat.Message{
		Role: chat.User, Kind: chat.KindSteering, Content: text, Media: media,
	})
	if err != nil {
		return true, err
	}
	return s.busy.duringTurn(func() { s.Main.inbox.Put(messages...) }), nil
}

// Unsent takes back the steering that a turn ended too soon to deliver.
func (s *Session) Unsent() []string { return s.Main.inbox.TakeTyped() }

// turn runs a turn that the person asked for, which has the whole cost limit.
func (s *Session) turn(ctx context.Context, opening ...*chat.Message) (chat.Outcome, error) {
	return s.runTurn(ctx, s.Spending.begin, opening...)
}

// runTurn calls begin once it holds the conversation, and before anything is spent.
func (s *Session) runTurn(ctx context.Context, begin func(), opening ...*chat.Message) (chat.Outcome, error) {
	if err := s.busy.claim(aTurn); err != nil {
		return chat.Outcome{}, err
	}
	loop, err := s.Main.loop(ctx)
	if err == nil {
		begin()
		err = s.Spending.Allow(ctx, loop.Model)
	}
	if err == nil {
		opening, err = s.Hooks.open(ctx, loop, opening)
	}
	if err != nil {
		s.busy.release()
		return chat.Outcome{}, err
	}
	defer s.endTurn(loop.Add)
	defer s.Storage.settle(ctx) // once the turn has let go of the undo store

	s.remember()
	s.History.store.DropRedo(ctx)
	defer s.History.store.Pin()()
	if s.app.AtPrompt() {
		loop.Changed = s.History.tally(ctx)
	}
	s.recordEnding(chat.Outcome{})
	outcome := loop.Turn(ctx, s.Main.afterSetup(opening)...)
	s.recordEnding(outcome)
	if outcome.Ending != chat.Answered {
		s.Waker.take() // a turn that was stopped is not to start again at once
	}
	if outcome.Ending != chat.Cancelled { // or the person is there already
		s.Hooks.Notify(hook.TurnEnded, "cell is waiting for your input")
	}
	return outcome, nil
}

// endTurn lets go of the conversation, once it holds all that was added too late
// for the turn's last round.
func (s *Session) endTurn(add inbox.Add) {
	for !s.busy.releaseUnless(s.Main.inbox.HasNotes) {
		if err := s.Main.inbox.DeliverNotes(add); err != nil {
			s.app.Warn("what was added during the turn is not saved, and waits for the next: " + err.Error())
			s.busy.release()
			return
		}
	}
}

// recordEnding keeps interrupt.json for just as long as /reload has something to continue.
func (s *Session) recordEnding(o chat.Outcome) {
	var err error
	if o.Err != nil {
		err = s.Stored.SetInterruption(fmt.Sprintf("%s: %v", o.Ending, o.Err))
	} else {
		err = s.Stored.ClearInterruption()
	}
	if err != nil {
		s.app.Log.Warnf("sess", "%v", err) // the transcript tells the same
	}
}

// add puts messages into the conversation without asking the model for a reply.
// A running turn gets them at its next round, or else as it ends.
func (s *Session) add(ctx context.Context, messages ...*chat.Message) error {
	if s.busy.duringTurn(func() { s.Main.inbox.Put(messages...) }) {
		return nil
	}
	return s.betweenTurns(ctx, func(add inbox.Add) error { return add(messages...) })
}

// betweenTurns holds the conversation while do adds to it. What add takes is synced.
func (s *Session) betweenTurns(ctx context.Context, do func(add inbox.Add) error) error {
	return s.Hold("a command", func() error {
		loop, err := s.Main.loop(ctx)
		if err != nil {
			return err
		}
		return do(func(messages ...*chat.Message) error {
			if err := loop.Add(s.Main.afterSetup(messages)...); err != nil {
				return err
			}
			s.remember()
			return nil
		})
	})
}
