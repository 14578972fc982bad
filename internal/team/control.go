package team

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"cell/internal/agent/inbox"
	"cell/internal/chat"
)

// control is how a person reaches a child that is running.
type control struct {
	steering steering
	cancel   context.CancelCauseFunc
	done     chan struct{} // closed once its report is saved
}

// enlist makes the child JOB/NAME reachable, until it is dismissed.
func (t *Team) enlist(ctx context.Context, name string) (context.Context, *control) {
	c := &control{steering: steering{inbox: t.Supervisor.NewInbox(name)}, done: make(chan struct{})}
	ctx, c.cancel = context.WithCancelCause(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.working[name] = c
	return ctx, c
}

func (t *Team) dismiss(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.working[name].cancel(nil)
	close(t.working[name].done)
	delete(t.working, name)
}

// reach finds a running child, or says why there is none.
func (t *Team) reach(id, name string) (*control, error) {
	if t.broken != nil {
		return nil, t.broken
	}
	j, err := t.jobs.Get(id)
	if err != nil {
		return nil, err
	}
	if j.Child(name) == nil {
		return nil, j.NoChild(name)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.working[id+"/"+name]
	switch {
	case c != nil:
		return c, nil
	case j.Finished(name):
		return nil, fmt.Errorf("%s/%s is not running: it has finished", id, name)
	}
	return nil, fmt.Errorf("%s/%s is not running", id, name)
}

var errChildStopped = errors.New("the user stopped this child")

// StopChild interrupts one child, and returns once its report is saved. Its
// siblings go on, and the job fails at the end of the stage.
func (t *Team) StopChild(id, name string) error {
	c, err := t.reach(id, name)
	if err != nil {
		return err
	}
	c.cancel(errChildStopped)
	<-c.done
	j, err := t.jobs.Get(id)
	if err == nil && j.Finished(name) {
		return fmt.Errorf("%s/%s finished before it could be stopped", id, name)
	}
	return err
}

// Steer gives a running child the user's words, at its next round.
func (t *Team) Steer(id, name, words string) error {
	c, err := t.reach(id, name)
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(words) == "":
		return errors.New("the message is empty")
	case !c.steering.put(words):
		return fmt.Errorf("%s/%s has given its answer, and takes no message now", id, name)
	}
	return nil
}

// steering takes the user's words only while a turn is there to read them, so
// none is accepted and then lost. It is open at first.
type steering struct {
	inbox *inbox.Inbox

	mu     sync.Mutex
	closed bool
}

func steered(words string) *chat.Message {
	return &chat.Message{Role: chat.User, Kind: chat.KindSteering, Content: words}
}

func (s *steering) put(words string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.inbox.Put(steered(words))
	}
	return !s.closed
}

func (s *steering) open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = false
}

// close returns what came too late for the turn that has just ended.
func (s *steering) close() (late []*chat.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, words := range s.inbox.TakeTyped() {
		late = append(late, steered(words))
	}
	return late
}
