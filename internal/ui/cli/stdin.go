package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"cell/internal/app/input"
	"cell/internal/sys/crash"
	"cell/internal/sys/text"
	"cell/internal/ui/command"
)

const (
	maxStdin = 32 << 20
	// A parent that leaves its child's stdin open and never writes is common, and
	// must not hang a run that already has its message.
	stdinPatience = 3 * time.Second
)

// input returns the -p text, stdin, or both. A command that sends no message leaves stdin alone.
func (f *flags) input(ctx context.Context, warn func(string)) (input.Input, error) {
	in := input.Input{Words: strings.TrimSpace(text.Decode([]byte(f.prompt)))}
	if in.Kind() == input.Command && !command.Sends(in.Words) || isTerminal(os.Stdin) && !f.stdin {
		return in, nil
	}
	var patience <-chan time.Time
	if in.Words != "" && !f.stdin {
		patience = time.After(stdinPatience)
	}
	piped, silent, err := readStdin(ctx, patience)
	if silent {
		warn("stdin was silent for 3 s and was left unread; --stdin waits for it, and </dev/null skips it")
	}
	switch {
	case strings.TrimSpace(piped) == "":
	case in.Words == "":
		in.Literal = strings.TrimRight(piped, "\r\n")
	default:
		in.Literal = "\n\n" + piped
	}
	return in, err
}

// readStdin reads to the end, unless patience runs out before the first byte.
func readStdin(ctx context.Context, patience <-chan time.Time) (piped string, silent bool, err error) {
	type result struct {
		data []byte
		err  error
	}
	began, done := make(chan struct{}), make(chan result, 1)
	go func() {
		defer crash.Guard(ctx)
		in := bufio.NewReader(os.Stdin)
		_, _ = in.Peek(1) // ReadAll meets the same error
		close(began)
		data, err := io.ReadAll(io.LimitReader(in, maxStdin+1))
		done <- result{data, err}
	}()
	for waiting := began; ; {
		select {
		case <-waiting:
			waiting, patience = nil, nil
		case <-patience:
			return "", true, nil
		case <-ctx.Done():
			return "", false, ctx.Err()
		case r := <-done:
			if len(r.data) > maxStdin {
				return "", false, fmt.Errorf("stdin holds more than %d MiB; save it to a file, and name that in the message",
					maxStdin>>20)
			}
			return text.Decode(r.data), false, r.err
		}
	}
}
