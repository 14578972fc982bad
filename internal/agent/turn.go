package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/sys/crash"
)

// turn is the state of one [Loop.Turn].
type turn struct {
	*Loop
	specs   []chat.ToolSpec
	outcome chat.Outcome
	meter   meter
	repeats repeats
	replies replies
	cut     bool // the last reply was text that the output limit cut
	// summaryFailed keeps a failing summariser from being asked before every request.
	summaryFailed bool
	// overBudget says that a compaction could not get within the budget, so only the window counts.
	overBudget bool
}

func (l *Loop) newTurn() *turn {
	specs := l.Calls.Tools.Specs()
	return &turn{Loop: l, specs: specs, meter: newMeter(specs)}
}

// Turn adds the opening messages, if any, and runs rounds until one of the five
// endings. However it ends, the transcript is valid and synced.
func (l *Loop) Turn(ctx context.Context, opening ...*chat.Message) chat.Outcome {
	start, t := time.Now(), l.newTurn()
	err := t.add(opening...)
	if err == nil {
		err = t.rounds(ctx)
	}
	if err == nil {
		t.compactAfterTurn(ctx)
	}
	t.end(ctx, err)
	t.countOthers()
	t.outcome.Elapsed = time.Since(start)
	t.emit(chat.TurnEnded{Outcome: t.outcome})
	return t.outcome
}

// Add appends messages between turns, cut to fit as they would be in one.
func (l *Loop) Add(messages ...*chat.Message) error {
	if err := l.newTurn().add(messages...); err != nil {
		return err
	}
	return l.Transcript.Sync()
}

func (t *turn) rounds(ctx context.Context) error {
	for ctx.Err() == nil {
		if t.MaxRounds > 0 && t.outcome.Rounds == t.MaxRounds {
			return stall(fmt.Sprintf("the limit of %d rounds was reached", t.MaxRounds))
		}
		if err := t.allow(ctx, t.Model); err != nil { // before a compaction is begun
			return err
		}
		if err := t.Inbox.Deliver(t.share(), t.add); err != nil {
			return err
		}
		if err := t.compactIfFull(ctx); err != nil {
			return err
		}
		reply, err := t.ask(ctx)
		if err != nil {
			return err
		}
		results, err := t.runCalls(ctx, reply.Message.Calls)
		if err != nil {
			return err
		}

		switch {
		case reply.Stop == llm.StopRefusal:
			return reply.Declined()
		case reply.Stop == llm.StopLength:
			err = t.add(chat.Note(cutShort))
		case len(results) > 0:
			err = t.afterCalls()
		case reply.Stop == llm.StopDone && (t.replies.broken != nil || !t.Inbox.Steered()):
			if done, err := t.answered(); done || err != nil {
				return err
			}
		}
		if err := errors.Join(err, t.watchForLoop(reply, results)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

const cutShort = "Your reply was cut off by the output limit, and any call that you were still writing " +
	"was not run. Carry on from there, and write large files in several smaller calls."

// errRefused ends a turn in which a person said a plain no.
var errRefused = errors.New("the user said no")

// stall ends a turn that is getting nowhere.
type stall string

func (s stall) Error() string { return string(s) }

// end names the ending, and tells the model of one that it cannot see for itself.
func (t *turn) end(ctx context.Context, err error) {
	ending := chat.Failed
	_, stalled := errors.AsType[stall](err)
	switch {
	case err == nil:
		ending = chat.Answered
	case ctx.Err() != nil:
		ending, err = chat.Cancelled, context.Cause(ctx)
	case errors.Is(err, errRefused):
		ending, err = chat.Refused, nil
	case stalled:
		ending = chat.Stalled
	}
	if t.Ending != nil {
		var alongside sync.WaitGroup
		alongside.Go(func() {
			defer crash.Guard(ctx)
			t.Ending()
		})
		defer alongside.Wait()
	}
	var unsaved error
	if err != nil {
		t.Log.Warnf("core", "turn %s: %v", ending, err)
		unsaved = t.add(chat.Note(fmt.Sprintf(chat.StoppedHere+" (%s): %.500s\nIf no new message follows, "+
			"carry on from there.", ending, err)))
	}
	unsaved = errors.Join(unsaved, t.Transcript.Sync())
	if unsaved != nil && ending != chat.Failed {
		ending, err = chat.Failed, unsaved
	}
	t.outcome.Ending, t.outcome.Err = ending, err
}

// add appends messages that did not come from the model or a tool.
func (t *turn) add(messages ...*chat.Message) error {
	for _, m := range messages {
		if m.Role == chat.User {
			m.Content = t.Calls.Fit(m.Content, t.share())
		}
	}
	return t.Transcript.Append(messages...)
}
