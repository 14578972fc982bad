package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cell/dev/celltest"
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

// inGoTree is a team whose workspace is a copy of Go's source tree.
func inGoTree(b *testing.B, plan string) teamWorld {
	w := newTeam(b, plan, celltest.OutsideTemp())
	copyTree := exec.Command("sh", "-c", `cp -RL "$(go env GOROOT)/src/." . && chmod -R u+w . && sync`)
	copyTree.Dir = w.Dir
	if out, err := copyTree.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return w
}

// BenchmarkOwnWorkspaceOpens times from the start of cell to the first request of a
// child in its own workspace, which is more than the opening alone.
func BenchmarkOwnWorkspaceOpens(b *testing.B) {
	for name, level := range map[string]string{"overlay": "", "copy": "landlock"} {
		b.Run(name, func(b *testing.B) {
			w := inGoTree(b, together(ownChild("a")))
			w.Setenv("CELL_JAIL", level)
			asked := make(chan time.Time, 1)
			w.play("a", func(*llmtest.Request) llmtest.Reply {
				asked <- time.Now()
				return llmtest.Say("Done.")
			})
			celltest.Binary(b)
			var total time.Duration
			for b.Loop() {
				start := time.Now()
				w.Run("-p", runJobFile).WantCode(0)
				total += (<-asked).Sub(start)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms")
		})
	}
}

// BenchmarkHundredOwnWorkspaces is BenchmarkHundredChildren in Go's source tree, with
// a workspace each. A child reads a file, makes its own by a command, reports, and is reviewed.
func BenchmarkHundredOwnWorkspaces(b *testing.B) {
	const children, latency = 100, time.Second
	var list []string
	for i := range children {
		list = append(list, ownChild(fmt.Sprint("c", i)))
	}
	w := inGoTree(b, together(list...))
	w.Set("thread_pool_size", 128)
	w.Set("teamwork_max_children", children)
	celltest.Binary(b)
	var runsDone atomic.Int64
	w.Server.SetScript(func(r *llmtest.Request) llmtest.Reply {
		if roleOf(r) == reviewerRole {
			return llmtest.Say("APPROVE").After(latency)
		}
		line := fmt.Sprintf("echo Notes. >fmt/%s-%d.txt", roleOf(r), runsDone.Load())
		return []llmtest.Reply{reads("go.mod"), runs(line), llmtest.Say("Done.")}[r.Round()].After(latency)
	})
	for b.Loop() {
		w.Run("-p", runJobFile).WantCode(0)
		runsDone.Add(1)
	}
	if made, _ := filepath.Glob(w.Path("fmt/c*-*.txt")); len(made) != children*b.N {
		b.Fatalf("the children made %d files", len(made))
	}
	model := time.Duration(len(w.Requests())) * latency / children
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/model.Seconds(), "cell/model")
}
