package agent

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/safety/gate"
	"cell/internal/safety/untrusted"
	"cell/internal/state/session"
	"cell/internal/state/usage"
	"cell/internal/tool"
)

// The loop is mostly tested through the real binary. These tests need tools and
// answers that the binary does not have.

// calling is a model that calls the named tools in one reply, and then answers.
type calling []string

func (calling) Name() string { return "test:calling" }
func (calling) Window() int  { return 100_000 }

func (calling) Priced(context.Context) bool { return false }
func (calling) Cost(chat.Usage) float64     { return 0 }

func (names calling) Stream(_ context.Context, req llm.Request, _ func(chat.Happening)) (llm.Reply, error) {
	m := &chat.Message{Role: chat.Assistant, Content: "done"}
	for i, name := range names {
		if len(req.Messages) == 1 {
			m.Calls = append(m.Calls, chat.NewCall(string(rune('a'+i)), name, "{}"))
		}
	}
	return llm.Reply{Message: m}, nil
}

type doing struct {
	name string
	do   func() string
}

func (d doing) Spec() chat.ToolSpec { return tool.NewSpec(chat.OtherTool, d.name, "") }

func (d doing) Plan([]byte) (*tool.Plan, error) {
	return &tool.Plan{Run: func(context.Context, tool.Runtime) (tool.Result, error) {
		return tool.Result{Text: d.do()}, nil
	}}, nil
}

type reading struct{ doing }

func (r reading) Spec() chat.ToolSpec { return tool.NewSpec(chat.ReadTool, r.name, "") }

// answers is a gate that denies the tools it names.
type answers map[string]chat.Answer

func (a answers) check(_ context.Context, c *call.Call) error {
	if answer, ok := a[c.Name]; ok {
		return &gate.Denial{Answer: answer}
	}
	return nil
}

type emptyInbox struct{}

func (emptyInbox) Deliver(int, func(...*chat.Message) error) error { return nil }
func (emptyInbox) Steered() bool                                   { return false }

// run returns the outcome of a turn, and the bodies of its results.
func run(t *testing.T, model calling, denied answers, tools ...tool.Tool) (chat.Outcome, []string) {
	t.Helper()
	transcript, err := session.OpenTranscript(filepath.Join(t.TempDir(), "messages.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer transcript.Close()
	a := &Loop{
		Calls: &call.Runner{Tools: tool.NewBox(tools...), Checks: []call.Check{denied.check}},
		Model: model, Transcript: transcript, Inbox: emptyInbox{}, Parallel: 4,
		Sink: func(chat.Event) {}, Spent: func(string, usage.Record) {},
	}
	outcome := a.Turn(t.Context(), &chat.Message{Role: chat.User, Content: "go"})
	var results []string
	for _, m := range transcript.Messages() {
		if m.Role == chat.Tool {
			_, body := untrusted.Unwrap(m.Content)
			results = append(results, body)
		}
	}
	return outcome, results
}

func TestNeighbouringReadsRunAtOnce(t *testing.T) {
	var all sync.WaitGroup
	all.Add(3)
	meet := reading{doing{"meet", func() string { all.Done(); all.Wait(); return "met" }}}
	if _, results := run(t, calling{"meet", "meet", "meet"}, nil, meet); strings.Join(results, " ") != "met met met" {
		t.Errorf("got %q", results)
	}
}

func TestAPanicIsAnErrorResult(t *testing.T) {
	outcome, results := run(t, calling{"crash"}, nil, doing{"crash", func() string { panic("out of cheese") }})
	if outcome.Ending != chat.Answered || !strings.Contains(results[0], "out of cheese") {
		t.Errorf("got %+v, %q", outcome, results)
	}
}

func TestADenial(t *testing.T) {
	ran := func() string { return "ran" }
	for _, c := range []struct {
		answer chat.Answer
		ending chat.Ending
		want   []string
	}{
		{chat.Answer{Verdict: chat.No}, chat.Refused, []string{"ran", "said no", "not run", "not run"}},
		{chat.Answer{Verdict: chat.No, Reason: "use make"}, chat.Answered, []string{"ran", "use make", "not run", "ran"}},
	} {
		outcome, results := run(t, calling{"change", "risky", "change", "look"}, answers{"risky": c.answer},
			doing{"change", ran}, doing{"risky", ran}, reading{doing{"look", ran}})
		if outcome.Ending != c.ending || outcome.Denied != 1 || len(results) != len(c.want) {
			t.Fatalf("got %+v, %q", outcome, results)
		}
		for i, want := range c.want {
			if !strings.Contains(results[i], want) {
				t.Errorf("result %d is %q, want %q", i, results[i], want)
			}
		}
	}
}
