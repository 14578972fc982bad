package app

import (
	"slices"
	"sync"

	"cell/internal/chat"
	"cell/internal/state/notice"
	"cell/internal/sys/store"
	"cell/internal/sys/text"
)

// inbox holds what arrives for an agent between its rounds.
type inbox struct {
	session string
	agent   string // a child's name, for its events
	sink    chat.Sink

	// Only a main agent is on the bus.
	box      *notice.Box
	sync     func() error // of the transcript
	exists   func(session string) bool
	log      *store.Log
	unsynced []notice.Notice // in the transcript, but not safely; only deliverNotices uses it

	mu      sync.Mutex
	pending []*chat.Message
	ended   []notice.Notice // background commands, which end with the process and so are not stored
}

func (in *inbox) put(m *chat.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.pending = append(in.pending, m)
	in.wake()
}

func (in *inbox) wake() {
	if in.box != nil {
		in.box.Wake()
	}
}

func (in *inbox) emit(what chat.Happening) {
	in.sink(chat.Event{Source: chat.Source{Session: in.session, Agent: in.agent}, What: what})
}

func (in *inbox) Deliver(room int, add func(...*chat.Message) error) error {
	left, err := in.deliverNotices(notice.Filter{}, room, add)
	if err == nil && left > 0 {
		err = add(chat.Note(text.Count(left, "more notice") + " did not fit, and will come with later rounds; notice drain gets the next."))
	}
	if err != nil {
		return err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if err := add(in.pending...); err != nil {
		return err
	}
	for _, m := range in.pending {
		if m.Typed() {
			in.emit(chat.Steered{Text: m.Words()})
		}
	}
	in.pending = nil
	return nil
}

func (in *inbox) Steered() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.ContainsFunc(in.pending, (*chat.Message).Typed)
}

func (in *inbox) takeTyped() (typed []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.pending = slices.DeleteFunc(in.pending, func(m *chat.Message) bool {
		if m.Typed() {
			typed = append(typed, m.Words())
		}
		return m.Typed()
	})
	return typed
}

// putOnce adds the messages, except those that deliver something already pending.
func (in *inbox) putOnce(messages ...*chat.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, m := range messages {
		if m.Ref == "" || !slices.ContainsFunc(in.pending, func(p *chat.Message) bool { return p.Kind == m.Kind && p.Ref == m.Ref }) {
			in.pending = append(in.pending, m)
		}
	}
}
