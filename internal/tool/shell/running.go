package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/proxy"
	"cell/internal/sys/crash"
	"cell/internal/sys/proc"
)

// The exit codes of commands that cell ended, as timeout(1) and shells give them.
const (
	codeTimedOut = 124
	codeStopped  = 130
)

// running is a started command and its pipes.
type running struct {
	guard   context.Context // for [crash.Guard] in the goroutines that serve it
	process proc.Process
	link    *proxy.Link // nil unless it reaches the network through a jail's proxy
	pipes   []*pipe
	// keyboard is its terminal, if it has one. It stays open until the command has ended,
	// so that one which closes its output is not hung up on.
	keyboard *os.File
	exited   chan struct{}
	kept     atomic.Bool // it is to outlive cell
	code     int
	err      error
	drained  chan struct{} // closed once no one holds the pipes
}

// start runs a command. With one writer, stdout and stderr share it in order.
func (s *Shell) start(
	ctx context.Context, from chat.Source, c effect.Command, tty bool, stdin *os.File, outputs ...io.Writer,
) (_ *running, err error) {
	runner, err := s.runnerFor(c)
	if err != nil {
		return nil, err
	}
	r := &running{guard: ctx, exited: make(chan struct{}), drained: make(chan struct{})}
	if c.Where == effect.Jailed {
		r.link, err = s.options.Gateway.Open(runner, chat.Question{Source: from, Tool: "exec", Kind: chat.CommandTool})
		if err != nil {
			return nil, fmt.Errorf("cannot start the command: %w", err)
		}
	}
	defer func() {
		if err != nil {
			r.link.Close()
		}
		if err != nil && r.keyboard != nil {
			_ = r.keyboard.Close()
		}
	}()
	var ends []*os.File
	for _, output := range outputs {
		p, end, err := r.connect(ctx, tty, output)
		if err != nil {
			return nil, err
		}
		defer end.Close() // if the command does not start, this ends p too
		r.pipes, ends = append(r.pipes, p), append(ends, end)
	}
	argv, env := s.interpreter().invoke(c.Line)
	env = append(environment(s.options.Environ, s.options.Secrets, c.Dir), env...)
	env = append(proc.Without(env, c.Env), c.Env...)
	if tty {
		env = append(env, "PYTHON_BASIC_REPL=1") // the other one redraws its line at every key
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("cannot start a command: the session is closing")
	}
	r.process, err = runner.Start(r.link.Apply(proc.Spec{
		Argv: argv, Dir: c.Dir, Env: env, Stdin: stdin, Stdout: ends[0], Stderr: ends[len(ends)-1],
		Terminal: tty, Keepable: c.Background && s.options.Keepable, Guard: ctx,
	}))
	if errors.Is(err, syscall.E2BIG) {
		return nil, fmt.Errorf("the command is too long for the system (%d bytes); write it to a file and run that",
			len(c.Line))
	} else if err != nil {
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}
	s.active[r] = struct{}{}
	go s.watch(r)
	return r, nil
}

// connect makes a pipe or a terminal that leads to output, and returns the command's end of it.
func (r *running) connect(ctx context.Context, tty bool, output io.Writer) (*pipe, *os.File, error) {
	if !tty {
		return newPipe(ctx, output)
	}
	ours, theirs, err := openTerminal()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open a terminal: %w", err)
	}
	r.keyboard = ours
	screen, err := duplicate(ours)
	if err != nil {
		_ = theirs.Close()
		return nil, nil, fmt.Errorf("cannot open a terminal: %w", err)
	}
	return readFrom(ctx, screen, output), theirs, nil
}

func (s *Shell) runnerFor(c effect.Command) (proc.Runner, error) {
	if c.Where == effect.Undecided {
		return nil, errors.New("the command was not run: the gate has not said where it may run")
	}
	if info, err := os.Stat(c.Dir); err != nil {
		return nil, fmt.Errorf("cannot use the working directory: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("the working directory %s is not a folder", c.Dir)
	}
	return s.options.Runner(c.Where)
}

func (s *Shell) watch(r *running) {
	defer crash.Guard(r.guard)
	r.code, r.err = r.process.Wait()
	close(r.exited)
	for _, p := range r.pipes {
		<-p.closed
	}
	if r.keyboard != nil {
		_ = r.keyboard.Close()
	}
	close(r.drained)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.active, r)
}

// outcome is how a command ended.
type outcome struct {
	state State
	code  int
	err   error // the runner lost track of it
}

// wait returns once the shell has ended and what it wrote has been read. It
// ends the command when ctx is done, or after timeout unless that is zero.
func (r *running) wait(ctx context.Context, timeout time.Duration) outcome {
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	var o outcome
	select {
	case <-r.exited:
		o = outcome{Exited, r.code, r.err}
	case <-expired:
		o = outcome{state: TimedOut, code: codeTimedOut}
	case <-ctx.Done():
		o = outcome{state: Stopped, code: codeStopped}
	}
	if o.state != Exited && !r.kept.Load() {
		r.process.Kill()
	}
	r.link.Close()
	var wg sync.WaitGroup
	for _, p := range r.pipes {
		wg.Go(func() {
			defer crash.Guard(ctx)
			p.catchUp()
		})
	}
	wg.Wait()
	return o
}

// held reports whether something that the command left behind has its output.
func (r *running) held() bool {
	return slices.ContainsFunc(r.pipes, (*pipe).held)
}

// abandon ends the command's processes, and stops reading from any that cannot
// be ended, such as another user's.
func (r *running) abandon() {
	r.process.Kill()
	for _, p := range r.pipes {
		_ = p.file.Close()
	}
}
