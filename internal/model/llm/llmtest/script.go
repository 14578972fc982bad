package llmtest

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// Script decides the reply to a request. Requests of different agents arrive at
// once, and a script may block. One that panics is recorded as a violation.
type Script func(*Request) Reply

// Sequence gives the replies in order of arrival, whoever asks. A request after
// the last is a violation.
func Sequence(replies ...Reply) Script {
	var asked atomic.Int64
	return func(*Request) Reply {
		n := int(asked.Add(1))
		if n > len(replies) {
			panic(fmt.Sprintf("request %d came to a sequence of %d", n, len(replies)))
		}
		return replies[n-1]
	}
}

// Always gives the same reply to every request.
func Always(reply Reply) Script {
	return func(*Request) Reply { return reply }
}

// Reply is what the model says: reasoning, then text, then calls. Build one with
// [Say], [Call], [Calls] or [Fail], and vary it with its methods, which return a copy.
type Reply struct {
	Reasoning string
	Text      string // streamed a word at a time
	Calls     []ToolCall

	// Status, if set, makes the reply an HTTP error with Text as its message.
	Status int
	Code   string // the error's code, such as insufficient_quota
	Body   string // replaces the style's error body
	Header http.Header

	delay, pace time.Duration
	cut         cut
}

// cut is the way in which a reply stops short.
type cut int

const (
	uncut cut = iota
	cutByLimit
	cutByDrop
	cutByHang
)

// Say is an answer.
func Say(text string) Reply { return Reply{Text: text} }

// Call is a reply with one call. The arguments are sent as given, even if malformed.
func Call(name, arguments string) Reply {
	return Reply{Calls: []ToolCall{{Name: name, Arguments: arguments}}}
}

// Calls is one reply with the calls of all those given: Calls(Call(…), Call(…)).
func Calls(calls ...Reply) Reply {
	var all Reply
	for _, c := range calls {
		all.Calls = append(all.Calls, c.Calls...)
	}
	return all
}

// Fail is an HTTP error, in the shape of the request's style.
func Fail(status int, message string) Reply { return Reply{Status: status, Text: message} }

// Saying puts text before the calls.
func (r Reply) Saying(text string) Reply { r.Text = text; return r }

// Thinking puts reasoning first: signed, encrypted or plain, as the style has it.
func (r Reply) Thinking(text string) Reply { r.Reasoning = text; return r }

// WithCode sets an error's code.
func (r Reply) WithCode(code string) Reply { r.Code = code; return r }

// WithHeader adds a response header, such as Retry-After.
func (r Reply) WithHeader(name, value string) Reply {
	r.Header = r.Header.Clone()
	if r.Header == nil {
		r.Header = http.Header{}
	}
	r.Header.Add(name, value)
	return r
}

// After delays the first byte.
func (r Reply) After(delay time.Duration) Reply { r.delay = delay; return r }

// Paced waits between the stream's events.
func (r Reply) Paced(gap time.Duration) Reply { r.pace = gap; return r }

// CutOff ends the reply at the output limit: half-way through the last call's
// arguments, or after the text if there is no call.
func (r Reply) CutOff() Reply { r.cut = cutByLimit; return r }

// Drop closes the connection at the point where [Reply.CutOff] would stop.
func (r Reply) Drop() Reply { r.cut = cutByDrop; return r }

// Hang falls silent at the point where [Reply.CutOff] would stop, until the
// client leaves. [Server.Hung] tells when it got there.
func (r Reply) Hang() Reply { r.cut = cutByHang; return r }

// tokens is the size of the reply, as usage reports it.
func (r Reply) tokens() int {
	size := len(r.Reasoning) + len(r.Text)
	for _, c := range r.Calls {
		size += len(c.Name) + len(c.Arguments)
	}
	return size/bytesPerToken + 1
}

// withIDs returns the calls, each with an id.
func (r Reply) withIDs(newID func() string) []ToolCall {
	calls := slices.Clone(r.Calls)
	for i := range calls {
		if calls[i].ID == "" {
			calls[i].ID = newID()
		}
	}
	return calls
}
