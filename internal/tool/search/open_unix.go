//go:build unix

package search

import (
	"errors"
	"io"
	"syscall"
)

// descriptor is an open file whose reads never wait, even if a FIFO has taken
// its place or it is one like /proc/kmsg. An [os.File] would wait for both, and
// costs more to open than a small file does to search.
type descriptor int

func open(path string) (io.ReadCloser, error) {
	fd, err := uninterrupted(func() (int, error) {
		return syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0)
	})
	return descriptor(fd), err
}

func (d descriptor) Read(p []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return syscall.Read(int(d), p) })
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return syscall.Close(int(d)) }

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}
