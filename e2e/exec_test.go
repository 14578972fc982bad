package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
	"cell/internal/sys/proc/proctest"
)

func execCall(line string, background bool) llmtest.Reply {
	return llmtest.Call("exec", fmt.Sprintf(`{"cmd":%q,"background":%t}`, line, background))
}

func TestExecMemoryStaysFlat(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	script := llmtest.Sequence(execCall("yes | head -c 1G", false), llmtest.Say("That was a lot.").Hang())
	w := celltest.New(t, script, celltest.WithoutRace())
	p := w.Start("-p", "go", "--yes")
	p.WaitFor("the result", func() bool { return len(w.Requests()) == 2 })
	celltest.Contains(t, w.LastRequest().LastResult(), "y\ny\n", "first 64 MiB", "exitcode=0")

	// Not the rusage of the ended process, which starts from this test's own peak.
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
	if err != nil {
		t.Fatal(err)
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	if _, err := fmt.Sscan(peak, &kib); err != nil || kib >= 60<<10 {
		t.Errorf("%d KiB resident, want under 60 MiB (%v)", kib, err)
	}
	t.Logf("%d KiB resident at most", kib)
}

func TestNoCommandOutlivesCell(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Bash)
	for name, c := range map[string]struct {
		last   llmtest.Reply
		signal os.Signal
		code   int
	}{
		"answered": {last: llmtest.Say("Done.")},
		"failed":   {last: llmtest.Fail(401, "no"), code: 1},
		"SIGINT":   {signal: syscall.SIGINT, code: 130},
		"SIGTERM":  {signal: syscall.SIGTERM, code: 143},
		"SIGHUP":   {signal: syscall.SIGHUP, code: 129},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job, orphan, foreground := proctest.NewWitness(t), proctest.NewWitness(t), proctest.NewWitness(t)
			line := "until test -e go; do sleep 0.01; done | cat"
			w := celltest.New(t, llmtest.Sequence(
				execCall(job.Watch("sleep 999 | cat"), true),
				execCall(orphan.Watch("nohup sleep 999 >/dev/null 2>&1 &"), false),
				execCall(foreground.Watch(line), false),
				c.last,
			))
			p := w.Start("-p", "go", "--yes")
			p.WaitFor("the third command", func() bool { return len(w.Requests()) == 3 })
			if !foreground.Alive() || !job.Alive() || !orphan.Alive() {
				t.Fatal("a command ended early")
			}
			if c.signal != nil {
				p.Signal(c.signal)
			} else {
				w.Write("go", "")
			}
			p.Wait().WantCode(c.code)
			if job.Alive() || orphan.Alive() || foreground.Alive() {
				t.Errorf("left running: job %t, orphan %t, foreground %t", job.Alive(), orphan.Alive(), foreground.Alive())
			}
		})
	}
}

func TestPollingAJobIsNotALoop(t *testing.T) {
	t.Parallel()
	var file string
	rounds := 0
	w := celltest.New(t, func(r *llmtest.Request) llmtest.Reply {
		switch rounds++; rounds {
		case 1:
			return execCall("sleep 999", true)
		case 2:
			_, rest, _ := strings.Cut(r.LastResult(), "read its output in ")
			file, _, _ = strings.Cut(rest, "\n")
		case 10:
			return llmtest.Say("Still running.")
		}
		return llmtest.Call("read", fmt.Sprintf(`{"path":%q}`, file))
	})
	w.Run("-p", "go", "--yes").WantAnswer("Still running.")
	celltest.Contains(t, w.LastRequest().LastResult(), "empty")
}
