// Package llm talks to model services. A [Client] is one streaming method; the
// sub-packages implement it for the three wire styles, and this package holds
// what they share: requests, typed errors, retries and the event stream.
package llm

import (
	"context"
	"errors"
	"net/http"
	"time"

	"cell/internal/chat"
	"cell/internal/sys/text"
)

// Client sends requests for one agent, one at a time.
type Client interface {
	// Stream sends the request and reports the reply as it arrives: emit gets
	// [chat.TextDelta], [chat.ReasoningDelta], [chat.Retry] and [chat.Info].
	//
	// With an error, the reply's Message holds the text and reasoning that had
	// arrived, and no calls; it is nil if nothing had. The error is ctx's own, or
	// an [*Error].
	Stream(ctx context.Context, req Request, emit func(chat.Happening)) (Reply, error)
}

// Model is a client together with what is known of the model behind it.
type Model interface {
	Client
	// Name is "provider:model".
	Name() string
	// Window is the context window in tokens, as far as it is known by now. It
	// never waits for a server.
	Window() int
	// Priced reports whether the price is known, which may be zero. It may ask the server.
	Priced(context.Context) bool
	// Cost is the price of those tokens in US dollars, or zero if it is not known.
	Cost(chat.Usage) float64
}

// Request is one round's input.
type Request struct {
	// Messages start with the only system message, and every call among them has
	// its result. A client keeps their encoded bytes by pointer, so a message
	// must not change once it has been sent.
	Messages []*chat.Message
	Tools    []chat.ToolSpec
	Think    chat.Think
	// CacheKey is the same for all requests of one conversation.
	CacheKey string
	// Tokens estimates the size of all the above, so that the output limit can
	// be kept within the window.
	Tokens int
	// MaxOutput limits the reply. Zero leaves it to the model.
	MaxOutput int
}

// Reply is one round's output.
type Reply struct {
	// Message has its Model, Service and Usage set, and every call has an id.
	Message  *chat.Message
	Stop     Stop
	Attempts int
	// Refusal is the service's explanation of a [StopRefusal], if it gave one.
	Refusal string
}

// Filtered is the Refusal of a service that blames its filter, and says no more.
const Filtered = "its content filter stopped the reply"

// Declined is the error that reports a [StopRefusal].
func (r Reply) Declined() error {
	if Blank(r.Refusal) {
		return errors.New("the service declined to answer")
	}
	return errors.New("the service declined to answer: " + text.Excerpt(r.Refusal, 1000))
}

// Stop is why a reply ended.
type Stop int

// The ways a reply ends.
const (
	StopDone    Stop = iota // an answer, or calls to run
	StopLength              // cut by the output limit; a half-written call has been dropped
	StopRefusal             // the service declined; calls have been dropped
	StopPause               // the service wants the request again, with this reply appended
)

// Style is a wire format.
type Style string

// The styles, as config names them.
const (
	OpenAIChat      Style = "openai-chat"
	OpenAIResponses Style = "openai-responses"
	Anthropic       Style = "anthropic"
)

// Endpoint is what a style's client needs to know of a provider and a model.
type Endpoint struct {
	Provider string // its name in config
	Model    string
	Base     string // with no trailing slash
	// Path, if set, follows Base in place of the style's own.
	Path string
	// KeyHeaders, if set, are where the key may go in place of the style's usual headers.
	KeyHeaders []string
	// Secrets gives what to mask in errors besides the key. It may be nil.
	Secrets func() []string
	// Key gives the API key, or "" for none. It is first called when a request is sent.
	Key       func() (string, error)
	Headers   map[string]string
	ExtraBody []byte // a JSON object whose members override the request's
	HTTP      *http.Client
	Efforts   Efforts
	// Timeout is how long a reply may make no progress. Zero means ten minutes.
	Timeout time.Duration
	// HourCache asks that Claude's prompt cache last an hour.
	HourCache bool
	// Thinking is what the service's model list says of this model's reasoning,
	// if that is known by now. It may be nil.
	Thinking func() (ThinkingSupport, bool)
}

// ThinkingSupport is which of Anthropic's ways to ask for reasoning a model takes.
type ThinkingSupport struct {
	Budget, Adaptive, Effort bool
}
