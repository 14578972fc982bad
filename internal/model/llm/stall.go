package llm

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"cell/internal/chat"
)

const (
	// defaultTimeout is generous because a local server is silent while it reads a long
	// prompt, and some models are while they reason.
	defaultTimeout = 10 * time.Minute
	// firstNotice is how long a reply may make no progress before the person is told.
	firstNotice = 15 * time.Second
)

// stallWatch tells the person when a reply makes no progress, and ends the request
// when that has lasted for the timeout.
type stallWatch struct {
	model    string
	timeout  time.Duration
	deadline *time.Timer

	mu      sync.Mutex // guards what follows, and keeps the calls of report apart
	report  func(chat.Happening)
	notice  *time.Timer
	since   time.Time     // of the last progress
	due     time.Duration // how long after that the next notice comes
	stopped bool
}

func watchForStall(e Endpoint, report func(chat.Happening), cancel context.CancelCauseFunc) *stallWatch {
	w := &stallWatch{
		model: e.Name(), timeout: cmp.Or(e.Timeout, defaultTimeout), report: report, since: time.Now(), due: firstNotice,
	}
	w.deadline = time.AfterFunc(w.timeout, func() {
		cancel(&Error{
			Fault: Passing, stalled: true, Message: fmt.Sprintf("the reply made no progress for %v", w.timeout),
			Hint: "if the server is only slow, raise request_timeout",
		})
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notice = time.AfterFunc(firstNotice, w.tell)
	return w
}

// emit reports a part of the reply, never at the same time as a notice.
func (w *stallWatch) emit(h chat.Happening) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report(h)
}

func (w *stallWatch) tell() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped || time.Since(w.since) < w.due || w.due >= w.timeout {
		return
	}
	w.report(chat.Info{Text: fmt.Sprintf("still waiting for %s: no progress for %v (request_timeout is %v)",
		w.model, w.due, w.timeout)})
	w.due *= 4
	w.notice.Reset(w.due - time.Since(w.since))
}

// progress starts the wait afresh.
func (w *stallWatch) progress() {
	w.deadline.Reset(w.timeout)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since, w.due = time.Now(), firstNotice
	w.notice.Reset(firstNotice)
}

// endIn ends the request after d, in silence. It is for a reply that is complete, so
// what arrives later can shorten the wait and never lengthen it.
func (w *stallWatch) endIn(d time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stopped {
		w.stopped, w.since = true, time.Now()
	}
	w.deadline.Reset(min(d, lingerLimit-time.Since(w.since)))
}

// stop ends the watch. No notice comes after it has returned.
func (w *stallWatch) stop() {
	w.deadline.Stop()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.notice.Stop()
}

// grew reports whether the draft has gained anything since the last call. Pings and
// empty deltas add nothing, however a server spells them.
func (d *Draft) grew() bool {
	const manyParts = 1000 // sizing more than these after every event would be slow
	if len(d.thoughts)+len(d.calls) > manyParts {
		return true
	}
	before := d.lastSize
	d.lastSize = d.size() + d.arriving
	return d.lastSize != before
}
