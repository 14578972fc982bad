package jail

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// Mount namespaces, capabilities, Landlock and seccomp all belong to a thread,
// and a child takes them from the thread that forks it. So the helper confines
// one thread and forks from that, which spares each command a second exec.

// goOnThread runs f on a thread that no other goroutine will ever use.
func goOnThread(f func()) {
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			f()
			return // still locked, so the thread ends
		}
		// This is the main thread, which represents the whole process and must stay
		// unconfined. Hold it until f has started on another.
		defer runtime.UnlockOSThread()
		moved := make(chan struct{})
		goOnThread(func() { close(moved); f() })
		<-moved
	}()
}

// onThread is goOnThread that waits.
func onThread(f func() error) error {
	result := make(chan error)
	goOnThread(func() { result <- f() })
	return <-result
}

// dropPrivileges sees to it that what this thread starts has no capabilities
// and can gain none, root included. With keep, the thread keeps its own.
func dropPrivileges(keep bool) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("set no_new_privs: %w", err)
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if keep {
		for c := uintptr(0); ; c++ {
			if err := unix.Prctl(unix.PR_CAPBSET_DROP, c, 0, 0, 0); err == unix.EINVAL && c > 0 {
				break // past the last one
			} else if err != nil {
				return fmt.Errorf("drop capabilities: %w", err)
			}
		}
		if err := unix.Capget(&header, &sets[0]); err != nil {
			return fmt.Errorf("read capabilities: %w", err)
		}
		sets[0].Inheritable, sets[1].Inheritable = 0, 0 // which empties the ambient set too
	}
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return nil
}
