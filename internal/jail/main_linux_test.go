package jail

import (
	"os"
	"testing"
)

// The test binary is its own helper, as cell is.
func TestMain(m *testing.M) {
	if code, handled := Main(os.Args[1:]); handled {
		os.Exit(code)
	}
	os.Exit(m.Run())
}
