package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// How a run can end, besides the reasons that cell gives.
const (
	answered    = "answered"
	failed      = "failed"
	outOfRounds = "rounds"
	outOfTime   = "time"
)

// A result is what one task took, or the sum of several.
type result struct {
	solved, rounds, calls, refused int
	tokens                         tokens
	took                           time.Duration
	ending                         string
	failure                        string // the agent's own words, when it failed
}

// attempt runs one task, and keeps the agent's events, its stderr and the check's output.
func attempt(ctx context.Context, s settings, a agent, b box, t task) (result, error) {
	if err := b.reset(a.homeFiles, t.files); err != nil {
		return result{}, err
	}
	limited, stop := context.WithTimeout(ctx, s.timeout)
	defer stop()

	var r result
	var events, log bytes.Buffer
	cmd := b.command(limited, s.bin, append(a.args, t.prompt)...)
	cmd.Env = append(cmd.Env, a.env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it stops its commands
	cmd.Stdin = strings.NewReader(a.stdin)
	cmd.Stderr = &log
	cmd.Stdout = io.MultiWriter(&events, &lineWriter{each: func(line []byte) {
		if r.ending == outOfRounds {
			return
		}
		a.count(line, &r)
		if r.ending == outOfRounds {
			stop()
		}
	}})
	start := time.Now()
	runErr := cmd.Run()
	r.took = time.Since(start)
	if errors.Is(limited.Err(), context.DeadlineExceeded) {
		r.ending = outOfTime
	} else if r.ending == "" {
		r.ending = failed
		r.failure = fmt.Sprintf("%v: %s", runErr, bytes.TrimSpace(log.Bytes()))
	}

	output, checkErr := b.script(ctx, t.check)
	if checkErr == nil {
		r.solved = 1
	}
	fmt.Fprintf(&log, "\n--- check (solved: %t)\n%s", checkErr == nil, output)
	if err := keep(filepath.Join(s.out, s.agent), t.name, events.Bytes(), log.Bytes()); err != nil {
		return r, err
	}
	if ctx.Err() != nil {
		return r, errors.New("interrupted")
	}
	if r.ending == failed && r.rounds == 0 {
		// A wrong address or key is not a score of 0.
		return r, fmt.Errorf("%s got no reply from the model: %q", s.agent, r.failure)
	}
	return r, nil
}

func keep(folder, name string, events, log []byte) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	stem := filepath.Join(folder, name)
	return errors.Join(os.WriteFile(stem+".jsonl", events, 0o644), os.WriteFile(stem+".log", log, 0o644))
}

// A lineWriter hands on each line once it is whole.
type lineWriter struct {
	each    func(line []byte)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		w.partial = append(w.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			w.each(w.partial)
			w.partial = w.partial[:0]
		}
	}
	return len(p), nil
}
