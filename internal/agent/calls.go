package agent

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/safety/gate"
	"cell/internal/sys/crash"
	"cell/internal/tool"
)

// runCalls runs a reply's calls in the model's order, neighbouring reads at
// once. So an edit never races another, and always follows the reads listed
// before it. Every call gets its result, whatever happens.
func (t *turn) runCalls(ctx context.Context, calls []chat.Call) ([]call.Outcome, error) {
	if t.Calls.NextReply != nil {
		t.Calls.NextReply()
	}
	outcomes := make([]call.Outcome, 0, len(calls))
	room := t.space.share()
	var denied, refused, halted bool
	for rest := calls; len(rest) > 0; {
		n, limit := t.nextBatch(rest, room)
		if n == 0 && len(outcomes) > 0 { // the first call always runs, so that a turn can get on
			left, err := t.leaveOut(rest)
			if err != nil {
				return nil, err
			}
			outcomes = append(outcomes, left...)
			break
		}
		batch := rest[:max(n, 1)]
		rest = rest[len(batch):]

		var skip error
		if refused || denied && !t.Calls.Kind(batch[0].Name).OnlyReads() {
			skip = errors.New("not run: an earlier call in this reply was denied")
		}
		if halted {
			skip = fmt.Errorf("not run: %w", call.ErrHalted)
		}
		for _, o := range t.runBatch(ctx, batch, limit, skip) {
			if err := t.Transcript.Append(o.Result); err != nil {
				return nil, err
			}
			outcomes = append(outcomes, o)
			room -= len(o.Result.Content)
			if denial, ok := errors.AsType[*gate.Denial](o.Err); ok {
				t.outcome.Denied++
				denied, refused = true, refused || denial.EndsTurn()
			}
			halted = halted || errors.Is(o.Err, call.ErrHalted)
		}
	}
	t.outcome.Calls += len(calls)
	switch {
	case halted:
		return outcomes, call.ErrHalted
	case refused:
		return outcomes, errRefused
	}
	return outcomes, nil
}

func (t *turn) runBatch(ctx context.Context, batch []chat.Call, limit int, skip error) []call.Outcome {
	outcomes := make([]call.Outcome, len(batch))
	run := func(i int) { outcomes[i] = t.Calls.Run(ctx, call.Request{Call: batch[i], Limit: limit, Skip: skip}) }
	if len(batch) == 1 {
		run(0)
		return outcomes
	}
	var group errgroup.Group
	group.SetLimit(max(t.Parallel, 1))
	for i := range batch {
		group.Go(func() error {
			defer crash.Guard(ctx)
			run(i)
			return nil
		})
	}
	_ = group.Wait() // a failure is an outcome
	return outcomes
}

// SyncBeforeChange is the wrapper that puts the transcript on disk before a call
// changes anything. Even after a loss of power, it then shows what may have been done.
func SyncBeforeChange(transcript Transcript) call.Wrapper {
	return func(_ context.Context, c *call.Call, next call.Next) (tool.Result, error) {
		if c.Plan.Effects.Mutates() {
			if err := transcript.Sync(); err != nil {
				return tool.Result{}, err
			}
		}
		return next()
	}
}
