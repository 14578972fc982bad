package files

import (
	"os"
	"path/filepath"
	"testing"
)

func TestMisplacedPathGetsTheRightOne(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	for _, name := range []string{"main.go", "src/main.go", ".ssh/id_rsa"} {
		a.put(name, "x\n")
	}
	outside := t.TempDir()
	for given, want := range map[string]string{
		filepath.Join(outside, "main.go"):         "did you mean main.go?",
		filepath.Join(outside, "app/src/main.go"): "did you mean src/main.go?",
		"project/src/main.go":                     "did you mean src/main.go?",
	} {
		a.refused("read", args{"path": given}, "does not exist", want)
		a.refused("edit", args{"path": given, "search": "x", "content": "y"}, "does not exist", want)
	}
	equal(t, a.suggest(filepath.Join(outside, "other.go")), "")
	equal(t, a.suggest(filepath.Join(outside, ".ssh/id_rsa")), "")

	a.ws.Denied = func(path string) bool { return filepath.Base(path) == "main.go" }
	equal(t, a.suggest(filepath.Join(outside, "main.go")), "")
}

func TestWriteSaysWhatAModelMayNotExpect(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	equal(t, a.ok("write", args{"content": "x"}), "Created f: 1 line, 1 byte")
	equal(t, a.ok("write", args{"content": "x"}), "No change: f already holds this content")

	outside := filepath.Join(t.TempDir(), "f")
	contains(t, a.ok("write", args{"path": outside, "content": "x"}), "Created", "(outside the workspace)")
	_, err := os.Stat(outside)
	must(t, err)
}
