package chat

import "slices"

// Break is why a request does not extend the one before it.
type Break string

// The breaks. After any of them, earlier signed reasoning is never replayed.
const (
	BreakCompaction Break = "compaction" // a summary replaced the history
	BreakSetup      Break = "setup"      // this system message replaces the first
	BreakMedia      Break = "media"      // earlier attachments are left out
	BreakResults    Break = "results"    // earlier tool results are left out
	BreakReasoning  Break = "reasoning"  // the service rejected earlier reasoning
)

// History is the view of a transcript that a model is sent: one system message,
// first, and everything else as the breaks have left it. Between breaks it only
// grows, and keeps the same pointers.
type History struct {
	messages []*Message
}

// NewHistory returns the view of a whole transcript.
func NewHistory(transcript []*Message) *History {
	h := &History{messages: make([]*Message, 0, len(transcript)+16)}
	for _, m := range transcript {
		h.Add(m)
	}
	return h
}

// Messages returns the view. Later calls to Add leave the returned slice as it is.
func (h *History) Messages() []*Message { return slices.Clip(h.messages) }

// Add takes in the transcript's next message.
func (h *History) Add(m *Message) {
	if m.Break != "" {
		cut := make([]*Message, len(h.messages))
		for i, old := range h.messages {
			cut[i] = old.after(m.Break)
		}
		h.messages = cut
	}
	if m.Role != System {
		h.messages = append(h.messages, m)
		return
	}
	rest := h.messages
	if len(rest) > 0 && rest[0].Role == System {
		rest = rest[1:]
	}
	h.messages = append([]*Message{m}, rest...)
}

// Elided stands for a tool result that a [BreakResults] left out.
const Elided = "[this result was left out to save context; repeat the call if you need it]"

// Elidable reports whether m is a result that is worth leaving out.
func (m *Message) Elidable() bool {
	return m.Role == Tool && (len(m.Content) > 4*len(Elided) || len(m.Media) > 0)
}

// after returns m as it is sent once the break has happened.
func (m *Message) after(b Break) *Message {
	c := *m
	c.Usage = Usage{} // it counted a history that is no longer sent
	c.Reasoning = slices.Clone(m.Reasoning)
	for i := range c.Reasoning {
		c.Reasoning[i].Signed = nil
	}
	c.Calls = slices.Clone(m.Calls)
	for i := range c.Calls {
		c.Calls[i].Signed = nil
	}
	switch {
	case b == BreakResults && m.Elidable():
		c.Content, c.Media = Elided, nil
	case b == BreakMedia && len(m.Media) > 0:
		c.Content, c.Media = m.Content+"\n[the attachment was left out: this model does not take it]", nil
	}
	return &c
}
