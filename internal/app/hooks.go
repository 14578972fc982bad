package app

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"cell/internal/agent"
	"cell/internal/agent/hook"
	"cell/internal/chat"
	"cell/internal/sys/crash"
)

const (
	// openFor is how long a question stays unanswered before it is worth a notification. One
	// that a flag answers never does.
	openFor = 250 * time.Millisecond
	// lastNotices is how long a closing session waits for Notification hooks.
	lastNotices = 1500 * time.Millisecond
)

// Hooks runs the hooks that belong to a session as a whole. Those of calls and turns are each agent's own.
type Hooks struct {
	session *Session
	warned  sync.Map // the keys of warnings given
	// source is why the session began, until the SessionStart hooks have been told.
	source atomic.Pointer[string]

	lasting context.Context // as long as the session
	cancel  context.CancelFunc

	mu        sync.Mutex
	closed    bool
	notifying sync.WaitGroup
}

func newHooks(ctx context.Context, s *Session) *Hooks {
	h := &Hooks{session: s}
	h.lasting, h.cancel = context.WithCancel(context.WithoutCancel(ctx))
	messages := s.Stored.Messages()
	switch {
	case len(messages) == 0:
		h.begin("startup")
	case len(messages) == 1 && messages[0].Role == chat.System: // all that /clear leaves
		h.begin("clear")
	default:
		h.begin("resume")
	}
	return h
}

// begin makes the SessionStart hooks due. They wait for a turn, where the person can cancel them.
func (h *Hooks) begin(source string) { h.source.Store(&source) }

// open runs the hooks that come before a turn, and returns its opening with what they add.
func (h *Hooks) open(ctx context.Context, loop *agent.Loop, opening []*chat.Message) ([]*chat.Message, error) {
	main := h.session.Main
	source := h.source.Swap(nil)
	if source != nil {
		notes, err := main.hooks.Start(ctx, *source)
		if len(notes) > 0 { // apart from the turn, so that they outlast a blocked message and /undo
			err = loop.Add(main.afterSetup(notes)...)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(opening) == 0 || !opening[0].Typed() {
		return opening, nil
	}
	return h.prompt(ctx, opening[0])
}

// prompt returns a message of the user's, followed by what hooks add to it.
func (h *Hooks) prompt(ctx context.Context, m *chat.Message) ([]*chat.Message, error) {
	main := h.session.Main
	notes, err := main.hooks.Prompt(ctx, m.Words())
	if err != nil && m.Words() != m.Content {
		main.files.Forget() // what was attached counts as read, and will not be sent
	}
	return append([]*chat.Message{m}, notes...), err
}

// Notify runs the Notification hooks, and does not wait for them.
func (h *Hooks) Notify(about hook.Notice, message string) {
	run := h.session.Main.hooks.Notification(about, message)
	h.mu.Lock()
	defer h.mu.Unlock()
	if run != nil && !h.closed {
		h.notifying.Go(func() {
			defer crash.Guard(h.lasting)
			run(h.lasting)
		})
	}
}

// asking notifies of a question, unless answered is called at once.
func (h *Hooks) asking(q chat.Question) (answered func() bool) {
	return time.AfterFunc(openFor, func() {
		defer crash.Guard(h.lasting)
		h.Notify(hook.QuestionOpen, "cell needs your permission to use "+q.Tool)
	}).Stop
}

// compacted returns what the SessionStart hooks tell the model after a summary.
func (h *Hooks) compacted(ctx context.Context) []*chat.Message {
	notes, err := h.session.Main.hooks.Start(ctx, "compact")
	if err != nil && ctx.Err() == nil {
		h.session.app.Warn("the summary stands, though " + err.Error())
	}
	return notes
}

// cleared tells hooks that one conversation has ended and another begins.
func (h *Hooks) cleared() {
	h.session.Main.hooks.End(h.lasting, "clear")
	h.begin("clear")
}

// close runs the SessionEnd hooks, and ends the Notification hooks that take too long.
func (h *Hooks) close(reason string) {
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	h.session.Main.hooks.End(h.lasting, reason)
	defer h.cancel()
	defer time.AfterFunc(lastNotices, h.cancel).Stop()
	h.notifying.Wait()
}
