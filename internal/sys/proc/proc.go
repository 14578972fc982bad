// Package proc starts commands. Every command, jailed or not, starts through a
// [Runner], and nothing that it started outlives the runner, unless it is kept.
package proc

import (
	"context"
	"os"
)

// Spec is a command to start.
type Spec struct {
	Argv []string // Argv[0] is an absolute path
	Dir  string
	Env  []string
	// Stdout and Stderr stay the caller's, to close once Start has returned.
	Stdout, Stderr *os.File
	// Stdin stays the caller's too. Nil reads as empty.
	Stdin *os.File
	// Terminal says that Stdout is a terminal, to be the command's input and controlling terminal too.
	Terminal bool
	// Keepable says that [Process.Keep] may be called, so the command must not die with this process.
	Keepable bool
	// Ports, if any, are the only ones that the command may connect to, in a jail that shares the host's loopback.
	Ports []uint16
	// Guard, if set, is for crash.Guard in the goroutine that waits for the command. Cancelling it ends nothing.
	Guard context.Context
}

// Runner starts commands in one place: on the host, or in a jail.
type Runner interface {
	Start(Spec) (Process, error)
	// Close ends every process that is left, but for those kept.
	Close() error
}

// Process is a started command.
type Process interface {
	// Wait returns when the command itself ends, whatever it left running. The
	// code of a command that a signal ended is 128 plus the signal's number.
	Wait() (code int, err error)
	// Kill ends the command and everything that it started.
	Kill()
	// Keep lets the command, and all that it started, outlive the runner and this process.
	// It returns the processes that a person must end to stop it, or none if nothing is left of it.
	Keep() (pids []int, err error)
}
