package undo

import (
	"errors"

	"golang.org/x/sys/windows"
)

func crossesDevices(err error) bool { return errors.Is(err, windows.ERROR_NOT_SAME_DEVICE) }
