package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"cell/internal/chat"
	"cell/internal/safety/gate"
	"cell/internal/sys/text"
	"cell/internal/tool"
)

// result is what came of one call.
type result struct {
	message *chat.Message
	waited  bool
	denial  *gate.Denial
}

// runCalls runs a reply's calls in the model's order, neighbouring reads at
// once. So an edit never races another, and always follows the reads listed
// before it. Every call gets its result, whatever happens.
func (t *turn) runCalls(ctx context.Context, calls []chat.Call) ([]result, error) {
	results := make([]result, 0, len(calls))
	room := t.share()
	var denied, refused bool
	for rest := calls; len(rest) > 0; {
		batch := rest[:t.batchSize(rest)]
		limit := max(min(tool.MaxResult, room/len(rest)), minResult)
		rest = rest[len(batch):]

		var skip error
		if refused || denied && !t.onlyReads(batch[0]) {
			skip = errors.New("not run: an earlier call in this reply was denied")
		}
		for _, r := range t.runBatch(ctx, batch, limit, skip) {
			if err := t.Transcript.Append(r.message); err != nil {
				return nil, err
			}
			results = append(results, r)
			room -= len(r.message.Content)
			if r.denial != nil {
				t.outcome.Denied++
				denied, refused = true, refused || r.denial.EndsTurn()
			}
		}
	}
	t.outcome.Calls += len(calls)
	if refused {
		return results, errRefused
	}
	return results, nil
}

// minResult leaves room for a useful result even among very many calls.
const minResult = 512

// batchSize counts the leading calls that can run together.
func (t *turn) batchSize(calls []chat.Call) int {
	n := 0
	for n < len(calls) && t.onlyReads(calls[n]) {
		n++
	}
	return max(n, 1)
}

func (t *turn) onlyReads(call chat.Call) bool {
	found, _ := t.lookUp(call.Name)
	_, ok := found.(tool.Reader)
	return ok
}

func (t *turn) lookUp(name string) (tool.Tool, error) {
	names := make([]string, len(t.specs))
	for i, spec := range t.specs {
		if names[i] = spec.Name; spec.Name == name {
			return t.Tools[i], nil
		}
	}
	return nil, fmt.Errorf("there is no tool %q; the tools are: %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

func (t *turn) runBatch(ctx context.Context, batch []chat.Call, limit int, skip error) []result {
	if len(batch) == 1 {
		return []result{t.runCall(ctx, batch[0], limit, skip)}
	}
	results := make([]result, len(batch))
	var group errgroup.Group
	group.SetLimit(max(t.Parallel, 1))
	for i, call := range batch {
		group.Go(func() error {
			results[i] = t.runCall(ctx, call, limit, skip)
			return nil
		})
	}
	_ = group.Wait() // a failure is a result
	return results
}

// runCall plans, decides and runs one call, unless there is a reason to skip it.
func (t *turn) runCall(ctx context.Context, call chat.Call, limit int, skip error) result {
	start, from := time.Now(), t.Source
	from.Call = call.ID
	emit := func(what chat.Happening) { t.Sink(chat.Event{Source: from, What: what}) }

	plan, err := t.plan(call)
	plan.Arguments = call.Arguments
	emit(chat.CallStarted{Call: call, Subject: cmp.Or(plan.Title, plan.Subject), Paths: plan.Paths()})

	limit = max(limit-len(tool.Wrap(call.Name, plan.Subject, "")), minResult)
	var out tool.Result
	if err = cmp.Or(skip, ctx.Err(), err); err == nil {
		out, err = t.carryOut(ctx, call.Name, plan, tool.Runtime{
			Source: from, Limit: limit,
			Progress: func(text string) { emit(chat.CallProgress{Text: text}) },
		})
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("stopped: the turn was interrupted")
	}
	if err != nil {
		out = tool.Result{Text: err.Error(), IsError: true}
	}

	body := t.fit(out.Filtered(), limit)
	m := &chat.Message{
		Role: chat.Tool, CallID: call.ID, Name: call.Name, Content: tool.Wrap(call.Name, plan.Subject, body),
		Media: out.Media, IsError: out.IsError, Millis: time.Since(start).Milliseconds(),
	}
	var change *chat.Change
	if plan.Write != nil && !out.IsError {
		if change, _ = plan.Write.Change(); change != nil {
			m.Diff = text.Middle(change.Diff(), tool.MaxResult)
		}
	}
	t.Log.Infof("tool", "name=%s error=%t bytes=%d time=%dms", call.Name, m.IsError, len(body), m.Millis)
	emit(chat.CallEnded{Result: m, Body: body, Change: change})

	denial, _ := errors.AsType[*gate.Denial](err)
	return result{message: m, waited: plan.Waits, denial: denial}
}

// plan returns an empty plan along with any error.
func (t *turn) plan(call chat.Call) (plan *tool.Plan, err error) {
	defer func() { plan = cmp.Or(plan, new(tool.Plan)) }()
	defer t.survive(&err)
	found, err := t.lookUp(call.Name)
	if err != nil {
		return nil, err
	}
	return found.Plan([]byte(call.Arguments))
}

func (t *turn) carryOut(ctx context.Context, name string, plan *tool.Plan, rt tool.Runtime) (out tool.Result, err error) {
	defer t.survive(&err)
	if err := t.Gate.Decide(ctx, rt.Source, name, plan); err != nil {
		return out, err
	}
	if plan.Changes() {
		// Even after a loss of power, the record shows what may have been done.
		if err := t.Transcript.Sync(); err != nil {
			return out, err
		}
	}
	return plan.Run(ctx, rt)
}

// survive, deferred, turns a tool's panic into its error.
func (t *turn) survive(err *error) {
	if p := recover(); p != nil {
		t.Log.Errorf("tool", "panic: %v\n%s", p, debug.Stack())
		*err = fmt.Errorf("the tool failed with a fault of its own (%v); try another way", p)
	}
}
