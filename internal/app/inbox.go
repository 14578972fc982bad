package app

import (
	"slices"
	"sync"

	"cell/internal/chat"
	"cell/internal/tool"
	"cell/internal/tool/shell"
	"cell/internal/untrusted"
)

// inbox holds what arrives for an agent between its rounds.
type inbox struct {
	session string
	sink    chat.Sink

	mu      sync.Mutex
	pending []*chat.Message
}

func (in *inbox) put(m *chat.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.pending = append(in.pending, m)
}

func (in *inbox) jobEnded(j shell.Job) {
	in.put(&chat.Message{
		Role: chat.User, Kind: chat.KindNotice, Ref: j.ID,
		Content: "<cell-notice from=\"exec\">\n" + tool.EscapeTag("cell-notice", untrusted.Filter(j.String())) + "\n</cell-notice>",
	})
}

func (in *inbox) Deliver(add func(...*chat.Message) error) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if err := add(in.pending...); err != nil {
		return err
	}
	for _, m := range in.pending {
		if m.Typed() {
			in.sink(chat.Event{Source: chat.Source{Session: in.session}, What: chat.Steered{Text: Words(m)}})
		}
		if m.Kind == chat.KindNotice {
			in.sink(chat.Event{Source: chat.Source{Session: in.session}, What: chat.NoticeDelivered{ID: m.Ref, From: "exec", Topic: "job", Body: m.Ref + " ended"}})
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
			typed = append(typed, Words(m))
		}
		return m.Typed()
	})
	return typed
}
