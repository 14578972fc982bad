package call

import (
	"context"
	"errors"
	"strings"
	"testing"

	"cell/internal/chat"
	"cell/internal/tool"
)

// noting is a tool, a check and a wrapper that each note when they act.
type noting struct{ steps []string }

func (*noting) Spec() chat.ToolSpec { return tool.NewSpec(chat.OtherTool, "note", "") }

func (n *noting) Plan([]byte) (*tool.Plan, error) {
	return &tool.Plan{Run: func(context.Context, tool.Runtime) (tool.Result, error) {
		n.steps = append(n.steps, "run")
		return tool.Result{Text: "done"}, nil
	}}, nil
}

func (n *noting) check(name string, refusal error) Check {
	return func(context.Context, *Call) error {
		n.steps = append(n.steps, name)
		return refusal
	}
}

func (n *noting) wrapper(name string) Wrapper {
	return func(_ context.Context, _ *Call, next Next) (tool.Result, error) {
		n.steps = append(n.steps, name)
		defer func() { n.steps = append(n.steps, "/"+name) }()
		return next()
	}
}

func TestChecksThenWrappersRunInOrder(t *testing.T) {
	for refusal, want := range map[error]string{
		nil:                   "lease gate review undo hooks run /hooks /undo",
		errors.New("refused"): "lease gate",
	} {
		n, events := new(noting), chat.NewQueue()
		r := Runner{
			Tools: tool.NewBox(n), Sink: events.Put,
			Checks:   []Check{n.check("lease", nil), n.check("gate", refusal), n.check("review", nil)},
			Wrappers: []Wrapper{n.wrapper("undo"), n.wrapper("hooks")},
		}
		outcome := r.Run(t.Context(), NewRequest("1", "note", struct{}{}))
		if got := strings.Join(n.steps, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if !errors.Is(outcome.Err, refusal) || outcome.Result.IsError != (refusal != nil) || len(events.Take()) != 2 {
			t.Errorf("got %+v", outcome)
		}
	}
}
