// Package notice is the tool with which an agent talks to other sessions, and
// waits for them without spending tokens.
//
// It never takes a notice itself. The loop does, before its next request, so
// there is one way into the transcript and one proof of "exactly once".
package notice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/state/notice"
	"cell/internal/sys/text"
	"cell/internal/tool"
)

// A wait's length, in seconds.
const (
	DefaultWait = 60
	maxWait     = 300
)

// Inbox is all that waits for the agent, on the bus or not.
type Inbox interface {
	// Waiting returns the notices that the filter picks.
	Waiting(notice.Filter) ([]notice.Notice, error)
	// Wait returns when there is one, the user has typed, or the time is up.
	Wait(context.Context, notice.Filter, time.Duration) error
	Steered() bool
}

// Children are the child agents that the agent supervises.
type Children interface {
	// Addressed reports whether an address is meant for one of them.
	Addressed(address string) bool
	// Tell gives words to a running child, and returns its full name.
	Tell(address, words string) (child string, err error)
}

// Tool is a main agent's notice tool.
type Tool struct {
	Bus      *notice.Bus
	Self     notice.Sender
	Inbox    Inbox
	Children Children
}

type arguments struct {
	Operation   tool.Arg[string]  `json:"operation"`
	Session     tool.Arg[string]  `json:"session"`
	Body        tool.Arg[string]  `json:"body"`
	From        tool.Arg[string]  `json:"from"`
	Topic       tool.Arg[string]  `json:"topic"`
	Timeout     tool.Arg[float64] `json:"timeout"`
	FromFilter  tool.Arg[string]  `json:"from_filter"`
	TopicFilter tool.Arg[string]  `json:"topic_filter"`
}

func (a arguments) filter() notice.Filter {
	return notice.Filter{From: a.FromFilter.Value, Topic: a.TopicFilter.Value}
}

func operations() []string { return []string{"send", "list", "drain", "wait", "clear", "sessions"} }

// Spec describes the tool.
func (Tool) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.OtherTool, "notice",
		"Only for messaging other running cell sessions, never the user. Notices reach you by themselves: never poll. "+
			"Use wait to sleep until one comes or a background job ends.",
		tool.Param{Name: "operation", Type: "string", Required: true, Enum: operations()},
		tool.Param{Name: "session", Type: "string", Doc: "id, prefix, workspace path, reply, JOB/child; default current"},
		tool.Param{Name: "body", Type: "string"},
		tool.Param{Name: "from", Type: "string"},
		tool.Param{Name: "topic", Type: "string"},
		tool.Param{Name: "timeout", Type: "number", Doc: "seconds; default 60, max 300"},
		tool.Param{Name: "from_filter", Type: "string", Doc: "substring"},
		tool.Param{Name: "topic_filter", Type: "string"},
	)
}

// Plan checks a call.
func (t Tool) Plan(raw []byte) (*tool.Plan, error) {
	var a arguments
	if err := tool.Decode(raw, &a); err != nil {
		return nil, err
	}
	var run func(context.Context, arguments) (string, error)
	operation := strings.ToLower(strings.TrimSpace(a.Operation.Value))
	switch operation {
	case "":
		return nil, tool.Missing("operation")
	case "send":
		if !a.Body.Set {
			return nil, tool.Missing("body")
		}
		run = t.send
	case "list":
		run = t.list
	case "sessions":
		run = t.sessions
	case "drain":
		run = t.own(t.drain)
	case "wait":
		run = t.own(t.wait)
	case "clear":
		run = t.own(t.clear)
	default:
		return nil, fmt.Errorf("unknown operation %.40q; use one of %s", operation, strings.Join(operations(), ", "))
	}
	return &tool.Plan{
		Subject: strings.TrimSpace(operation + " " + a.Session.Value), Waits: operation == "wait",
		Run: func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
			out, err := run(ctx, a)
			return tool.Result{Text: text.Middle(out, cmp.Or(rt.Limit, tool.MaxResult)), Untrusted: true}, err
		},
	}, nil
}

