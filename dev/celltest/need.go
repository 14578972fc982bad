package celltest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Need returns the path of a program that a test cannot do without. A variable
// named after it (LLAMA_SERVER for llama-server) overrides the search of PATH.
// If there is no such program, the test is [Unavailable].
func Need(t testing.TB, program string) string {
	t.Helper()
	variable := strings.ToUpper(strings.ReplaceAll(program, "-", "_"))
	if variable == "TMUX" { // tmux itself sets this one, to its socket
		variable = "TMUX_PROGRAM"
	}
	if named := os.Getenv(variable); named != "" {
		return must(exec.LookPath(named))(t)
	}
	path, err := exec.LookPath(program)
	if err != nil {
		Unavailable(t, "needs "+program+" on PATH, or its path in "+variable)
	}
	return path
}

// Unavailable skips a test that this machine cannot run. With
// CELL_TEST_REQUIRE=1, as in CI, it fails the test instead.
func Unavailable(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CELL_TEST_REQUIRE") == "1" {
		t.Fatal(why + " (CELL_TEST_REQUIRE=1 forbids skipping)")
	}
	t.Skip(why)
}
