//go:build unix

package platform

import "syscall"

func isWine() bool { return false }

func mkfifo(path string) error { return syscall.Mkfifo(path, 0o700) }
