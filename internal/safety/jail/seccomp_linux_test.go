package jail

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"
)

// This covers the filter of older kernels on any kernel.
func TestSocketFilter(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ internet, local bool }{{false, false}, {true, false}, {false, true}, {true, true}} {
		err := onThread(func() error {
			if err := errors.Join(dropPrivileges(false), filterSystemCalls(c.internet, c.local)); err != nil {
				return err
			}
			want := func(what string, allowed bool, err error, fds ...int) {
				if errors.Is(err, unix.EPERM) == allowed {
					t.Errorf("%+v: %s: %v", c, what, err)
				}
				for i := 0; err == nil && i < len(fds); i++ {
					_ = unix.Close(fds[i])
				}
			}
			fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
			want("TCP", c.internet, err, fd)
			fd, err = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
			want("Unix", c.local, err, fd)
			pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
			want("stream pair", true, err, pair[:]...)
			pair, err = unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
			want("datagram pair", c.local, err, pair[:]...)
			if _, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0); errno != unix.ENOSYS {
				t.Errorf("%+v: io_uring: %v", c, errno)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
