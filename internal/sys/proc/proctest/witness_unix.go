//go:build unix

package proctest

import (
	"errors"
	"path/filepath"
	"syscall"
	"testing"
)

// Witness is a FIFO that a shell opens and all its descendants inherit. It has
// a writer for as long as one of them lives, whatever session or parent it has
// moved to, and unlike a pid it is not fooled by zombies.
type Witness struct {
	t    testing.TB
	path string
	fd   int
	held bool
}

// NewWitness returns a witness that no process holds yet.
func NewWitness(t testing.TB) *Witness {
	t.Helper()
	return NewWitnessIn(t, t.TempDir())
}

// NewWitnessIn is [NewWitness] for commands that can write only in dir.
func NewWitnessIn(t testing.TB, dir string) *Witness {
	t.Helper()
	w := &Witness{t: t, path: filepath.Join(dir, "witness")}
	err := syscall.Mkfifo(w.path, 0o600)
	if err == nil {
		w.fd, err = syscall.Open(w.path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Close(w.fd) })
	return w
}

// Watch returns a command line that opens the witness and then runs line.
func (w *Witness) Watch(line string) string {
	return "exec 9>'" + w.path + "'; printf . >&9; " + line
}

// Alive reports whether any watched process is left. It first waits for the
// watched command to begin, so that false never means "not yet".
func (w *Witness) Alive() bool {
	w.t.Helper()
	Eventually(w.t, "the watched command to begin", func() bool {
		w.hasWriter()
		return w.held
	})
	return w.hasWriter()
}

func (w *Witness) hasWriter() bool {
	for {
		n, err := syscall.Read(w.fd, make([]byte, 64))
		if n <= 0 {
			return errors.Is(err, syscall.EAGAIN)
		}
		w.held = true
	}
}
