package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/store"
	"cell/internal/sys/text"
	"cell/internal/tool"
	"cell/internal/tool/alias"
)

// MinResult is the room that a result has, however many calls share the window.
const MinResult = 512

// Runner runs the calls of one caller, several at once if need be.
type Runner struct {
	Source   chat.Source
	Tools    *tool.Box
	Adviser  Adviser // nil for none
	Checks   []Check
	Wrappers []Wrapper
	Sink     chat.Sink // nil for calls that are not shown
	Log      *store.Log
	// ByUser says that the calls are the person's own.
	ByUser bool

	// Spill keeps text that is too long to send, and returns a file that the
	// model can read.
	Spill func(text string) (path string, err error)
	// Growing, if set, reports whether a background command is still writing a
	// file. Reading that file again and again is waiting, and not a loop.
	Growing func(path string) bool
	// NextReply, if set, is called by the loop before it runs the calls of a reply.
	NextReply func()
}

// Run plans, decides and runs one call. Whatever happens, the call is announced,
// and ends in a result.
func (r *Runner) Run(ctx context.Context, req Request) Outcome {
	start := time.Now()
	c := &Call{Call: req.Call, Source: r.Source, Plan: new(tool.Plan)}
	c.Source.Call = req.ID

	unplanned := r.plan(c, c.Name, c.Arguments)
	r.emit(c.Source, chat.CallStarted{
		Call: c.Call, Kind: c.Kind, ByUser: r.ByUser,
		Subject: cmp.Or(c.Plan.Title, c.Plan.Subject), Paths: c.Plan.Effects.Paths(),
	})

	limit := max(req.Limit-len(untrusted.Wrap(c.Name, c.Plan.Subject, "")), MinResult)
	var result tool.Result
	waited := false
	err := cmp.Or(req.Skip, ctx.Err(), unplanned)
	if err == nil && r.Adviser != nil {
		err = r.advise(ctx, c)
	}
	if err == nil {
		waited = c.Plan.Waits || r.Growing != nil && slices.ContainsFunc(c.Plan.Effects.Reads, r.Growing)
		result, err = r.carryOut(ctx, c, limit)
	}
	switch {
	case errors.Is(err, context.Canceled):
		result = tool.Result{Text: "stopped: the turn was interrupted", IsError: true}
	case err != nil:
		result = tool.Result{Text: err.Error(), IsError: true}
	}

	ended := r.finish(c, result, limit)
	m := ended.Result
	m.Millis = time.Since(start).Milliseconds()
	r.Log.Infof("tool", "name=%s error=%t bytes=%d time=%dms", c.Name, m.IsError, len(ended.Body), m.Millis)
	r.emit(c.Source, ended)
	return Outcome{CallEnded: ended, Err: cmp.Or(err, result.Denial), Waited: waited}
}

// Kind returns the kind of the tool that a model means by a name.
func (r *Runner) Kind(name string) chat.ToolKind {
	ours, _ := alias.Resolve(name, r.Tools.Spec)
	spec, _ := r.Tools.Spec(ours)
	return spec.Kind
}

// plan leaves c's plan as it was after an error.
func (r *Runner) plan(c *Call, name, arguments string) (err error) {
	defer r.survive(&err)
	c.Meant, err = alias.Translate(name, arguments, r.Tools.Spec)
	spec, _ := r.Tools.Spec(c.Meant.Tool)
	c.Kind = spec.Kind
	if err != nil {
		return err
	}
	found, err := r.Tools.Find(c.Meant.Tool)
	if err != nil {
		return err
	}
	plan, err := found.Plan(c.Meant.Arguments)
	c.Plan = cmp.Or(plan, c.Plan)
	return err
}

// advise plans a call afresh if its adviser changes it, so that the checks judge what will run.
func (r *Runner) advise(ctx context.Context, c *Call) (err error) {
	defer r.survive(&err)
	arguments, advice, err := r.Adviser(ctx, c)
	if err != nil {
		return err
	}
	if arguments != nil {
		ignored := c.Meant.Ignored
		if err := r.plan(c, c.Meant.Tool, string(arguments)); err != nil {
			return fmt.Errorf("not run: a hook changed its input, but %w", err)
		}
		c.Meant.Ignored = append(ignored, c.Meant.Ignored...)
	}
	c.Plan.Effects.Advice = advice
	return nil
}

func (r *Runner) carryOut(ctx context.Context, c *Call, limit int) (_ tool.Result, err error) {
	defer r.survive(&err)
	for _, check := range r.Checks {
		if err := check(ctx, c); err != nil {
			return tool.Result{}, err
		}
	}
	progress := func(text string) { r.emit(c.Source, chat.CallProgress{Text: text}) }
	next := Next(func() (tool.Result, error) {
		return c.Plan.Run(ctx, tool.Runtime{Source: c.Source, Limit: limit, Progress: progress})
	})
	for _, wrapper := range slices.Backward(r.Wrappers) {
		inner := next
		next = func() (tool.Result, error) { return wrapper(ctx, c, inner) }
	}
	return next()
}

// survive, deferred, turns a tool's panic into its error.
func (r *Runner) survive(err *error) {
	if p := recover(); p != nil {
		r.Log.Errorf("tool", "panic: %v\n%s", p, debug.Stack())
		*err = fmt.Errorf("the tool failed with a fault of its own (%v); try another way", p)
	}
}

// finish filters a result, cuts it to fit, and marks it as data.
func (r *Runner) finish(c *Call, result tool.Result, limit int) chat.CallEnded {
	body := result.Text
	if result.Untrusted {
		body = untrusted.Filter(body)
	}
	body = r.Fit(body, limit)
	if len(c.Meant.Ignored) > 0 { // first, since a command's result must end in its exit code
		body = fmt.Sprintf("[ignored arguments: %s]\n%s", text.Excerpt(strings.Join(c.Meant.Ignored, ", "), 300), body)
	}
	if body != result.Text {
		result.Display = "" // a person is shown what the model got
	}
	return chat.CallEnded{Body: body, Report: result.Report, Result: &chat.Message{
		Role: chat.Tool, CallID: c.ID, Name: c.Name, Content: untrusted.Wrap(c.Name, c.Plan.Subject, body),
		Media: result.Media, IsError: result.IsError, Diff: diff(result.Changes), ExitCode: result.ExitCode,
	}}
}

func diff(changes []*chat.Change) string {
	var all strings.Builder
	for _, change := range changes {
		if change.Delete {
			fmt.Fprintf(&all, "--- %s\n+++ /dev/null\n", change.Path)
		} else if len(changes) > 1 {
			fmt.Fprintf(&all, "--- %[1]s\n+++ %[1]s\n", change.Path)
		}
		all.WriteString(change.Diff())
	}
	return text.Middle(all.String(), tool.MaxResult)
}

// Fit keeps the start and end of what is longer than limit, and points to a
// file that has it all.
func (r *Runner) Fit(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	pointer := "\n[This was cut to fit the context, and the rest could not be kept.]"
	if path, err := r.Spill(s); err == nil {
		pointer = fmt.Sprintf("\n[This was cut to fit the context. All of it is in %s; use read or rg.]", path)
	} else {
		r.emit(r.Source, chat.Info{Warning: true, Text: "cannot keep long text: " + err.Error()})
	}
	const gapBytes = 40
	return text.Middle(s, max(limit-len(pointer)-gapBytes, MinResult/2)) + pointer
}

func (r *Runner) emit(from chat.Source, what chat.Happening) {
	if r.Sink != nil {
		r.Sink(chat.Event{Source: from, What: what})
	}
}
