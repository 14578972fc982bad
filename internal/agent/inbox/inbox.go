// Package inbox holds what arrives for an agent between its rounds: words that
// the user types, notes from cell, and notices.
package inbox

import (
	"slices"
	"sync"

	"cell/internal/chat"
	"cell/internal/state/notice"
	"cell/internal/sys/text"
)

// Add appends messages to a transcript.
type Add = func(...*chat.Message) error

// Inbox is one agent's. Anyone may put things in; one goroutine at a time delivers.
type Inbox struct {
	source chat.Source
	sink   chat.Sink
	bus    *Bus // nil for a child

	// unsynced are notices that are in the transcript, but may not be on disk.
	// Only the goroutine that delivers uses them.
	unsynced []notice.Notice

	mu      sync.Mutex
	pending []*chat.Message
	local   []notice.Notice
}

// New returns an empty inbox. Only a main agent has a bus.
func New(source chat.Source, sink chat.Sink, bus *Bus) *Inbox {
	return &Inbox{source: source, sink: sink, bus: bus}
}

// Put adds messages, except those that deliver something already pending.
func (in *Inbox) Put(messages ...*chat.Message) {
	defer in.wake()
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, m := range messages {
		same := func(p *chat.Message) bool { return p.Kind == m.Kind && p.Ref == m.Ref }
		if m.Ref == "" || !slices.ContainsFunc(in.pending, same) {
			in.pending = append(in.pending, m)
		}
	}
}

// Notify adds a notice that is not stored, because what it is about ends with the process.
func (in *Inbox) Notify(n notice.Notice) {
	defer in.wake()
	in.mu.Lock()
	defer in.mu.Unlock()
	in.local = append(in.local, n)
}

func (in *Inbox) wake() {
	if in.bus != nil {
		in.bus.Box.Wake()
	}
}

// Deliver passes what is pending to add, and forgets it once add succeeds.
// Notices past room bytes stay pending.
func (in *Inbox) Deliver(room int, add Add) error {
	left, err := in.DeliverNotices(notice.Filter{}, room, add)
	if err == nil && left > 0 {
		const later = " did not fit, and will come with later rounds; notice drain gets the next."
		err = add(chat.Note(text.Count(left, "more notice") + later))
	}
	if err != nil {
		return err
	}
	return in.deliver(in.pick(func(*chat.Message) bool { return true }), add)
}

// DeliverNotes is Deliver for the messages that the user did not type.
func (in *Inbox) DeliverNotes(add Add) error { return in.deliver(in.pick(isNote), add) }

func (in *Inbox) deliver(messages []*chat.Message, add Add) error {
	if len(messages) == 0 {
		return nil
	}
	if err := add(messages...); err != nil {
		return err
	}
	in.drop(messages)
	for _, m := range messages {
		if m.Typed() {
			in.emit(chat.Steered{Text: m.Words()})
		}
	}
	return nil
}

// Steered reports whether the user has typed something that is still pending.
func (in *Inbox) Steered() bool { return len(in.pick((*chat.Message).Typed)) > 0 }

// HasNotes reports whether a message that the user did not type is pending.
func (in *Inbox) HasNotes() bool { return len(in.pick(isNote)) > 0 }

// DropNotes forgets those messages.
func (in *Inbox) DropNotes() { in.drop(in.pick(isNote)) }

// TakeTyped takes back what the user typed.
func (in *Inbox) TakeTyped() (words []string) {
	typed := in.pick((*chat.Message).Typed)
	in.drop(typed)
	for _, m := range typed {
		words = append(words, m.Words())
	}
	return words
}

func isNote(m *chat.Message) bool { return !m.Typed() }

func (in *Inbox) pick(wanted func(*chat.Message) bool) (picked []*chat.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, m := range in.pending {
		if wanted(m) {
			picked = append(picked, m)
		}
	}
	return picked
}

func (in *Inbox) drop(messages []*chat.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.pending = slices.DeleteFunc(in.pending, func(m *chat.Message) bool { return slices.Contains(messages, m) })
}

func (in *Inbox) emit(what chat.Happening) { in.sink(chat.Event{Source: in.source, What: what}) }
