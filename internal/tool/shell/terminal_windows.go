package shell

import (
	"errors"
	"os"
	"os/exec"
)

func openTerminal() (ours, theirs *os.File, err error) { return nil, nil, errNoTerminal }
func duplicate(*os.File) (*os.File, error)             { return nil, errors.ErrUnsupported }
func detach(*exec.Cmd)                                 {}
func holdTerminal(*os.File)                            {}