// own keeps an operation to the caller's inbox.
func (t Tool) own(
	run func(context.Context, arguments) (string, error),
) func(context.Context, arguments) (string, error) {
	return func(ctx context.Context, a arguments) (string, error) {
		if id, err := t.Bus.Resolve(t.Self, a.Session.Value); err != nil || id != t.Self.Session {
			return "", fmt.Errorf("%s works only on your own inbox; leave out \"session\"", a.Operation.Value)
		}
		return run(ctx, a)
	}
}

func (t Tool) send(_ context.Context, a arguments) (string, error) {
	to, err := t.Bus.Resolve(t.Self, a.Session.Value)
	if errors.Is(err, notice.ErrUnknown) && t.Children.Addressed(a.Session.Value) {
		return t.steer(a.Session.Value, a.Body.Value)
	}
	if err != nil {
		return "", err
	}
	id, err := t.Bus.Box(to).Send(notice.Notice{
		From: cmp.Or(a.From.Value, "agent"), Topic: a.Topic.Value, Body: a.Body.Value, FromSession: t.Self.Session,
	})
	if to == t.Self.Session {
		return fmt.Sprintf("sent %s to this session: only you will read it, and it does nothing for the task", id), err
	}
	return fmt.Sprintf("sent %s to %s; replies come to this session, %s", id, to, t.Self.Session), err
}

// steer says whose words they are, since a child takes steering for the user's.
func (t Tool) steer(address, body string) (string, error) {
	if strings.TrimSpace(body) == "" {
		return "", tool.Missing("body")
	}
	child, err := t.Children.Tell(address, "From your supervisor: "+body)
	if err != nil {
		return "", err
	}
	return "sent to " + child + ", which reads it before its next request", nil
}

func (t Tool) list(_ context.Context, a arguments) (string, error) {
	id, err := t.Bus.Resolve(t.Self, a.Session.Value)
	if err != nil {
		return "", err
	}
	waiting := t.Bus.Box(id).Pending
	if id == t.Self.Session {
		waiting = t.Inbox.Waiting
	}
	pending, err := waiting(a.filter())
	lines := []string{text.Count(len(pending), "notice") + " pending"}
	for _, n := range pending {
		lines = append(lines, n.ID+" "+n.String())
	}
	return strings.Join(lines, "\n"), err
}

func (t Tool) drain(_ context.Context, a arguments) (string, error) {
	return t.report(a.filter(), "no notice is pending")
}

func (t Tool) wait(ctx context.Context, a arguments) (string, error) {
	seconds := min(max(a.Timeout.Or(DefaultWait), 0), maxWait)
	if err := t.Inbox.Wait(ctx, a.filter(), time.Duration(seconds*float64(time.Second))); err != nil {
		return "", err
	}
	if t.Inbox.Steered() {
		return t.report(a.filter(), "the wait ended because the user wrote")
	}
	return t.report(a.filter(), fmt.Sprintf("no notice came in %g s", seconds))
}

// report says what the loop is about to deliver, which is everything, picked or
// not. The loop itself says if some must wait for a later round.
func (t Tool) report(f notice.Filter, none string) (string, error) {
	all, err := t.Inbox.Waiting(notice.Filter{})
	picked := 0
	for _, n := range all {
		if f.Match(n) {
			picked++
		}
	}
	switch {
	case len(all) == 0:
		return none, err
	case picked == 0:
		return fmt.Sprintf("%s that fits the filter; delivering %s below", none, text.Count(len(all), "other")), err
	case picked < len(all):
		return fmt.Sprintf("delivering %d notices below, %d of them fitting the filter", len(all), picked), err
	}
	return fmt.Sprintf("delivering %s below", text.Count(picked, "notice")), err
}

func (t Tool) clear(_ context.Context, a arguments) (string, error) {
	count, err := t.Bus.Box(t.Self.Session).Clear(a.filter())
	return "dropped " + text.Count(count, "notice"), err
}

func (t Tool) sessions(context.Context, arguments) (string, error) {
	peers, err := t.Bus.Peers()
	var out strings.Builder
	for _, p := range peers {
		fmt.Fprintf(&out, "%s %s, %d pending, idle %s, in %s\n", p.ID, p.State(t.Self.Session), p.Pending,
			time.Since(p.Used).Round(time.Second), p.Dir)
	}
	return out.String(), err
}
