//go:build unix

package term

import (
	"os"
	"testing"

	"cell/dev/celltest"
)

// The test runs itself on a terminal, where having no app makes it panic.
func TestAPanicRestoresTheTerminal(t *testing.T) {
	const variable = "CELL_TEST_PANIC"
	ui := New(Options{In: os.Stdin, Out: os.Stdout})
	switch os.Getenv(variable) {
	case "loop":
		t.Fatal(ui.Run(t.Context(), nil))
	case "task":
		ctx := ui.Guarded(t.Context())
		if err := ui.console.enter(); err != nil {
			t.Fatal(err)
		}
		ui.work.waiting = []string{"!true"}
		ui.advance(ctx)
		t.Fatal(<-ui.work.done)
	}

	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, where := range []string{"loop", "task"} {
		w := celltest.New(t, nil)
		w.Setenv(variable, where)
		terminal := w.LaunchOnTerminal(w.Program(self, "-test.run="+t.Name()), 80, 24)
		terminal.Wait().WantCode(2).WantStdout("\x1b[?2004h", "nil pointer dereference")
		terminal.WantSane()
	}
}
