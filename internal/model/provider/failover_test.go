package provider

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// stubModel logs its name when it is asked, and fails with err.
type stubModel struct {
	llm.Model
	name   string
	window int
	err    error
	asked  *[]string
}

func (s stubModel) Name() string { return s.name }

func (s stubModel) Window() int { return s.window }

func (stubModel) Priced(context.Context) bool { return false }

func (stubModel) Cost(chat.Usage) float64 { return 0 }

func (s stubModel) Stream(context.Context, llm.Request, func(chat.Happening)) (llm.Reply, error) {
	*s.asked = append(*s.asked, s.name)
	return llm.Reply{}, s.err
}

func TestFailoverFollowsTheWindowAndRemembersAnOutage(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var asked []string
		models := []llm.Model{
			stubModel{name: "a", window: 1000, err: &llm.Error{Fault: llm.Throttled}, asked: &asked},
			stubModel{name: "b", window: 100, asked: &asked},
		}
		shared := new(outages)
		step := func(f *failover, tokens int, overflows bool, want ...string) {
			t.Helper()
			asked = nil
			_, err := f.Stream(t.Context(), llm.Request{Tokens: tokens}, func(chat.Happening) {})
			if (err != nil) != overflows || overflows && llm.FaultOf(err) != llm.Overflow ||
				!slices.Equal(asked, want) || f.Name() != "b" || f.Window() != 100 {
				t.Errorf("asked %v, want %v; now at %s: %v", asked, want, f.Name(), err)
			}
		}
		first := &failover{models: models, outages: shared}
		step(first, 500, true, "a")
		step(first, 50, false, "b")
		step(&failover{models: models, outages: shared}, 50, false, "b")
		time.Sleep(outageMemory)
		step(&failover{models: models, outages: shared}, 50, false, "a", "b")
	})
}
