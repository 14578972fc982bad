package celltest

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"cell/dev/celltest/platform"
)

// Run runs cell to its end, with nothing on stdin.
func (w *World) Run(args ...string) Result {
	w.t.Helper()
	return w.Start(args...).Wait()
}

// Pipe runs cell to its end, with the text on stdin.
func (w *World) Pipe(stdin string, args ...string) Result {
	w.t.Helper()
	cmd := w.Command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return w.Launch(cmd).Wait()
}

// Start starts cell in the background, with nothing on stdin.
func (w *World) Start(args ...string) *Process {
	w.t.Helper()
	return w.Launch(w.Command(args...))
}

// StartPiped starts cell in the background, with [Process.Stdin] open.
func (w *World) StartPiped(args ...string) *Process {
	w.t.Helper()
	cmd := w.Command(args...)
	stdin := must(cmd.StdinPipe())(w.t)
	p := w.Launch(cmd)
	p.Stdin = stdin
	return p
}

// Command returns cell, not yet started, for a test that needs to adjust it.
func (w *World) Command(args ...string) *exec.Cmd {
	w.t.Helper()
	return w.Program(w.binary(), args...)
}

// Program returns any program, not yet started, in the world's folder and environment.
func (w *World) Program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = w.Dir, w.Environ()
	return cmd
}

// Process is a running program. It ends with the test at the latest.
type Process struct {
	Pid   int
	Stdin io.WriteCloser // set by [World.StartPiped]

	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr buffer
	done           chan struct{}
}

// Launch starts a command, and collects whichever of its outputs lead nowhere yet.
func (w *World) Launch(cmd *exec.Cmd) *Process {
	w.t.Helper()
	p := &Process{t: w.t, cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	cmd.WaitDelay = 5 * time.Second // an orphan may hold the pipes
	check(w.t, cmd.Start())
	p.Pid = cmd.Process.Pid
	go func() {
		_ = cmd.Wait() // the state says how it went
		close(p.done)
	}()
	w.t.Cleanup(func() {
		p.stop(syscall.SIGTERM)
		Lacks(w.t, p.Stderr(), "WARNING: DATA RACE")
	})
	return p
}

// Stdout returns what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the process has printed there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Events returns the --json events so far, of the given types or of all.
func (p *Process) Events(types ...string) []Event {
	p.t.Helper()
	output := p.Stdout()
	return events(p.t, output[:strings.LastIndexByte(output, '\n')+1], types)
}

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if signal != os.Kill {
		platform.Need(p.t, platform.Signals)
	}
	check(p.t, p.cmd.Process.Signal(signal))
}

// Kill ends the process as a crash would, and waits for it.
func (p *Process) Kill() Result {
	p.stop(os.Kill)
	return p.result()
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.giveUp("its end")
	}
	return p.result()
}

// WaitFor waits until the condition holds. The process must not end first.
func (p *Process) WaitFor(what string, condition func() bool) {
	p.t.Helper()
	if !poll(condition, p.done) {
		p.giveUp(what)
	}
}

// WaitOutput waits for the text to show on stdout or stderr.
func (p *Process) WaitOutput(text string) {
	p.t.Helper()
	p.WaitFor(text, func() bool { return strings.Contains(p.Stdout(), text) || strings.Contains(p.Stderr(), text) })
}

// WaitEvent waits for the first --json event of a type.
func (p *Process) WaitEvent(kind string) Event {
	p.t.Helper()
	p.WaitFor("an event of type "+kind, func() bool { return len(p.Events(kind)) > 0 })
	return p.Events(kind)[0]
}

func (p *Process) giveUp(what string) {
	p.t.Helper()
	p.stop(syscall.SIGQUIT) // a Go program prints its goroutines
	p.t.Fatalf("gave up waiting for %s: %s", what, p.result())
}

// stop lets the process end its own children if it can, and then insists.
func (p *Process) stop(signal os.Signal) {
	if p.cmd.Process.Signal(signal) == nil {
		select {
		case <-p.done:
		case <-time.After(15 * time.Second):
		}
	}
	_ = p.cmd.Process.Kill() // fails if it has ended
	<-p.done
}

func (p *Process) result() Result {
	state := p.cmd.ProcessState
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Code: state.ExitCode(), State: state, t: p.t, args: p.cmd.Args}
}

// buffer is output that can be read while it is written.
type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
