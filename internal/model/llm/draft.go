package llm

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/sys/text"
)

// maxReply bounds a reply, and any one event of its stream.
const maxReply = 32 << 20

// Draft is a reply that is still arriving. It reports text as it comes, and
// decides in the end what is whole enough to keep.
type Draft struct {
	Usage chat.Usage
	Phase string
	// Refusal is the service's explanation, if it declined.
	Refusal string

	emit     func(chat.Happening)
	tags     thinkTags
	text     strings.Builder
	thoughts []*Thought
	calls    []*DraftCall
	held     int
	unsized  int // the bytes of events taken since the size was last checked
	stop     Stop
	finished bool
	limit    int // the most bytes of text and arguments that are not a runaway
	thought  int // the bytes of all reasoning
	arriving int // the bytes given to Arriving
	lastSize int // the size when grew was last called
}

// Thought is a block of reasoning in a [Draft].
type Thought struct {
	chat.Reasoning
	text strings.Builder
}

// DraftCall is a call in a [Draft].
type DraftCall struct {
	ID, Name  string
	Arguments strings.Builder
	Signed    json.RawMessage
}

// newDraft returns an empty draft that reports to emit.
func newDraft(emit func(chat.Happening)) *Draft { return &Draft{emit: emit, limit: replyLimit(0, nil)} }

// Say adds to the text. What a leading <think> tag, or its like, encloses becomes reasoning.
func (d *Draft) Say(s string) { d.add(d.tags.split(s)) }

// add appends reasoning and text, either of which may be empty.
func (d *Draft) add(reasoning, text string) {
	if reasoning != "" {
		if d.tags.thought == nil {
			d.tags.thought = d.NewThought()
			d.tags.thought.Field = d.tags.open
		}
		d.Think(d.tags.thought, reasoning)
	}
	if text != "" {
		d.text.WriteString(text)
		d.show(chat.TextDelta{Text: text})
	}
}

// NewThought opens a block of reasoning, after all that has arrived.
func (d *Draft) NewThought() *Thought {
	t := &Thought{Reasoning: chat.Reasoning{AfterText: d.text.Len(), AfterCalls: len(d.calls)}}
	d.thoughts = append(d.thoughts, t)
	return t
}

// Think adds to a block of reasoning.
func (d *Draft) Think(t *Thought, s string) {
	if s != "" {
		t.text.WriteString(s)
		t.Text = t.text.String()
		d.thought += len(s)
		d.show(chat.ReasoningDelta{Text: s})
	}
}

// NewCall opens a call.
func (d *Draft) NewCall(id, name string) *DraftCall {
	c := &DraftCall{ID: id, Name: name}
	d.calls = append(d.calls, c)
	return c
}

// Finish records the service's signal that the reply is complete. StopDone does not
// replace a more specific reason that came earlier.
func (d *Draft) Finish(stop Stop) {
	d.finished = true
	if d.stop == StopDone {
		d.stop = stop
	}
}

// Hold adds to the reply's size the bytes that an assembler stores outside the draft,
// so that they count towards the limit too.
func (d *Draft) Hold(bytes int) { d.held += bytes }

// Exhausted handles a reply that stopped at the end of the context window: it
// is cut short, or an overflow if there was no room even to begin.
func (d *Draft) Exhausted() error {
	if d.text.Len() == 0 && len(d.calls) == 0 {
		return &Error{Fault: Overflow, Message: "the model's context window is full"}
	}
	d.Finish(StopLength)
	return nil
}

// size is about the memory that the draft holds.
func (d *Draft) size() int {
	const overhead = 256 // so that a flood of empty parts is bounded too
	n := d.text.Len() + d.held
	for _, t := range d.thoughts {
		n += overhead + len(t.Text) + len(t.Signed)
	}
	for _, c := range d.calls {
		n += overhead + len(c.ID) + len(c.Name) + c.Arguments.Len() + len(c.Signed)
	}
	return n
}

// take gives an assembler one event's data, and refuses a reply that has grown too large.
func (d *Draft) take(assemble func(string) error, data string) error {
	if err := assemble(data); err != nil {
		return err
	}
	if d.saidTooMuch() {
		return d.runaway()
	}
	// Sizing walks every part, so after each event it would take quadratic time.
	const sizeEvery = 256 << 10
	d.unsized += len(data)
	if d.unsized < sizeEvery {
		return nil
	}
	d.unsized = 0
	if d.size() > maxReply {
		return errTooLarge()
	}
	return d.runaway()
}

func errTooLarge() error {
	return &Error{
		Message: "the reply is larger than 32 MiB",
		Hint:    "the model may be repeating itself: try again, or choose another",
	}
}

// reply closes the draft, given the error that ended its stream, if any.
func (d *Draft) reply(err error) (Reply, error) {
	d.add(d.tags.flush())
	if runaway := d.runaway(); runaway != nil {
		return Reply{Message: d.opening(), Attempts: 1}, runaway
	}
	if err == nil && !d.finished {
		err = &Error{Fault: Passing, Message: "the stream ended before the reply did"}
	}
	m := &chat.Message{Role: chat.Assistant, Content: d.text.String(), Phase: d.Phase, Usage: d.Usage}
	for _, t := range d.thoughts {
		if err != nil {
			t.Signed = nil // a signature is valid only with the complete reply
		}
		if t.Text != "" || t.Signed != nil {
			m.Reasoning = append(m.Reasoning, t.Reasoning)
		}
	}
	if reasoning, text, ok := cutUnopened(m.Content); ok && len(m.Reasoning) == 0 {
		m.Content, m.Reasoning = text, []chat.Reasoning{reasoning}
	}
	if err != nil {
		if m.Content == "" && len(m.Reasoning) == 0 {
			m = nil
		}
		return Reply{Message: m, Attempts: 1}, err
	}
	m.Calls = d.wholeCalls()
	return Reply{Message: m, Stop: d.stop, Attempts: 1, Refusal: d.Refusal}, nil
}

// wholeCalls returns the calls that can be run, each with a unique id. It drops empty
// calls, and those that the output limit cut short.
func (d *Draft) wholeCalls() (calls []chat.Call) {
	if d.stop == StopRefusal {
		return nil
	}
	taken := map[string]bool{}
	for _, c := range d.calls {
		arguments := c.Arguments.String()
		if c.Name == "" && Blank(arguments) || d.stop == StopLength && !isObject(arguments) {
			continue
		}
		if Blank(arguments) {
			arguments = "{}"
		}
		if c.ID == "" || taken[c.ID] {
			c.ID = "call_" + rand.Text()
		}
		taken[c.ID] = true
		call := chat.NewCall(c.ID, c.Name, arguments)
		call.Signed = c.Signed
		calls = append(calls, call)
	}
	return calls
}

// ParseEvent parses an event's data, and ignores data that is not a JSON object. A
// damaged event fails the attempt, because skipping it could leave a hole in a call's
// arguments.
func ParseEvent(data string) (gjson.Result, error) {
	switch {
	case !strings.HasPrefix(data, "{"):
		return gjson.Result{}, nil
	case !json.Valid([]byte(data)):
		return gjson.Result{}, &Error{Fault: Passing, Message: "the server sent a damaged event: " + text.Excerpt(data, 100)}
	}
	return gjson.Parse(data), nil
}

// Raw encodes a value made of strings and of parts of checked events, which cannot fail.
func Raw(v any) json.RawMessage {
	raw, _ := appendJSON(nil, v)
	return raw
}
