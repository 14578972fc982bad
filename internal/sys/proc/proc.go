// Package proc starts commands. Every command, jailed or not, starts through a
// [Runner], and nothing that it started outlives the runner.
package proc

import "os"

// Spec is a command to start. It gets no terminal.
type Spec struct {
	Argv []string // Argv[0] is an absolute path
	Dir  string
	Env  []string
	// Stdout and Stderr stay the caller's, to close once Start has returned.
	Stdout, Stderr *os.File
	// Stdin stays the caller's too. Only a [Host] takes one; nil reads as empty.
	Stdin *os.File
}

// Runner starts commands in one place: on the host, or in a jail.
type Runner interface {
	Start(Spec) (Process, error)
	// Close ends every process that is left.
	Close() error
}

// Process is a started command.
type Process interface {
	// Wait returns when the command itself ends, whatever it left running. The
	// code of a command that a signal ended is 128 plus the signal's number.
	Wait() (code int, err error)
	// Kill ends the command and everything that it started.
	Kill()
}
