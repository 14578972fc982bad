//go:build unix

// Package browser drives a headless Chromium or Firefox for tests.
package browser

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// patience is how long the browser may take over one command.
const patience = time.Minute

// Browser has one tab. It belongs to the goroutine of the test that started it.
type Browser struct {
	*process
	driver driver
}

// driver is one browser's protocol. A failure ends the test.
type driver interface {
	resize(width, height int)
	navigate(address string) // and wait for it to load
	// evaluate awaits a JavaScript expression whose value is a string.
	evaluate(expression string) (value, exception string)
	click(x, y int)
	press(Key)
	screenshot() []byte
}

// params are the arguments of a command, which differ for each method.
type params map[string]any

// process is a browser's program, with a throw-away home.
type process struct {
	t        testing.TB
	home     string
	requests []string // that the page has made
}

func newProcess(t testing.TB) *process {
	home, err := os.MkdirTemp("", "browser") // the test's own folder may be too long a path for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	return &process{t: t, home: home}
}

func (p *process) logPath() string { return filepath.Join(p.home, "stderr") }

// start runs cmd until the test ends.
func (p *process) start(cmd *exec.Cmd) {
	p.t.Helper()
	log, err := os.Create(p.logPath())
	p.check(err)
	defer closeAll(log)
	cmd.Env = append(os.Environ(), "HOME="+p.home, "TMPDIR="+p.home)
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{Setpgid: true}
	p.check(cmd.Start())
	p.t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
}

func (p *process) check(err error) {
	p.t.Helper()
	if err != nil {
		log, _ := os.ReadFile(p.logPath())
		p.t.Fatalf("browser: %v\n%s", err, log)
	}
}
