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
	"slices"
	"strings"
	"sync"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/effect"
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
	// BackgroundEnded, if set, is called on a goroutine of its own when a background command
	// ends by itself or times out: not when it is stopped, nor by Close.
	BackgroundEnded func(Background)
}

// Shell is one agent's exec tool.
type Shell struct {
	options     Options
	interpreter func() interpreter

	mu          sync.Mutex
	active      map[*running]struct{} // still running, or their output still held
	backgrounds []*background
	closed      bool
}

// New returns the tool. It starts nothing and touches no file.
func New(o Options) *Shell {
	return &Shell{
		options:     o,
		interpreter: sync.OnceValue(func() interpreter { return findInterpreter(o.Environ) }),
		active:      map[*running]struct{}{},
	}
}

// Spec describes exec.
func (s *Shell) Spec() chat.ToolSpec {
	return tool.NewSpec(chat.CommandTool, "exec",
		"Run a command in a fresh "+s.interpreter().name+" (cd and variables do not persist), with no stdin or terminal. "+
			"Long output is cut and saved to a file.",
		tool.Param{Name: "cmd", Type: "string"},
		tool.Param{Name: "timeout", Type: "integer", Doc: "Seconds: default 120 (none in background), max 3600"},
		tool.Param{Name: "wd", Type: "string", Doc: "Working directory"},
		tool.Param{
			Name: "background", Type: "boolean", Doc: "Return a job id and output file at once; a notice reports its end",
		},
		tool.Param{Name: "stop", Type: "string", Doc: "Job id to end, instead of cmd"},
		tool.Param{Name: "unjailed", Type: "boolean", Doc: "Ask the user to run it outside the jail, if that blocked it"},
	)
}

type arguments struct {
	Cmd        tool.Arg[string]  `json:"cmd"`
	Timeout    tool.Arg[float64] `json:"timeout"`
	Dir        tool.Arg[string]  `json:"wd"`
	Background tool.Arg[bool]    `json:"background"`
	Stop       tool.Arg[string]  `json:"stop"`
	Unjailed   tool.Arg[bool]    `json:"unjailed"`
}

// timeout is zero for none.
func (a arguments) timeout() time.Duration {
	switch {
	case a.Timeout.Value > 0:
		return max(time.Millisecond, time.Duration(min(a.Timeout.Value, maxTimeout.Seconds())*float64(time.Second)))
	case a.Background.Value:
		return 0
	}
	return defaultTimeout
}

// Plan plans a command, or the stopping of a background command.
func (s *Shell) Plan(raw []byte) (*tool.Plan, error) {
	var args arguments
	if err := tool.Decode(raw, &args); err != nil {
		return nil, err
	}
	line, stop := args.Cmd.Value, strings.TrimSpace(args.Stop.Value)
	blank := strings.TrimSpace(line) == ""
	switch {
	// Beside cmd, a stop that names nothing known is only a placeholder from the model.
	case stop != "" && (blank || s.find(stop) != nil):
		return s.planStop(stop, !blank)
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
		Background: args.Background.Value, Unjailed: args.Unjailed.Value,
	}
	run := func(ctx context.Context, rt tool.Runtime) (tool.Result, error) {
		if err := ctx.Err(); err != nil {
			return tool.Result{}, fmt.Errorf("the command was not started: %w", err)
		}
		if command.Background {
			return s.runInBackground(ctx, *command, args.timeout())
		}
		return s.run(ctx, rt, *command, args.timeout())
	}
	return &tool.Plan{Subject: line, Effects: effect.Set{Command: command}, Waits: s.pollsBackground(line), Run: run}, nil
}

// Close ends the commands that are running, and whatever still holds
// the output of one that has ended. No command starts afterwards.
func (s *Shell) Close() {
	s.mu.Lock()
	s.closed = true
	active := slices.Collect(maps.Keys(s.active))
	backgrounds := s.backgrounds
	s.mu.Unlock()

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
