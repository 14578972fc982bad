//go:build unix

package term

import (
	"os"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"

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
		ui.work.advance(ctx)
		t.Fatal(<-ui.work.done)
	case "reader":
		ui.console.input = make(chan uv.Event)
		close(ui.console.input) // so passing on a key panics
		if err := ui.console.enter(); err != nil {
			t.Fatal(err)
		}
		<-t.Context().Done()
	}

	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	const noApp = "nil pointer dereference"
	for where, message := range map[string]string{"loop": noApp, "task": noApp, "reader": "closed channel"} {
		w := celltest.New(t, nil)
		w.Setenv(variable, where)
		terminal := w.LaunchOnTerminal(w.Program(self, "-test.run="+t.Name()), 80, 24)
		if where == "reader" {
			terminal.Type("x\n")
		}
		terminal.Wait().WantCode(2).WantStdout("\x1b[?2004h", message)
		terminal.WantSane()
	}
}
