package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/sys/crash"
)

// turn is the state of one [Loop.Turn].
type turn struct {
	*Loop
	space     *space
	requester *requester
	compactor *compactor

	outcome chat.Outcome
	repeats repeats
	replies replies
	cut     bool // the last reply was text that the output limit cut

	objections int // to its answers, by hooks
}

func (l *Loop) newTurn() *turn {
	s := l.newSpace()
	r := l.newRequester(s)
	return &turn{Loop: l, space: s, requester: r, compactor: l.newCompactor(r)}
}

// Turn adds the opening messages, if any, and runs rounds until one of the five
// endings. However it ends, the transcript is valid and synced.
func (l *Loop) Turn(ctx context.Context, opening ...*chat.Message) chat.Outcome {
	start, t := time.Now(), l.newTurn()
	err := t.space.add(opening...)
	if err == nil {
		err = t.rounds(ctx)
	}
	if err == nil {
		t.compactor.afterTurn(ctx, t.outcome.Calls)
	}
	t.end(ctx, err)
	if t.Changed != nil {
		t.outcome.Changed = t.Changed()
	}
	t.outcome.Usage = t.requester.total()
	t.outcome.Elapsed = time.Since(start)
	t.emit(chat.TurnEnded{Outcome: t.outcome})
	return t.outcome
}

func (t *turn) rounds(ctx context.Context) error {
	for ctx.Err() == nil {
		if t.MaxRounds > 0 && t.outcome.Rounds == t.MaxRounds {
			return stall(fmt.Sprintf("the limit of %d rounds was reached", t.MaxRounds))
		}
		if err := t.requester.allow(ctx, t.Model); err != nil { // before a compaction is begun
			return err
		}
		if err := t.Inbox.Deliver(t.space.share(), t.space.add); err != nil {
			return err
		}
		if err := t.compactor.beforeRound(ctx, t.outcome.Rounds == 0); err != nil {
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
			err = t.space.add(chat.Note(cutShort))
		case len(results) > 0:
			err = t.afterCalls()
		case reply.Stop == llm.StopDone && (t.replies.broken != nil || !t.Inbox.Steered()):
			done, err := t.answered(ctx)
			if done || err != nil {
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
	case errors.Is(err, call.ErrHalted):
		ending = chat.Refused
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
		unsaved = t.space.add(chat.Note(fmt.Sprintf(chat.StoppedHere+" (%s): %.500s\nIf no new message follows, "+
			"carry on from there.", ending, err)))
	}
	unsaved = errors.Join(unsaved, t.Transcript.Sync())
	if unsaved != nil && ending != chat.Failed {
		ending, err = chat.Failed, unsaved
	}
	t.outcome.Ending, t.outcome.Err = ending, err
}
