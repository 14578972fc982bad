package llmtest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Style is a wire format, as config names it.
type Style string

// The styles.
const (
	Chat      Style = "openai-chat"
	Responses Style = "openai-responses"
	Anthropic Style = "anthropic"
)

// Styles returns all three.
func Styles() []Style { return []Style{Chat, Responses, Anthropic} }

// The roles of a [Message].
const (
	User      = "user"
	Assistant = "assistant"
	Tool      = "tool"
)

// Request is what a client sent, in a form that is the same for every style.
type Request struct {
	Style    Style
	Model    string
	System   string
	Tools    []string  // the names of the tools on offer
	Messages []Message // all but the system message
	Tokens   int       // the request's size, as usage reports it
	Header   http.Header
	Body     []byte

	// CustomTools are those of Tools that take plain text. Only Responses has them.
	CustomTools []string

	definitions []definition
	cached      int // the part of Tokens that an earlier request shared
}

// Message is one message of a request. In every style, a result is a message of
// its own, with the role [Tool].
type Message struct {
	Role      string
	Text      string // its text blocks, joined by newlines
	Media     []Media
	Reasoning []Reasoning
	Calls     []ToolCall
	CallID    string // the call that a result answers
	IsError   bool   // only the Anthropic style marks a result so
}

// Media is an image, a PDF or audio.
type Media struct {
	Type string // MIME type
	Data []byte
}

// Reasoning is a block of reasoning that the client sent back.
type Reasoning struct {
	Text string
	// Signature is the signature or the encrypted content. Chat has none.
	Signature string
}

// ToolCall is a call in a request or in a reply. In a reply, the server fills in
// an empty ID.
type ToolCall struct{ ID, Name, Arguments string }

// definition is a tool's definition, byte for byte but without cache markers.
type definition struct{ name, description, schema string }

// Last returns the last message, or a zero one if there is none.
func (r *Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Results returns the results of the latest reply's calls, in the order sent.
func (r *Request) Results() []Message {
	var results []Message
	for _, m := range r.Messages {
		switch m.Role {
		case Assistant:
			results = nil
		case Tool:
			results = append(results, m)
		}
	}
	return results
}

// LastResult returns the text of the last result in the request, if any.
func (r *Request) LastResult() string {
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == Tool {
			return m.Text
		}
	}
	return ""
}

// Round is the number of assistant messages: 0 in a conversation's first request.
func (r *Request) Round() int {
	n := 0
	for _, m := range r.Messages {
		if m.Role == Assistant {
			n++
		}
	}
	return n
}

// Text returns the text of all messages but the system message, a line or more each.
func (r *Request) Text() string {
	var all strings.Builder
	for _, m := range r.Messages {
		all.WriteString(m.Text)
		all.WriteByte('\n')
	}
	return all.String()
}

// Field returns a top-level member of the body as JSON text, or "" if it is absent.
func (r *Request) Field(name string) string {
	var members map[string]json.RawMessage
	if json.Unmarshal(r.Body, &members) != nil {
		return ""
	}
	return string(members[name])
}

const (
	bytesPerToken  = 4
	tokensPerMedia = 256 // services charge for an image's area, not for its base64
)

func (r *Request) countTokens() {
	size := len(r.Body)
	for _, m := range r.Messages {
		for _, media := range m.Media {
			size += tokensPerMedia*bytesPerToken - base64.StdEncoding.EncodedLen(len(media.Data))
		}
	}
	r.Tokens = size / bytesPerToken
}

func (r *Request) addTool(name, description string, schema json.RawMessage) {
	r.Tools = append(r.Tools, name)
	r.definitions = append(r.definitions, definition{name, description, string(schema)})
}

// add appends a message. A system message must be the only one, and first.
func (r *Request) add(m Message) error {
	switch m.Role {
	case "system", "developer":
		if r.System != "" || len(r.Messages) > 0 {
			return fmt.Errorf("a %s message must be the only one, and first", m.Role)
		}
		r.System = m.Text
	case User, Assistant, Tool:
		r.Messages = append(r.Messages, m)
	default:
		return fmt.Errorf("unknown role %q", m.Role)
	}
	return nil
}

// Cached returns how many of the tokens an earlier request shared.
func (r *Request) Cached() int { return r.cached }
