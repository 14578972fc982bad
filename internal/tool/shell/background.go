package shell

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate/script"
	"cell/internal/sys/crash"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

// backgroundTail is how much of a background command's latest output is kept in memory.
const backgroundTail = 2 << 10

// State is how far a command has got.
type State string

// The states.
const (
	Running  State = "running"
	Exited   State = "exited"
	Stopped  State = "stopped"
	TimedOut State = "timed out"
)

// Background is a background command at one moment. Command and Tail are untrusted.
type Background struct {
	ID       string // job-N, unique in the session
	Command  string
	Output   string // the file's path
	State    State
	ExitCode int // unless Running
	Tail     string
	Network  string // lines about its connections and ports
	Hint     string // about the output, once the command has ended
	// Discarded names its changes that were not kept, once it has ended.
	Discarded string
}

// String reports on the command for a model: its state, file and latest output.
func (b Background) String() string {
	text := fmt.Sprintf("%s %s; its output is in %s\n%s", b.ID, b.State, b.Output, endLine(b.Tail)+b.Network)
	if b.State == Running {
		return text
	}
	return fmt.Sprintf("%s%s%sexitcode=%d", text, b.Hint, b.Discarded, b.ExitCode)
}

// background is a command that outlives the call that started it.
type background struct {
	stop      context.CancelFunc
	ended     chan struct{}
	run       *running
	output    *cleaner
	where     effect.Confinement
	timed     bool // it has a timeout
	workspace *workspace.Workspace

	mu      sync.Mutex
	info    Background
	tail    tail
	unseen  excerpt   // the output that no call has returned yet
	heard   time.Time // when output last came
	waiting int       // calls that will report its end, in place of a notice
	typing  script.Typing
	warned  string // the last note, while it ran, about changes that are not kept
}

func (b *background) snapshot(tailSize int) Background {
	b.mu.Lock()
	defer b.mu.Unlock()
	info := b.info
	info.Tail, info.Network = b.tail.last(tailSize), b.run.link.Notes()
	return info
}

// halt ends the command if it is running.
func (b *background) halt() {
	b.stop()
	<-b.ended
}

// Backgrounds lists the background commands, ended ones too, oldest first.
func (s *Shell) Backgrounds() (all []Background) {
	for _, b := range s.backgrounds.all() {
		all = append(all, b.snapshot(backgroundTail))
	}
	return all
}

// Writing reports whether a resolved path is the output file of a running background command,
// so that reading it again and again is waiting, and not a loop.
func (s *Shell) Writing(path string) bool {
	return slices.ContainsFunc(s.Backgrounds(), func(b Background) bool {
		return b.State == Running && b.Output == filepath.ToSlash(path)
	})
}

func (s *Shell) runInBackground(
	ctx context.Context, rt tool.Runtime, c effect.Command, tty bool, timeout time.Duration,
) (tool.Result, error) {
	file, err := s.createOutput("job")
	if err != nil {
		return tool.Result{}, fmt.Errorf("cannot make the job's output file: %w", err)
	}
	id := strings.TrimSuffix(path.Base(file.path()), ".log")
	b := &background{
		info: Background{ID: id, Command: c.Line, Output: file.path(), State: Running},
		tail: tail{size: backgroundTail}, ended: make(chan struct{}),
		where: c.Where, timed: timeout > 0, unseen: excerpt{tail: tail{size: tool.MaxResult}},
		typing: script.Typing{Dir: c.Dir}, workspace: s.options.Workspace,
	}
	output := &cleaner{emit: func(text []byte) {
		file.add(text)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.tail.add(text)
		b.unseen.add(text)
		b.heard = time.Now()
	}}
	b.output = output
	b.run, err = s.start(ctx, rt.Source, c, tty, nil, output)
	if err != nil {
		file.close()
		_ = os.Remove(file.path())
		return tool.Result{}, err
	}
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx)) // a background command outlives its turn
	b.stop = stop
	s.backgrounds.add(b)
	s.options.BackgroundCount(+1)

	if tty {
		b.attend()
	}
	b.run.link.Publish(id, b.run.process)
	go s.supervise(lasting, b, timeout)
	go func() { // what the command leaves running keeps writing to its file
		defer crash.Guard(ctx)
		tickUntil(b.run.drained, output.flush)
		output.close()
		file.close()
	}()
	if tty {
		b.settle(ctx, time.Now(), patience{limit: startWait, quiet: quietTime})
		note := fmt.Sprintf("[it has a terminal: job: %q with input types into it; \\u0003 is Ctrl+C]\n", id)
		return b.report(rt, note), nil
	}
	text := fmt.Sprintf("started %s; read its output in %s\n"+
		"job: %[1]q waits for more of it. A notice will report its end; stop: %[1]q ends it.", id, file.path())
	report := chat.Report{Display: fmt.Sprintf("started %s · /jobs log %[1]s shows its output", id)}
	return tool.Result{Text: text, Untrusted: true, Report: report}, nil
}

func (s *Shell) supervise(ctx context.Context, b *background, timeout time.Duration) {
	defer crash.Guard(ctx)
	o := b.run.wait(ctx, timeout)
	b.output.finish()
	hint := b.output.hint()
	discarded := discardedNote(b.workspace, b.run.discarded())
	b.mu.Lock()
	b.info.State, b.info.ExitCode, b.info.Hint, b.info.Discarded = o.state, o.code, hint, discarded
	reported := b.waiting > 0
	b.mu.Unlock()
	s.options.BackgroundCount(-1)
	close(b.ended)

	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if o.state != Stopped && !closed && !reported && s.options.BackgroundEnded != nil {
		s.options.BackgroundEnded(b.snapshot(backgroundTail))
	}
}
