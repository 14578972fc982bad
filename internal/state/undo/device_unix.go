//go:build unix

package undo

import (
	"errors"
	"syscall"
)

func crossesDevices(err error) bool { return errors.Is(err, syscall.EXDEV) }
