// Package tool says what a tool is.
//
// A call goes through three steps: plan, decide, run. A tool only turns
// arguments into a [Plan], touching no content. The gate decides on the plan,
// and only then does it run. So no tool asks for permission, and a new one
// cannot forget to.
package tool

import (
	"context"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
)

// MaxResult is the most that a result's text may hold, in bytes.
const MaxResult = 40 << 10

// Tool is one thing that a model can do. Plan may be called concurrently.
type Tool interface {
	Spec() chat.ToolSpec
	// Plan checks the arguments. Its error is the model's to mend, and says how.
	Plan(arguments []byte) (*Plan, error)
}

// Reader marks a tool that never changes anything, so that neighbouring calls
// to such tools can run at once.
type Reader interface {
	Tool
	OnlyReads()
}

// Plan is what a call would do.
type Plan struct {
	// Subject is the path or command, as the model gave it.
	Subject string
	// Title is shown to a person in its place, where the path alone says little.
	Title string
	// Arguments is the call's own text. The loop sets it.
	Arguments string

	Reads   []string // resolved paths
	Write   *Write
	Command *Command
	Action  *Action

	// Waits marks a call that waits for something else, so that repeating it is
	// not a loop.
	Waits bool

	// Run carries the plan out, and stops promptly once ctx is done. An error
	// becomes an error result.
	Run func(ctx context.Context, rt Runtime) (Result, error)
}

// Changes reports whether running the plan may change anything.
func (p *Plan) Changes() bool { return p.Write != nil || p.Command != nil || p.Action != nil }

// Paths returns the files and folders that the plan reads or writes.
func (p *Plan) Paths() []string {
	if p.Write != nil {
		return append([]string{p.Write.Path}, p.Reads...)
	}
	return p.Reads
}

// Write is a plan to change one file.
type Write struct {
	Path string // resolved
	// Change works out the new bytes. It reads the file, so it is called only
	// after Path has passed the gate. Every call gives the same answer, and Run
	// applies exactly that change. A nil change leaves the file as it is.
	Change func() (*chat.Change, error)
}

// Command is a plan to run a shell command.
type Command struct {
	Line       string
	Dir        string // resolved
	PowerShell bool   // Line is not POSIX shell
	Background bool
	Unjailed   bool // the model asks to run outside the jail
	// Where is the gate's to set. Until it does, the command cannot run.
	Where Confinement
}

// Confinement is where a command runs.
type Confinement int

// The places.
const (
	Undecided  Confinement = iota
	Unconfined             // on the host
	Jailed                 // in the jail
	Scratch                // in the jail, where changes to the workspace are thrown away
)

// Action is a plan that needs an approval, but is neither a file nor a command.
type Action struct {
	Detail string // what the person is shown
	Rule   string // the allow or deny rule that names it, if any
	// Unconfined says that it acts outside the jail: read-only mode refuses it,
	// and autoallow covers it only in full-access.
	Unconfined bool
}

// Runtime is what the loop gives a running call.
type Runtime struct {
	// Source names the call, for events and questions.
	Source chat.Source
	// Limit is the most bytes of text that the result should hold: MaxResult, or
	// less on a small context window. A tool that cuts says how to get the rest.
	Limit int
	// Progress shows a piece of output while the call runs. It is never nil.
	Progress func(text string)
}

// Result is what a call gives the model.
type Result struct {
	Text    string
	Media   []chat.Media
	IsError bool
	// Untrusted sends Text through the injection filter.
	Untrusted bool
}

// Filtered returns the text as a model may be given it.
func (r Result) Filtered() string {
	if r.Untrusted {
		return untrusted.Filter(r.Text)
	}
	return r.Text
}
