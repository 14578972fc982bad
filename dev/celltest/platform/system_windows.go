package platform

import (
	"errors"

	"golang.org/x/sys/windows"
)

func isWine() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
}

func mkfifo(string) error { return errors.ErrUnsupported }
