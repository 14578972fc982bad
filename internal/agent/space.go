package agent

import (
	"cmp"
	"fmt"

	"cell/internal/chat"
)

// space is the model's context: how full it is, and how much more may go into it.
type space struct {
	*Loop
	tools []chat.ToolSpec // sent with every round's request
	meter meter
	// overBudget says that a compaction could not get within the budget, so only the window counts.
	overBudget bool
}

func (l *Loop) newSpace() *space {
	tools := l.Calls.Tools.Specs()
	return &space{Loop: l, tools: tools, meter: newMeter(tools)}
}

// Room is the most bytes that a message from the user may have without being cut.
func (l *Loop) Room() int { return l.newSpace().share() }

// Add appends messages between turns, cut to fit as they would be in one.
func (l *Loop) Add(messages ...*chat.Message) error {
	if err := l.newSpace().add(messages...); err != nil {
		return err
	}
	return l.Transcript.Sync()
}

func (s *space) tokens() int { return s.meter.tokens(s.Transcript.History()) }

// window is what compaction works to: the model's own, or the budget if that is less.
func (s *space) window() int {
	window := s.Model.Window()
	if s.Compaction.Budget == nil || s.overBudget {
		return window
	}
	return min(window, cmp.Or(s.Compaction.Budget(s.Model.Name()), window))
}

func (s *space) above(percent int) bool { return s.tokens() > s.window()*percent/100 }

// share is the most bytes that one message, or one round's results together,
// may take: a quarter of the window.
func (s *space) share() int {
	s.tokens() // counting brings the meter's bytes per token up to date
	return s.meter.bytes(s.Model.Window() / 4)
}

// add appends messages that did not come from the model or a tool.
func (s *space) add(messages ...*chat.Message) error {
	for _, m := range messages {
		if m.Role == chat.User {
			m.Content = s.Calls.Fit(m.Content, s.share())
		}
	}
	return s.Transcript.Append(messages...)
}

// tooFull names what fills a context that cannot be made any smaller.
func (s *space) tooFull(what string) error {
	fixed, history := s.meter.toolBytes, s.Transcript.History()
	for _, m := range history {
		if lasting(m) {
			fixed += weight(m)
		}
	}
	return fmt.Errorf("%s: the window is %d tokens, of which instructions, skills and tools take about %d, "+
		"and the conversation %d; "+
		"shorten AGENTS.md or the message, use /clear, or give the model a larger window",
		what, s.Model.Window(), s.meter.estimate(fixed), max(s.tokens()-s.meter.estimate(fixed), 0))
}
