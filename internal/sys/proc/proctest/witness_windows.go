package proctest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/windows"
)

// Witness is a file that a shell opens as its input, and its descendants inherit.
// Nobody can have it to themselves for as long as one of them lives.
type Witness struct {
	t    testing.TB
	path string
}

// NewWitness returns a witness that no process holds yet.
func NewWitness(t testing.TB) *Witness {
	t.Helper()
	w := &Witness{t: t, path: filepath.ToSlash(filepath.Join(t.TempDir(), "witness"))}
	if err := os.WriteFile(w.path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return w
}

// Watch returns a command line that opens the witness and then runs line.
func (w *Witness) Watch(line string) string {
	return "exec <'" + w.path + "'; : >'" + w.path + ".held'; " + line
}

// Alive reports whether any watched process is left. It first waits for the
// watched command to begin, so that false never means "not yet".
func (w *Witness) Alive() bool {
	w.t.Helper()
	Eventually(w.t, "the watched command to begin", func() bool {
		_, err := os.Stat(w.path + ".held")
		return err == nil
	})
	const unshared = 0
	file, err := windows.CreateFile(windows.StringToUTF16Ptr(w.path), windows.GENERIC_READ, unshared,
		nil, windows.OPEN_EXISTING, 0, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return true
	}
	if err != nil {
		w.t.Fatal(err)
	}
	_ = windows.CloseHandle(file)
	return false
}
