package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"cell/internal/chat"
)

const (
	passingTries = 10 // over five minutes, which outlasts a limit per minute
	trustedWaits = 4  // how often the server's own wait may prove too short before backoff overrules it
	stalledTries = 2  // each has taken the whole timeout
	refusedTries = 2
	loadingTries = 61 // two minutes of loadingWait
	loadingWait  = 2 * time.Second
	longestWait  = 10 * time.Minute
)

// Cooldown makes all agents on one provider wait after any of them is throttled. The
// zero value is ready for use.
type Cooldown struct {
	mu    sync.Mutex
	until time.Time
}

// extend makes the cool-down last at least d more, and returns what is left of it.
func (c *Cooldown) extend(d time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	end := now.Add(d)
	if end.After(c.until) {
		c.until = end
	}
	return c.until.Sub(now)
}

// Retrying returns a client that tries again after a passing failure. It emits
// [chat.Retry] before each wait, and only the last try's text is in the reply.
func Retrying(c Client, shared *Cooldown) Client {
	return retrying{c, cmp.Or(shared, new(Cooldown))}
}

type retrying struct {
	client   Client
	cooldown *Cooldown
}

func (r retrying) Stream(ctx context.Context, req Request, emit func(chat.Happening)) (reply Reply, err error) {
	wait := r.cooldown.extend(0)
	if wait >= time.Second {
		emit(chat.Info{Text: fmt.Sprintf("the provider is limiting requests; waiting %v", wait.Round(time.Second))})
	}
	var failed, loading, stalled int // time spent loading a model uses up none of the other tries
	for {
		for ; wait > 0; wait = r.cooldown.extend(0) {
			select {
			case <-ctx.Done():
				return reply, ctx.Err()
			case <-time.After(wait):
			}
		}
		reply, err = r.client.Stream(ctx, req, emit)
		reply.Attempts = failed + loading + 1
		e, ok := errors.AsType[*Error](err)
		if !ok {
			return reply, err
		}
		retry := chat.Retry{Err: err}
		switch e.Fault {
		case Loading:
			loading++
			retry.Attempt, retry.Of, wait = loading, loadingTries, loadingWait
		case Unreachable:
			failed++
			retry.Attempt, retry.Of, wait = failed, refusedTries, backoff(failed)
		case Passing, Throttled:
			failed++
			retry.Attempt, retry.Of, wait = failed, passingTries, cmp.Or(e.RetryAfter, backoff(failed))
			if failed > trustedWaits {
				wait = max(wait, backoff(failed))
			}
			if e.stalled {
				stalled++
				retry.Attempt, retry.Of = stalled, stalledTries
			}
		default:
			return reply, err
		}
		if wait > longestWait {
			e.Hint = fmt.Sprintf("the service asks for a wait of %v: run /reload then, or choose another provider",
				wait.Round(time.Minute))
			return reply, err
		}
		if e.Fault == Throttled {
			wait = r.cooldown.extend(wait)
		}
		if retry.Attempt >= retry.Of || failed >= passingTries {
			return reply, err
		}
		retry.Wait = wait
		emit(retry)
	}
}

// backoff is about 0.5, 2, 8, 32 and then 60 seconds.
func backoff(failed int) time.Duration {
	wait := min(time.Second/2<<(2*(failed-1)), time.Minute)
	return wait*4/5 + rand.N(wait*2/5)
}
