package llm

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// Fault is the kind of a failure, which decides what is done about it.
type Fault int

// The faults.
const (
	Permanent    Fault = iota // trying again cannot help
	Passing                   // worth trying again
	Throttled                 // passing, and every agent on the provider should wait
	Unreachable               // the connection was refused
	Loading                   // the server is loading its model
	Overflow                  // the request exceeds the context window
	BadMedia                  // an attachment was rejected
	BadReasoning              // replayed reasoning was rejected
)

// Error is a failed request.
type Error struct {
	Fault      Fault
	Status     int    // HTTP status, if there was one
	Message    string // the server's own words
	Hint       string // what the user can do about it
	RetryAfter time.Duration
	Window     int // with Overflow: the context window, if the server named it

	body string // all that the server said, in lower case
	code int    // its own number for the failure, if any

	unavailable bool // permanent here, but no fault of the request
	stalled     bool // the request timed out
}

// Mentions reports whether the server said any of the lower-case phrases, in
// its message or in the fields around it.
func (e *Error) Mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(e.body, p) })
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + " (" + e.Hint + ")"
}

// Unavailable reports whether err lies with the service or the account and not with
// the request, so that another service might answer it.
func Unavailable(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && (e.unavailable || slices.Contains([]Fault{Passing, Throttled, Unreachable, Loading}, e.Fault))
}

// FaultOf returns the kind of err. Anything but an [*Error] is permanent.
func FaultOf(err error) Fault {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Fault
	}
	return Permanent
}
