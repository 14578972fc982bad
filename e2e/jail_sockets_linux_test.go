package e2e

import (
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/safety/jail"
)

// Where the jail has no Unix sockets, the hint says so, and what it advises works.
func TestPythonsManagerWorksOrTheHintSaysWhy(t *testing.T) {
	eachJail(t, fullJails()[:1], func(t *testing.T, w jailWorld) {
		celltest.Need(t, "python3")
		w.Write("usual.py", `import multiprocessing
print(multiprocessing.get_context("fork").Manager().list([6 * 7]))`)
		w.Write("advised.py", `from multiprocessing import managers, set_start_method
set_start_method("fork")
with managers.SyncManager(("127.0.0.1", 0)) as manager: print(manager.list([6 * 7]))`)
		results := w.run([]llmtest.Reply{execCall("python3 usual.py", false), execCall("python3 advised.py", false)})
		if jail.HasUnixSockets() {
			celltest.Contains(t, results[0], "[42]", "exitcode=0")
		} else {
			celltest.Contains(t, results[0], "no Unix sockets", `SyncManager(("127.0.0.1", 0))`, "unjailed: true")
		}
		celltest.Contains(t, results[1], "[42]", "exitcode=0")
	})
}
