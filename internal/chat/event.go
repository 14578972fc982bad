package chat

import "time"

// Source says where an event or a question comes from.
type Source struct {
	Session string
	Agent   string // empty for the main agent
	Call    string // empty outside a tool call
}

// Event is something that a front end may show. Its text is as the model, file
// or command gave it: the front end makes it safe for its medium.
type Event struct {
	Source
	What Happening
}

// Sink receives events, from several goroutines at once. It must not block for
// long: a front end that may be slow queues them.
type Sink func(Event)

// Happening is one of the types below.
type Happening interface{ happening() }

type (
	// RoundStarted says that a request is about to be sent.
	RoundStarted struct{ Round int }

	// TextDelta is the next piece of the reply.
	TextDelta struct{ Text string }

	// ReasoningDelta is the next piece of the reply's reasoning.
	ReasoningDelta struct{ Text string }

	// Retry voids the deltas of the try that failed.
	Retry struct {
		Attempt int // the try that failed, from 1
		Of      int
		Wait    time.Duration
		Err     error
	}

	// RoundEnded follows every complete reply.
	RoundEnded struct {
		Model   string
		Usage   Usage
		Context int // tokens now in the context
		Window  int
	}

	// Compacting says that a summary is being written.
	Compacting struct{}

	// CallStarted comes once for every call, before any question about it.
	CallStarted struct {
		Call    Call
		Kind    ToolKind
		Subject string   // the path or command
		Paths   []string // the resolved paths it reads or changes
		ByUser  bool     // the person made the call, and wants all its output
	}

	// CallProgress is the next piece of a running command's output.
	CallProgress struct{ Text string }

	// CallEnded comes once for every CallStarted.
	CallEnded struct {
		Result *Message // as the model gets it
		Body   string   // its text without the wrapper
		Report
	}

	// Steered says that words typed during the turn entered the conversation.
	Steered struct{ Text string }

	// NoticeDelivered says that a notice entered the conversation.
	NoticeDelivered struct{ ID, From, Topic, Body string }

	// Info is a line from cell to the person.
	Info struct {
		Text    string
		Warning bool
	}

	// TurnEnded is an agent's last event in a turn.
	TurnEnded struct{ Outcome }
)

func (RoundStarted) happening()    {}
func (TextDelta) happening()       {}
func (ReasoningDelta) happening()  {}
func (Retry) happening()           {}
func (RoundEnded) happening()      {}
func (Compacting) happening()      {}
func (CallStarted) happening()     {}
func (CallProgress) happening()    {}
func (CallEnded) happening()       {}
func (NoticeDelivered) happening() {}
func (Steered) happening()         {}
func (Info) happening()            {}
func (TurnEnded) happening()       {}

// Ending is why a turn ended.
type Ending string

// The five endings.
const (
	Answered  Ending = "answered"
	Refused   Ending = "refused"
	Cancelled Ending = "cancelled"
	Failed    Ending = "failed"
	Stalled   Ending = "stalled"
)

// Outcome is what a turn came to.
type Outcome struct {
	Ending  Ending
	Text    string // the last reply, whole or not
	Err     error  // why it failed or stalled
	Rounds  int
	Calls   int
	Denied  int   // calls that needed an approval and got none
	Usage   Usage // the main agent's covers its children's
	Elapsed time.Duration
	// Changed are the files that it changed. They are listed only for a person at the prompt.
	Changed []ChangedFile
}
