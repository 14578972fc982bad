package app

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"cell/internal/chat"
	"cell/internal/team/job"
)

// mostWakes bounds the turns that follow one another with no word from the person,
// since each may start the job whose end starts the next.
const mostWakes = 5

// Waker gives an idle model a turn when a background job has ended, if teamwork_wake
// is on. The front end runs that turn, so that the person can steer and cancel it:
//
//	if waker.Due() {
//		outcome, err := waker.Wake(ctx)
//	}
type Waker struct {
	session *Session
	ready   chan struct{}

	mu    sync.Mutex
	ends  map[string]string // by job: the id of the notice that tells of its end
	wakes int               // since the person last asked for something
}

func newWaker(s *Session) *Waker {
	return &Waker{session: s, ready: make(chan struct{}, 1), ends: map[string]string{}}
}

// announced is told of each notice about a job as a whole. Only the team's own come here,
// so another session's notice wakes nobody, whoever it claims to be from.
func (w *Waker) announced(id, notice string) {
	jobs, err := w.session.Team.Jobs()
	if err != nil || !w.session.app.Config().TeamworkWake {
		return
	}
	j, err := jobs.Get(id)
	if err != nil || j.Status == job.Running || j.Stopped {
		return
	}
	w.mu.Lock()
	w.ends[id] = notice
	w.mu.Unlock()
	select {
	case w.ready <- struct{}{}:
	default:
	}
}

// Forget keeps a job's latest end from waking the model.
func (w *Waker) Forget(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.ends, id)
}

// Ready receives when [Waker.Due] may have become true.
func (w *Waker) Ready() <-chan struct{} { return w.ready }

// Due reports whether a job has ended that the model has not heard of. It is true
// only once for an end, so ask when nothing else runs, and then call [Waker.Wake].
func (w *Waker) Due() bool {
	s, ends := w.session, w.take()
	// A turn that was cancelled or that failed is the person's to continue.
	if len(ends) == 0 || !s.app.Config().TeamworkWake || s.Stored.Interruption() != "" {
		return false
	}
	return slices.ContainsFunc(s.Notices.Box.IDs(), func(id string) bool { return slices.Contains(ends, id) })
}

// take forgets the ends, and returns their notices' ids.
func (w *Waker) take() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	ends := slices.Collect(maps.Values(w.ends))
	clear(w.ends)
	return ends
}

// Wake runs the turn. Its cost is added to that of what the person last asked for.
func (w *Waker) Wake(ctx context.Context) (chat.Outcome, error) {
	w.mu.Lock()
	w.wakes++
	wakes := w.wakes
	w.mu.Unlock()
	if wakes > mostWakes {
		return chat.Outcome{}, fmt.Errorf("a job has ended, but the model is not woken again after %d times in a row; "+
			"it hears of the job with your next message", mostWakes)
	}
	w.session.app.say("a job has ended, which wakes the model")
	outcome, err := w.session.runTurn(ctx, func() {},
		chat.Note("The user has not written. This turn began because a background job ended; its notices follow."))
	if err != nil {
		return outcome, fmt.Errorf("the model was not woken: %w", err)
	}
	return outcome, nil
}

// rest starts the count of wakes afresh.
func (w *Waker) rest() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wakes = 0
}
