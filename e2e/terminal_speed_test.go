package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func reportMilliseconds(b *testing.B, total time.Duration, unit string) {
	b.ReportMetric(0, "ns/op") // it would include the setting up
	b.ReportMetric(total.Seconds()*1000/float64(b.N), unit)
}

func processorTime(r celltest.Result) time.Duration { return r.State.UserTime() + r.State.SystemTime() }

func BenchmarkTerminalFirstPrompt(b *testing.B) {
	w := celltest.New(b, nil)
	var total time.Duration
	for b.Loop() {
		cmd := w.Command()
		start := time.Now()
		term := w.LaunchOnTerminal(cmd, 80, 24)
		term.WaitBytes(0, "> ")
		total += time.Since(start)
		leaveTerminal(term)
	}
	reportMilliseconds(b, total, "prompt-ms")
}

// BenchmarkTerminalIdle gives an upper bound: starting and leaving count too.
func BenchmarkTerminalIdle(b *testing.B) {
	const idle = 5 * time.Second
	w := celltest.New(b, nil)
	var used time.Duration
	for b.Loop() {
		term := w.Terminal()
		time.Sleep(idle)
		leaveTerminal(term)
		used += processorTime(term.Wait())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*used.Seconds()/idle.Seconds()/float64(b.N), "%core")
}

func BenchmarkTerminalEsc(b *testing.B) {
	for _, state := range busyStates() {
		b.Run(state.name, func(b *testing.B) {
			w := celltest.New(b, nil)
			var total time.Duration
			for b.Loop() {
				term := w.Terminal("--yes", "--new")
				state.enter(w, term)
				start := time.Now()
				term.Type(keyEsc)
				term.WaitBytes(0, "[cancelled]")
				total += time.Since(start)
				leaveTerminal(term)
			}
			reportMilliseconds(b, total, "cancel-ms")
		})
	}
}

// BenchmarkTerminalReply times a reply that arrives a word at a time, from Enter
// to its last word on the terminal.
func BenchmarkTerminalReply(b *testing.B) {
	for _, shape := range []struct{ name, unit string }{
		{"markdown", "## Step\n\nSome **bold** text and `code`.\n\n- an item\n- another\n\n```go\nfunc f() int { return 1 }\n```\n\n"},
		{"one-line", "some **bold** words "},
	} {
		for _, kilobytes := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%s/%dKB", shape.name, kilobytes), func(b *testing.B) {
				reply := strings.Repeat(shape.unit, kilobytes*1000/len(shape.unit)) + "Finished."
				w := celltest.New(b, llmtest.Always(llmtest.Say(reply)), celltest.Serving(llmtest.Options{Fast: true}))
				setWindow(w, 2_000_000)
				var total, used time.Duration
				for b.Loop() {
					term := w.Terminal("--new")
					start := time.Now()
					term.Enter("go")
					term.WaitBytes(0, "Finished.")
					total += time.Since(start)
					leaveTerminal(term)
					used += processorTime(term.Wait())
				}
				reportMilliseconds(b, total, "reply-ms")
				reportMilliseconds(b, used, "cpu-ms")
			})
		}
	}
}
