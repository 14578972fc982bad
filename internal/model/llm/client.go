package llm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
)

// Dialect is what differs between the wire styles. [NewClient] does the rest.
type Dialect interface {
	// Fields are the request's members, but for the model, the tools and the conversation.
	Fields(Request) []Field
	// Tool is a tool's definition, ready for encoding.
	Tool(chat.ToolSpec) any
	// Items are an exchange's entries in the conversation, ready for encoding.
	Items(Exchange) []any
	// Assembler returns a function that takes the data of each event into d. It
	// returns [io.EOF] at the event that closes the stream.
	Assembler(d *Draft) func(data string) error
	// Whole takes into d a reply that came as one JSON object, or returns [ErrNotAReply].
	Whole(d *Draft, reply gjson.Result) error
	// Adapt learns from a rejection, and reports whether the request would now differ.
	Adapt(Request, *Error) bool
}

// Wire says where a style's requests go.
type Wire struct {
	Style Style
	Path  string // follows the endpoint's base
	List  string // the member that holds the conversation
	// MaxOutput is the limit for a request with none, if the style requires one.
	MaxOutput int
}

// maxAdaptations is how often one request is sent again, each time changed to avoid
// what the server rejected.
const maxAdaptations = 8

type client struct {
	Endpoint
	wire    Wire
	dialect Dialect

	mu       sync.Mutex // guards what follows, and the dialect
	history  encodedHistory
	tools    encodedTools
	rejected []string // optional fields that this server does not take
	ceiling  int      // the highest output limit that this server takes, if it has named one
}

// NewClient returns the client for a style. Compatible servers differ in what
// they take, so a request that is rejected for something optional is sent again
// at once without it, and the client remembers.
func NewClient(e Endpoint, w Wire, d Dialect) Client {
	return &client{Endpoint: e, wire: w, dialect: d}
}

func (c *client) Stream(ctx context.Context, req Request, emit func(chat.Happening)) (Reply, error) {
	if req.MaxOutput == 0 {
		req.MaxOutput = c.wire.MaxOutput
	}
	if len(req.CacheKey) > 64 { // OpenAI's limit
		req.CacheKey = fmt.Sprintf("%x", sha256.Sum256([]byte(req.CacheKey)))
	}
	for resent := 0; ; resent++ {
		d := newDraft(emit)
		body, err := c.encode(&req)
		if err == nil {
			err = c.WithoutKey(c.send(ctx, req, body, d))
		}
		reply, err := d.reply(err)
		if reply.Message != nil {
			reply.Message.Model, reply.Message.Service = c.Name(), c.Service(c.wire.Style)
		}
		if err == nil {
			return reply, nil
		}
		if ctx.Err() != nil {
			return reply, ctx.Err()
		}
		e, ok := errors.AsType[*Error](err)
		if !ok {
			return reply, &Error{Message: err.Error()}
		}
		if reply.Message != nil {
			return reply, e
		}
		if resent < maxAdaptations && c.adapt(&req, e, emit) {
			continue
		}
		if slices.ContainsFunc(req.Messages, func(m *chat.Message) bool { return len(m.Media) > 0 }) && e.blamesMedia() {
			e.Fault, e.Hint = BadMedia, ""
		}
		return reply, e
	}
}

// adapt changes the request, or what is known of the server, to get past a rejection.
func (c *client) adapt(req *Request, e *Error, emit func(chat.Happening)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case e.Fault == Overflow:
		return makeRoom(req, e)
	case e.Fault != Permanent && e.Status != http.StatusInternalServerError,
		!slices.Contains([]int{0, 400, 422, 500}, e.Status):
		return false
	case c.dialect.Adapt(*req, e):
		c.history, c.tools = encodedHistory{}, encodedTools{}
		return true
	case e.Fault != Permanent, e.Hint != "": // a failure with a hint is one that only the user can fix
		return false
	}
	limit := outputCeiling(req.MaxOutput, e)
	if limit > 0 {
		c.ceiling = limit
		return true
	}
	return c.dropRejected(*req, e, emit)
}

// Learn sets one of a dialect's options, and reports whether its value changed.
func Learn[T comparable](option *T, value T) bool {
	changed := *option != value
	*option = value
	return changed
}
