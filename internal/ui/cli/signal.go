package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is how long cell has to stop its commands and save, after a signal.
const grace = 10 * time.Second

// signalled is the cause of a context that a signal ended.
type signalled syscall.Signal

func (s signalled) Error() string { return fmt.Sprintf("cell got a signal (%v)", syscall.Signal(s)) }

func (s signalled) exitCode() int { return 128 + int(s) }

// untilSignalled returns run's exit code. A signal cancels run's context, and a
// second one, or the end of the grace, stops waiting for it. While lent holds,
// Ctrl+C is meant for another program on the terminal.
func untilSignalled(lent func() bool, run func(context.Context) int) int {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// Left alone, a closed stdout would kill cell and leave its commands running.
	// Sockets raise this signal too, so it is caught and ignored. A closed stdout
	// then shows as a failed write.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	done := make(chan int, 1)
	go func() { done <- run(ctx) }()

	var first signalled
	for first == 0 {
		select {
		case code := <-done:
			return code
		case s := <-signals:
			if s != os.Interrupt || lent == nil || !lent() {
				number, _ := s.(syscall.Signal)
				first = signalled(number)
			}
		}
	}
	cancel(first)
	select {
	case code := <-done:
		return code
	case <-signals:
	case <-time.After(grace):
	}
	return first.exitCode()
}
