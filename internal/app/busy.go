package app

import (
	"errors"
	"fmt"
	"sync"
)

// aTurn is the holder that can be steered.
const aTurn = "a turn"

// busy says what holds a conversation. Nobody waits for it: a second claim is
// told what is running.
type busy struct {
	mu     sync.Mutex
	holder string
	closed bool
}

func (b *busy) claim(holder string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.closed:
		return errors.New("the session was closed meanwhile; try again")
	case b.holder != "":
		return fmt.Errorf("%s is running; wait for it, or cancel it", b.holder)
	}
	b.holder = holder
	return nil
}

func (b *busy) release() { b.releaseUnless(func() bool { return false }) }

// releaseUnless lets go unless there is more to do, and reports whether it did.
// Nothing passes duringTurn between the question and the release.
func (b *busy) releaseUnless(more func() bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if more() {
		return false
	}
	b.holder = ""
	return true
}

// duringTurn calls do, which must be quick, if a turn is running. It reports whether one is.
func (b *busy) duringTurn(do func()) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.holder == aTurn {
		do()
	}
	return b.holder == aTurn
}

func (b *busy) inTurn() bool { return b.duringTurn(func() {}) }

func (b *busy) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
}

// Hold runs do while nothing else uses the conversation. holder names it in the
// error that anything else gets meanwhile.
func (s *Session) Hold(holder string, do func() error) error {
	if err := s.busy.claim(holder); err != nil {
		return err
	}
	defer s.busy.release()
	return do()
}

// holdAlone is [Session.Hold] for a change that a running team must not see either.
func (s *Session) holdAlone(holder string, do func() error) error {
	return s.Hold(holder, func() error {
		teams := s.Team.Running()
		if len(teams) > 0 {
			return fmt.Errorf("the team %s is running; wait for it, or use /teamworks stop %[1]s", teams[0])
		}
		return do()
	})
}
