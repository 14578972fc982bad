package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"cell/internal/model/llm"
	"cell/internal/sys/crash"
	"cell/internal/sys/proc"
)

const (
	keyCommandTimeout = 30 * time.Second
	maxKeyBytes       = 16 << 10
)

// keyCommand is a provider's key_command and what it last printed. All agents share it.
type keyCommand struct {
	provider, line string
	place          Place
	timeout        time.Duration

	running chan struct{} // holds a value while the command runs
	last    atomic.Pointer[printedKey]
}

// printedKey is the outcome of one run.
type printedKey struct {
	key string
	err error
}

// get returns the key. It runs the command if there is none yet, or if the last is the
// one that was refused. Callers that wait for the same run share its outcome.
func (c *keyCommand) get(ctx context.Context, refused *printedKey) (*printedKey, error) {
	seen := c.last.Load()
	if seen != nil && seen.err == nil && seen != refused {
		return seen, nil
	}
	select {
	case c.running <- struct{}{}:
		defer func() { <-c.running }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if latest := c.last.Load(); latest != seen {
		return latest, latest.err
	}
	key, err := c.run(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		err = &llm.Error{Message: fmt.Sprintf("the key_command of %s %v", c.provider, err)}
	}
	outcome := &printedKey{key, err}
	c.last.Store(outcome)
	return outcome, err
}

// run runs the command once. No error quotes the command or its output, since either may
// hold a secret.
func (c *keyCommand) run(ctx context.Context) (string, error) {
	spec, err := c.place.command(c.line)
	if err != nil {
		return "", fmt.Errorf("was not run: %w", err)
	}
	output, err := c.capture(ctx, spec)
	if err != nil {
		return "", err
	}
	key := strings.TrimSpace(strings.TrimPrefix(output, "\ufeff"))
	switch {
	case key == "":
		return "", errors.New("printed no key")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("printed more than a key: it must print one word, and any messages to stderr")
	}
	return key, nil
}

// capture returns what a command printed, and ends whatever it left running.
func (c *keyCommand) capture(ctx context.Context, spec proc.Spec) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	timer := time.AfterFunc(c.timeout, func() { stop(fmt.Errorf("did not finish in %v", c.timeout)) })
	defer timer.Stop()

	reader, writer, err := os.Pipe()
	if err != nil {
		return "", fmt.Errorf("could not start: %w", err)
	}
	defer reader.Close()
	discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return "", fmt.Errorf("could not start: %w", errors.Join(err, writer.Close()))
	}
	defer discard.Close()
	spec.Stdout, spec.Stderr, spec.Guard = writer, discard, ctx
	host := proc.NewHost()
	defer host.Close()
	process, err := host.Start(spec)
	_ = writer.Close()
	if err != nil {
		return "", fmt.Errorf("could not start: %w", err)
	}
	defer context.AfterFunc(ctx, process.Kill)()

	printed := make(chan string, 1)
	go func() {
		defer crash.Guard(ctx)
		output, err := io.ReadAll(io.LimitReader(reader, maxKeyBytes+1))
		if err != nil {
			stop(fmt.Errorf("could not be read: %w", err))
		} else if len(output) > maxKeyBytes {
			stop(fmt.Errorf("printed over %d KiB", maxKeyBytes>>10))
		}
		printed <- string(output)
	}()
	code, err := process.Wait()
	process.Kill() // what it left running would hold the pipe open
	if err == nil && code != 0 {
		err = fmt.Errorf("ended with exit code %d: run it yourself to see why", code)
	}
	select {
	case output := <-printed:
		return output, cmp.Or(context.Cause(ctx), err)
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
