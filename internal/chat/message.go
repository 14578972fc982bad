// Package chat holds the words that every other package shares: messages,
// calls, usage, events and questions. It imports nothing of cell's.
//
// A [Message] is provider-neutral. It takes a wire style only when a request is
// built, so provider, style and model can change in mid-conversation.
package chat

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Role says who a message is from.
type Role string

// The roles, as Chat Completions names them.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Kind tells apart the messages that share a role.
type Kind string

// The kinds. A user message with no kind counts as typed.
const (
	KindTyped        Kind = "typed"        // opens a turn
	KindSteering     Kind = "steering"     // typed while a turn ran
	KindNotice       Kind = "notice"       // delivered from the inbox
	KindNote         Kind = "note"         // written by cell itself
	KindSkill        Kind = "skill"        // a loaded skill; outlives compaction
	KindInstructions Kind = "instructions" // a deeper AGENTS.md; outlives compaction
	KindSummary      Kind = "summary"      // the assistant's reply that stands for compacted history
)

// Message is one line of a transcript. Once appended it never changes, which
// lets clients keep its encoded bytes by pointer.
type Message struct {
	Role    Role    `json:"role"`
	Content string  `json:"content"`
	Media   []Media `json:"media,omitempty"`

	Turn int       `json:"turn,omitempty"`
	Kind Kind      `json:"kind,omitempty"`
	Time time.Time `json:"time,omitzero"`
	// Ref names what the message delivers, so that it is delivered once: a
	// notice's id, a skill's name, the path of an instructions file.
	Ref string `json:"ref,omitempty"`
	// Break records that, from here on, requests no longer extend earlier ones.
	Break Break `json:"break,omitempty"`
	// Setup is what the model has been told of its surroundings as of this
	// system message or note.
	Setup *Setup `json:"setup,omitempty"`

	// Assistant messages.
	Calls     []Call      `json:"tool_calls,omitempty"`
	Reasoning []Reasoning `json:"reasoning,omitempty"`
	Model     string      `json:"model,omitempty"`   // "provider:model"
	Service   string      `json:"service,omitempty"` // style and host that made it; signed parts go back only there
	Phase     string      `json:"phase,omitempty"`   // Responses: commentary or final_answer
	Think     string      `json:"think,omitempty"`   // the level that was asked for
	Partial   bool        `json:"partial,omitempty"` // the stream was interrupted
	Usage     Usage       `json:"usage,omitzero"`

	// Tool results.
	CallID  string `json:"tool_call_id,omitempty"`
	Name    string `json:"name,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
	Diff    string `json:"diff,omitempty"` // what the call changed, for people; never sent
	// ExitCode is set for a command that ended.
	ExitCode *int `json:"exit_code,omitempty"`

	// Millis is how long the reply or the call took.
	Millis int64 `json:"ms,omitempty"`

	// Unknown holds the stored fields that this version of cell does not know.
	Unknown map[string]json.RawMessage `json:"-"`
}

// Typed reports whether m holds the user's own words.
func (m *Message) Typed() bool {
	return m.Role == User && (m.Kind == "" || m.Kind == KindTyped || m.Kind == KindSteering)
}

// The files that a typed message attaches follow its words, inside this tag.
const (
	AttachedTag   = "cell-attached"
	AttachedStart = "\n\n<" + AttachedTag + ">\n"
)

// Words returns what the person typed, without the files that were attached.
func (m *Message) Words() string {
	if at := strings.LastIndex(m.Content, AttachedStart); at >= 0 {
		return m.Content[:at]
	}
	return m.Content
}

// Note returns a message from cell itself. It has the user's role, because a
// request has one system message only, and is marked so that the model can tell.
func Note(text string) *Message {
	return &Message{Role: User, Kind: KindNote, Content: "<cell-note>\n" + text + "\n</cell-note>"}
}

// StoppedHere begins the note that says why a turn did not end in an answer.
const StoppedHere = "The turn stopped here"

// CarryOn is the Ref of the note that follows the summary of an unfinished turn.
const CarryOn = "carry-on"

// Setup is the part of the model's surroundings that can change in mid-session.
type Setup struct {
	// Digest covers the prompt, instructions, skills and tool definitions.
	Digest string `json:"digest,omitempty"`
	Date   string `json:"date,omitempty"`
	Branch string `json:"branch,omitempty"`
	Mode   string `json:"mode,omitempty"`
}

// Media is an image, a PDF or audio that goes with a message.
type Media struct {
	Type string `json:"type"` // MIME type
	Name string `json:"name,omitempty"`
	Hash string `json:"sha256,omitempty"` // set by the transcript, which stores Data beside itself
	Data []byte `json:"-"`
}

// Reasoning is one block of a reply's reasoning. Everything but Text is opaque,
// and is replayed unchanged to the service that made it.
type Reasoning struct {
	Text string `json:"text,omitempty"`
	// Field is the name under which a Chat server streamed Text, or the tag
	// that enclosed it, such as "<think>".
	Field string `json:"field,omitempty"`
	// Signed is the service's own block or item, signature and all.
	Signed json.RawMessage `json:"signed,omitempty"`
	// AfterText and AfterCalls place the block among the reply's other parts:
	// it followed that many bytes of the content, and that many calls.
	AfterText  int `json:"after_text,omitempty"`
	AfterCalls int `json:"after_calls,omitempty"`
}

// Call is a model's request to run a tool, in the Chat Completions shape.
type Call struct {
	ID       string `json:"id"`
	Type     string `json:"type"` // always "function"
	Function `json:"function"`
	// Signed is what the service wants back with the call: a Responses item id,
	// or Gemini's thought signature. It is dropped along with signed reasoning.
	Signed json.RawMessage `json:"signed,omitempty"`
}

// Function is the tool that a [Call] names, and its arguments.
type Function struct {
	Name string `json:"name"`
	// Arguments is the model's own text, which need not be valid JSON.
	Arguments string `json:"arguments"`
}

// NewCall returns a call with its constant parts filled in.
func NewCall(id, name, arguments string) Call {
	return Call{ID: id, Type: "function", Function: Function{Name: name, Arguments: arguments}}
}

// Gist picks out the arguments that say what a stored call was about.
func (c Call) Gist() string {
	var gist []string
	for _, value := range gjson.GetMany(c.Arguments, "operation", "cmd", "pattern", "path", "tool", "id") {
		if value.String() != "" {
			gist = append(gist, value.String())
		}
	}
	return strings.Join(gist, " ")
}
