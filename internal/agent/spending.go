package agent

import (
	"cmp"
	"context"
	"slices"
	"time"

	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/state/usage"
)

// Spending is the meter that all the agents of a session share.
type Spending interface {
	// Allow says why no request may be sent to the model now, if there is a reason.
	Allow(context.Context, llm.Model) error
	// Count adds a request. unreported is an estimate, in US dollars, of what the
	// service left out of its usage.
	Count(used chat.Usage, unreported float64)
	// Used is all that was counted since the person last asked for something.
	Used() chat.Usage
}

// Stalled returns an error that ends a turn as stalled.
func Stalled(why string) error { return stall(why) }

func (r *requester) allow(ctx context.Context, model llm.Model) error {
	if r.Spending == nil {
		return nil
	}
	return r.Spending.Allow(ctx, model)
}

// spend accounts for one request.
func (r *requester) spend(model llm.Model, req llm.Request, reply *chat.Message) {
	r.used.Add(reply.Usage)
	record := usage.Record{Requests: 1, Messages: len(req.Messages), OutputChars: size(reply), Usage: reply.Usage}
	for _, m := range req.Messages {
		record.InputChars += size(m)
	}
	if req.CacheKey != "" { // a summary or a review continues nothing
		reply.Think = req.Think.String()
		record.Misses = cacheMiss(model, r.Transcript.Messages(), reply)
	}
	r.Spent(model.Name(), record)
	if r.Spending == nil {
		return
	}
	var unreported float64
	if reply.Usage == (chat.Usage{}) {
		unreported = model.Cost(chat.Usage{Input: req.Tokens, Output: r.space.meter.estimate(size(reply))})
	}
	r.Spending.Count(reply.Usage, unreported)
}

// total is what a turn has used. The main agent's covers its children too.
func (r *requester) total() chat.Usage {
	if r.Spending != nil && r.Source.Agent == "" {
		return r.Spending.Used()
	}
	return r.used
}

const (
	// leastMiss is the fewest tokens that count as a miss. Services cache in blocks,
	// and many cache no shorter prompt than this.
	leastMiss = 1024
	// cacheLife is how long most services keep a prompt that is not used.
	cacheLife = 5 * time.Minute
)

// cacheMiss works out how much of a request the cache could have held and did not, and
// why. It goes by the transcript before the reply, so it holds across restarts.
func cacheMiss(model llm.Model, transcript []*chat.Message, reply *chat.Message) (misses usage.Misses) {
	previous, broken := previousReply(transcript)
	paid, reusable := reply.Usage, 0
	switch {
	case previous != nil:
		reusable = min(previous.Usage.Input, paid.Input)
	case broken == chat.BreakCompaction:
		reusable = paid.Input
	}
	missed := reusable - paid.Cached
	if missed < leastMiss {
		return misses
	}
	hit := paid
	hit.Cached, hit.CacheWrite = reusable, max(paid.CacheWrite-missed, 0)
	cost := max(model.Cost(paid)-model.Cost(hit), 0)
	cause := missCause(previous, broken, reply)
	if cause == usage.Unexplained && cost == 0 && previous.Usage.Cached+previous.Usage.CacheWrite == 0 {
		return misses // nothing shows that this service has a cache
	}
	misses[cause] = usage.Miss{Requests: 1, Tokens: missed, Cost: cost}
	return misses
}

// previousReply returns the latest reply that has usage, if any, and the first break since.
func previousReply(transcript []*chat.Message) (previous *chat.Message, broken chat.Break) {
	for _, m := range slices.Backward(transcript) {
		if m.Role == chat.Assistant && m.Usage.Input > 0 {
			return m, broken
		}
		broken = cmp.Or(m.Break, broken)
		if broken == chat.BreakCompaction {
			break
		}
	}
	return nil, broken
}

func missCause(previous *chat.Message, broken chat.Break, reply *chat.Message) usage.Cause {
	switch {
	case broken == chat.BreakCompaction || broken == chat.BreakResults:
		return usage.Compaction
	case previous.Model != reply.Model || previous.Think != "" && previous.Think != reply.Think:
		return usage.OtherModel // before the setup, since another model may get other tools
	case broken == chat.BreakSetup:
		return usage.Setup
	case broken != "":
		return usage.Rejection
	}
	// A cache's life runs from one request's start to the next one's.
	idle := time.Since(previous.Time) + time.Duration(previous.Millis-reply.Millis)*time.Millisecond
	if idle > cacheLife {
		return usage.Pause
	}
	return usage.Unexplained
}
