// Package call takes a tool call through its three steps: plan, decide, run.
//
// Every call goes through [Runner.Run], whether it comes from a model, an @path,
// a !command or a stage's check. What differs between them is two lists. For a
// child agent they are:
//
//	Checks:   lease, gate, review                   the first error refuses the call
//	Wrappers: sync, own, hooks, undo, instructions  each runs around those after it
package call

import (
	"context"
	"encoding/json"
	"errors"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate"
	"cell/internal/tool"
	"cell/internal/tool/alias"
)

// Call is a call that has been planned.
type Call struct {
	chat.Call            // as it was made
	Meant     alias.Call // in the terms of cell's own tools
	Source    chat.Source
	Kind      chat.ToolKind
	Plan      *tool.Plan
}

// Adviser looks at a call before the checks do. It may refuse it, give it other
// arguments for the same tool, or advise the gate.
type Adviser func(context.Context, *Call) (arguments []byte, _ effect.Advice, _ error)

// ErrHalted is a call's error, or its result's denial, when the turn is to end there.
var ErrHalted = errors.New("a hook of the user's ended the turn")

// Check decides on a call before it runs. Its error is a refusal, worded for the model.
type Check func(context.Context, *Call) error

// Wrapper does something around a call that has passed every check. It calls
// next at most once.
type Wrapper func(ctx context.Context, c *Call, next Next) (tool.Result, error)

// Next runs the remaining wrappers, and then the call.
type Next func() (tool.Result, error)

// Gate is the check that a gate makes.
func Gate(g *gate.Gate) Check {
	return func(ctx context.Context, c *Call) error {
		about := chat.Question{Source: c.Source, Tool: c.Meant.Tool, Kind: c.Kind, Subject: c.Plan.Subject}
		return g.Decide(ctx, about, &c.Plan.Effects)
	}
}

// Request is a call that is yet to be planned.
type Request struct {
	chat.Call
	// Limit is the most bytes that the result may take, wrapper included.
	Limit int
	// Skip, if set, is why the call is not to run. It is still shown, and still
	// gets a result.
	Skip error
}

// NewRequest returns a call that cell makes itself. The arguments are a struct
// of strings and numbers.
func NewRequest(id, name string, arguments any) Request {
	encoded, _ := json.Marshal(arguments) // such a struct always encodes
	return Request{Call: chat.NewCall(id, name, string(encoded)), Limit: tool.MaxResult}
}

// Outcome is what came of a request.
type Outcome struct {
	chat.CallEnded
	// Err is why the call was refused, or could not be made. A command that ran and
	// failed has none. Either way, Result is an error result.
	Err error
	// Waited says that the call waited for something else, so that repeating it is
	// not a loop.
	Waited bool
}
