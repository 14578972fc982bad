package proc

import (
	"errors"
	"os/exec"
)

var errClosed = errors.New("cannot start a command: the session is closing")

func (s Spec) command() *exec.Cmd {
	// Env is never nil, which would hand the command cell's own environment.
	cmd := &exec.Cmd{Path: s.Argv[0], Args: s.Argv, Dir: s.Dir, Env: append([]string{}, s.Env...)}
	if s.Stdin != nil {
		cmd.Stdin = s.Stdin
	}
	if s.Terminal {
		cmd.Stdin = s.Stdout
	}
	if s.Stdout != nil {
		cmd.Stdout = s.Stdout
	}
	if s.Stderr != nil {
		cmd.Stderr = s.Stderr
	}
	return cmd
}
