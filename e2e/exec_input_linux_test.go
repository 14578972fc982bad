package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/sys/proc/proctest"
)

func TestATerminalInTheJail(t *testing.T) {
	eachJail(t, allJails(), func(t *testing.T, w jailWorld) {
		results := w.run([]llmtest.Reply{
			inTerminal("sh"),
			typeKeys("test -t 0 && touch inside </dev/tty; touch ~/outside; sh -c 'printf waiting; exec sleep 999'\n"),
			typeKeys("\x03"),
			typeKeys("exit $?\n"),
		})
		celltest.Contains(t, results[3], "exitcode=130")
		if !w.Exists("inside") || w.Exists("~/outside") {
			t.Errorf("the job was not jailed in a terminal: %q", results)
		}
	})
}

func TestAKeptJobStaysInTheJail(t *testing.T) {
	eachJail(t, allJails(), func(t *testing.T, w jailWorld) {
		job := proctest.NewWitnessIn(t, filepath.Dir(w.Write("job/empty", "")))
		orphan := proctest.NewWitnessIn(t, filepath.Dir(w.Write("orphan/empty", "")))
		w.Write("job.sh", job.Watch("until test -e go; do sleep 0.02; done; touch ~/outside; echo later; sleep 999"))
		w.Script(execCall("bash job.sh", true), w.script("orphan.sh", orphan.Watch("sleep 999 &")), llmtest.Say("Done."))
		r := w.start("--keep-jobs").Wait().WantCode(0).WantStderr("stays in the jail")
		terminate := keptPIDs(t, r.Stderr)
		w.Write("go", "")
		proctest.Eventually(t, "more output", func() bool { return strings.Contains(jobLog(w.World, r.Stderr), "later") })
		if !job.Alive() || orphan.Alive() || w.Exists("~/outside") {
			t.Errorf("job %t, orphan %t, wrote outside %t", job.Alive(), orphan.Alive(), w.Exists("~/outside"))
		}
		terminate()
		proctest.Eventually(t, "the job's end", func() bool { return !job.Alive() })
	})
}
