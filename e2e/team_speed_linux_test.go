package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"cell/internal/model/llm/llmtest"
)

// BenchmarkHundredChildren times a whole process that runs 100 children at once,
// against a server that takes a second for each reply. A child takes three
// rounds: it reads a file, writes its own, and reports.
func BenchmarkHundredChildren(b *testing.B) {
	const children, latency = 100, time.Second
	var total, model time.Duration
	var peak int64
	for b.Loop() {
		var list []string
		for i := range children {
			list = append(list, plainChild(fmt.Sprint("c", i)))
		}
		w := newTeam(b, together(list...))
		w.Set("thread_pool_size", 128)
		w.Set("teamwork_max_children", children)
		writeSteps(w.World, 1, 4000)
		w.Server.SetScript(func(r *llmtest.Request) llmtest.Reply {
			return []llmtest.Reply{reads("step1"), writes(roleOf(r)+".txt", "Notes.\n"), llmtest.Say("Done.")}[r.Round()].After(latency)
		})
		cmd := w.Command("-p", runJobFile)
		start := time.Now()
		p := w.Launch(cmd)
		// Not from rusage, whose peak starts at that of the process that forked.
		p.WaitFor("its end", func() bool {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
			_, rest, running := strings.Cut(string(status), "VmHWM:")
			var kib int64
			_, _ = fmt.Sscan(rest, &kib)
			peak = max(peak, kib)
			return !running
		})
		p.Wait().WantCode(0)
		total += time.Since(start)
		model += time.Duration(len(w.Requests())) * latency / children
		if made := len(w.job().Owners); made != children {
			b.Fatalf("the children made %d files", made)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()/model.Seconds(), "cell/model")
	b.ReportMetric(float64(peak)/1024, "peak-MiB")
}
