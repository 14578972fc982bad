// Package agent is the loop: deliver what is pending, ask the model, run its
// calls, repeat. It knows no terminal, no file format and no team; a child
// agent is the same loop given other parts.
package agent

import (
	"context"

	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/state/usage"
	"cell/internal/sys/store"
	"cell/internal/tool"
)

// Agent is the parts that a turn needs. It keeps nothing between turns: its
// memory is the transcript.
type Agent struct {
	Source     chat.Source
	Model      llm.Model
	Think      chat.Think
	Tools      []tool.Tool
	Gate       Gate
	Transcript Transcript
	Inbox      Inbox
	Compaction Compaction
	Sink       chat.Sink
	Log        *store.Log

	// Spill keeps text that is too long to send, and returns a file that the
	// model can read.
	Spill func(text string) (path string, err error)
	// Spent is told of every request.
	Spent func(model string, r usage.Record)

	// Ending, if set, runs alongside the turn's last sync, when nothing more will be spent.
	Ending func()

	Parallel  int // the most calls at once
	MaxRounds int // zero for no limit
}

// Gate decides on a plan before it runs. It may also wrap the plan's Run.
type Gate interface {
	Decide(ctx context.Context, from chat.Source, name string, plan *tool.Plan) error
}

// Transcript is the conversation, kept safe.
type Transcript interface {
	// History is what the model is sent.
	History() []*chat.Message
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

func (a *Agent) emit(what chat.Happening) { a.Sink(chat.Event{Source: a.Source, What: what}) }

// Specs returns the tools' definitions.
func Specs(tools []tool.Tool) []chat.ToolSpec {
	specs := make([]chat.ToolSpec, len(tools))
	for i, t := range tools {
		specs[i] = t.Spec()
	}
	return specs
}
