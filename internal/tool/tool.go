// Package tool says what a tool is.
//
// A call goes through three steps: plan, decide, run. A tool only turns
// arguments into a [Plan], touching no content. The checks decide on the plan,
// and only then does it run. So no tool asks for permission, and a new one
// cannot forget to. Package call takes every call through those steps.
package tool

import (
	"context"

	"cell/internal/chat"
	"cell/internal/safety/effect"
)

// MaxResult is the most that a result's text may hold, in bytes.
const MaxResult = 40 << 10

// Tool is one thing that a model can do. Plan may be called concurrently.
type Tool interface {
	Spec() chat.ToolSpec
	// Plan checks the arguments. Its error is the model's to mend, and says how.
	Plan(arguments []byte) (*Plan, error)
}

// Plan is what a call would do.
type Plan struct {
	// Subject is the path or command, as the model gave it.
	Subject string
	// Title is shown to a person in its place, where the path alone says little.
	Title   string
	Effects effect.Set

	// Waits marks a call that waits for something else, so that repeating it is
	// not a loop.
	Waits bool

	// Run carries the plan out, and stops promptly once ctx is done. An error
	// becomes an error result.
	Run func(ctx context.Context, rt Runtime) (Result, error)
}

// Runtime is what a running call is given.
type Runtime struct {
	// Source names the call, for events and questions.
	Source chat.Source
	// Limit is the most bytes of text that the result should hold: MaxResult, or
	// less on a small context window. A tool that cuts says how to get the rest.
	Limit int
	// Progress shows a piece of output while the call runs. It is never nil.
	Progress func(text string)
}

// Result is what came of a call.
type Result struct {
	Text    string // for the model
	Media   []chat.Media
	IsError bool
	// Untrusted sends Text through the injection filter.
	Untrusted bool
	// Denial is a question that came up while the call ran, and got no yes.
	Denial error

	chat.Report // for front ends
}
