// Package shell is the exec tool: shell commands, in the foreground or the background.
//
// A command writes to pipes that cell reads for as long as anyone holds them.
// What comes through is cleaned into plain text, of which only a head and a
// tail stay in memory; the rest goes to a file in the session's output folder.
// Where the command runs is the gate's choice, and how is a [proc.Runner]'s.
package shell

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/proxy"
	"cell/internal/sys/crash"
	"cell/internal/sys/proc"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

const (
	defaultTimeout = 120 * time.Second
	maxTimeout     = 3600 * time.Second
)

// Options are what a [Shell] is made from.
type Options struct {
	Workspace *workspace.Workspace
	Environ   []string
	// Secrets names variables to keep from commands, besides cell's own.
	Secrets []string
	// Runner is asked for each command. Runners stay the caller's to close, which
	// ends the daemons that have let go of their command's output.
	Runner func(effect.Confinement) (proc.Runner, error)
	// Gateway, if set, connects jailed commands to what rules allow.
	Gateway *proxy.Gateway
	// BackgroundEnded, if set, is called on a goroutine of its own when a background command
	// ends by itself or times out: not when it is stopped, nor by Close.
	BackgroundEnded func(Background)
	// BackgroundCount, if set, gets +1 when a background command starts and -1 when it ends.
	BackgroundCount func(change int)
	// Keepable starts background commands so that [Shell.Keep] can leave them running.
	Keepable bool
	// KeepAll makes [Shell.Keep] also spare what foreground commands left running outside the jail.
	KeepAll bool
}

// Shell is one agent's exec tool.
type Shell struct {
	options     Options
	interpreter func() interpreter
	backgrounds roster

	mu       sync.Mutex
	active   map[*running]struct{} // still running, or their output still held
	finished []finished            // only with KeepAll
	closed   bool
}

// New returns the tool. It starts nothing and touches no file.
func New(o Options) *Shell {
	if o.BackgroundCount == nil {
		o.BackgroundCount = func(int) {}
	}
	return &Shell{
		options:     o,
		interpreter: sync.OnceValue(func() interpreter { return findInterpreter(o.Environ) }),
		active:      map[*running]struct{}{},
	}
}

// Spec describes exec.
func (s *Shell) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.CommandTool, "exec",
		"Run a command, also to move or delete files. Fresh "+s.interpreter().name+
			", no stdin: cd and variables do not persist. Long output is saved to a file.",
		tool.Param{Name: "cmd", Type: "string"},
		tool.Param{Name: "timeout", Type: "integer", Doc: "Seconds: default 120, max 3600"},
		tool.Param{Name: "wd", Type: "string", Doc: "Directory"},
		tool.Param{Name: "background", Type: "boolean", Doc: "Return a job id at once; a notice reports its end"},
		tool.Param{Name: "tty", Type: "boolean", Doc: "Background, taking input"},
		tool.Param{Name: "job", Type: "string", Doc: "Job id to poll"},
		tool.Param{Name: "input", Type: "string", Doc: `Keys for job; \n is Enter`},
		tool.Param{Name: "stop", Type: "string", Doc: "Job id to end"},
		tool.Param{Name: "unjailed", Type: "boolean", Doc: "Ask to run outside the jail, if that blocked it"},
	)
}

type arguments struct {
	Cmd        tool.Arg[string]  `json:"cmd"`
	Timeout    tool.Arg[float64] `json:"timeout"`
	Dir        tool.Arg[string]  `json:"wd"`
	Background tool.Arg[bool]    `json:"background"`
	TTY        tool.Arg[bool]    `json:"tty"`
	Job        tool.Arg[string]  `json:"job"`
	Input      tool.Arg[string]  `json:"input"`
	Stop       tool.Arg[string]  `json:"stop"`
	Unjailed   tool.Arg[bool]    `json:"unjailed"`
}

