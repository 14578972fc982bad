// Package agent is the loop: deliver what is pending, ask the model, run its
// calls, repeat. It knows no terminal, no file format and no team; a child
// agent is the same loop given other parts.
package agent

import (
	"context"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/state/usage"
	"cell/internal/sys/store"
)

// Loop is the parts that a turn needs. It keeps nothing between turns: its
// memory is the transcript.
type Loop struct {
	Source     chat.Source
	Model      llm.Model
	Think      chat.Think
	Calls      *call.Runner
	Transcript Transcript
	Inbox      Inbox
	Compaction Compaction
	Sink       chat.Sink
	Log        *store.Log

	// Spent is told of every request.
	Spent func(model string, r usage.Record)
	// Spending, if set, is asked before every request.
	Spending Spending

	// Stopping, if set, may object to an answer. The turn then goes on, with the message
	// that it returns. again says that it has objected before in this turn.
	Stopping func(ctx context.Context, answer string, again bool) *chat.Message

	// Ending, if set, runs alongside the turn's last sync, when nothing more will be spent.
	Ending func()
	// Changed, if set, lists the files that the turn has changed.
	Changed func() []chat.ChangedFile

	Parallel  int // the most calls at once
	MaxRounds int // zero for no limit
}

// Transcript is the conversation, kept safe.
type Transcript interface {
	// History is what the model is sent.
	History() []*chat.Message
	// Messages is what is stored, with the usage that breaks take out of History.
	Messages() []*chat.Message
	Append(...*chat.Message) error
	Sync() error
	// Turn is the number of the latest turn.
	Turn() int
	// Archive keeps a copy of the whole transcript, and names it.
	Archive() (string, error)
	Replace([]*chat.Message) error
}

// Inbox holds what arrives while a turn runs.
type Inbox interface {
	// Deliver passes what is pending to add, and forgets it once add succeeds.
	// Notices past room bytes stay pending.
	Deliver(room int, add func(...*chat.Message) error) error
	// Steered reports whether the user has typed something that is still pending.
	Steered() bool
}

func (l *Loop) emit(what chat.Happening) { l.Sink(chat.Event{Source: l.Source, What: what}) }
