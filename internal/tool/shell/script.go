package shell

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/sys/crash"
	"cell/internal/sys/text"
)

// maxScriptMiB is the most that a [Script] may print on either stream.
const maxScriptMiB = 8

// Script is a command that cell itself talks to, through stdin and stdout.
type Script struct {
	effect.Command
	From    chat.Source
	Stdin   []byte
	Timeout time.Duration
}

// Ran is what came of a [Script] that ended by itself.
type Ran struct {
	Code           int
	Stdout, Stderr string
	// Held says that it left a process holding its output. That process is no longer heard.
	Held bool
}

// RunScript runs a script to its end. One that times out or floods its output is ended, and is an error.
func (s *Shell) RunScript(ctx context.Context, script Script) (Ran, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdin, feed, err := os.Pipe()
	if err != nil {
		return Ran{}, err
	}
	defer feed.Close() // ends a write that nobody reads
	stdout, stderr := &bounded{stop: stop}, &bounded{stop: stop}
	r, err := s.start(ctx, script.From, script.Command, false, stdin, stdout, stderr)
	_ = stdin.Close()
	if err != nil {
		return Ran{}, err
	}
	go func() {
		defer crash.Guard(ctx)
		_, _ = feed.Write(script.Stdin) // a script need not read it
		_ = feed.Close()
	}()

	o := r.wait(ctx, script.Timeout)
	held := r.held()
	for _, p := range r.pipes {
		_ = p.file.Close()
	}
	if o.state == TimedOut {
		return Ran{}, fmt.Errorf("it timed out after %g s", script.Timeout.Seconds())
	}
	if err := cmp.Or(context.Cause(ctx), o.err); err != nil {
		return Ran{}, err
	}
	return Ran{Code: o.code, Stdout: stdout.text(), Stderr: stderr.text(), Held: held}, nil
}

// Line returns the command line that runs a program with exactly these arguments.
func (s *Shell) Line(argv []string) string {
	start, quote := "", text.ShellQuote
	if s.interpreter().powerShell {
		start, quote = "& ", func(word string) string { return "'" + strings.ReplaceAll(word, "'", "''") + "'" }
	}
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = quote(word)
	}
	return start + strings.Join(words, " ")
}

// bounded keeps one stream of a script, and stops the script if that is too much.
type bounded struct {
	stop context.CancelCauseFunc

	mu   sync.Mutex
	data []byte
}

func (b *bounded) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.data)+len(p) > maxScriptMiB<<20 {
		err := fmt.Errorf("it printed more than %d MiB", maxScriptMiB)
		b.stop(err)
		return 0, err
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

func (b *bounded) text() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return text.Decode(b.data)
}
