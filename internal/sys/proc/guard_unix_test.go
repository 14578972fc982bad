//go:build linux || darwin

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"cell/internal/sys/crash"
)

// The panic ends its process, so the test runs itself again to have it.
func TestAPanicWhileRunningACommandCleansUpFirst(t *testing.T) {
	const variable = "CELL_TEST_PANIC"
	if os.Getenv(variable) != "" {
		host := NewHost()
		host.Launch = func(*exec.Cmd) error { panic("no launch") }
		guard := crash.Before(t.Context(), func() { fmt.Println("cleaned up") })
		_, err := host.Start(Spec{Argv: []string{"/bin/sh"}, Guard: guard})
		t.Fatalf("Start returned: %v", err)
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"=1")
	output, err := cmd.CombinedOutput()
	if err == nil || !strings.Contains(string(output), "cleaned up\npanic: no launch") {
		t.Errorf("got %v and %q, want the clean-up and then the panic", err, output)
	}
}