// background includes a command in a terminal, which would otherwise wait for input that cannot come.
func (a arguments) background() bool { return a.Background.Value || a.TTY.Value }

// timeout is zero for none.
func (a arguments) timeout() time.Duration {
	switch {
	case a.Timeout.Value > 0:
		return max(time.Millisecond, time.Duration(min(a.Timeout.Value, maxTimeout.Seconds())*float64(time.Second)))
	case a.background():
		return 0
	}
	return defaultTimeout
}

// Plan plans a command, or for a background command, its input, a poll or its end.
func (s *Shell) Plan(raw []byte) (*tool.Plan, error) {
	var args arguments
	if err := tool.Decode(raw, &args); err != nil {
		return nil, err
	}
	line, stop := args.Cmd.Value, strings.TrimSpace(args.Stop.Value)
	blank := strings.TrimSpace(line) == ""
	job, input := strings.TrimSpace(args.Job.Value), args.Input.Value
	switch {
	case input != "" && (job == "" || !blank || stop != ""):
		return nil, errors.New("input goes with job, in a call of its own; start the program first, with cmd and tty: true")
	case input != "" && (args.Unjailed.Value || filepath.Clean(args.Dir.Value) != "."):
		return nil, errors.New("wd and unjailed do not go with input, which acts where its job already runs")
	// Beside cmd, a stop or job that names nothing known is only a placeholder from the model.
	case stop != "" && (blank || s.backgrounds.has(stop)):
		return s.planStop(stop, !blank)
	case job != "" && blank:
		args.Background.Value = true // so that it has no default timeout
		return s.planInput(job, input, args.timeout())
	case job != "" && s.backgrounds.has(job):
		return nil, errors.New("give cmd to run a new command, or job with input to type into that job, but not both")
	case args.TTY.Value && runtime.GOOS == "windows":
		return nil, errNoTerminal
	case blank:
		return nil, tool.Missing("cmd")
	case strings.ContainsRune(line, 0):
		return nil, errors.New("a command cannot hold a NUL character; write it as an escape")
	}
	dir, err := s.options.Workspace.Resolve(args.Dir.Value)
	if err != nil {
		return nil, err
	}
	command := &effect.Command{
		Line: line, Dir: dir, PowerShell: s.interpreter().powerShell,
		Background: args.background(), Unjailed: args.Unjailed.Value,
	}
	run := func(ctx context.Context, rt tool.Runtime) (result tool.Result, err error) {
		if err := ctx.Err(); err != nil {
			return tool.Result{}, fmt.Errorf("the command was not started: %w", err)
		}
		if command.Background {
			result, err = s.runInBackground(ctx, rt, *command, args.TTY.Value, args.timeout())
		} else {
			result, err = s.run(ctx, rt, *command, args.timeout())
		}
		result.Text = ignoredID("job", job) + ignoredID("stop", stop) + result.Text
		return result, err
	}
	waits := s.backgrounds.polledBy(line)
	return &tool.Plan{Subject: line, Effects: effect.Set{Command: command}, Waits: waits, Run: run}, nil
}

// ignoredID is the note for an argument beside cmd that names no job. An empty one needs none.
func ignoredID(argument, id string) string {
	if id == "" {
		return ""
	}
	return fmt.Sprintf("[%s was ignored: no job has the id %.40q]\n", argument, id)
}

// Close ends the commands that are running, and whatever still holds
// the output of one that has ended. No command starts afterwards.
func (s *Shell) Close() {
	s.mu.Lock()
	s.closed = true
	active := slices.Collect(maps.Keys(s.active))
	s.mu.Unlock()

	backgrounds := s.backgrounds.all()
	for _, b := range backgrounds {
		b.stop()
	}
	for _, b := range backgrounds {
		<-b.ended
	}
	var wg sync.WaitGroup
	for _, r := range active {
		wg.Go(func() {
			defer crash.Guard(r.guard)
			r.abandon()
		})
	}
	wg.Wait()
}
