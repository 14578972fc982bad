//go:build unix

package shell

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// openTerminal returns both ends of a new terminal. Ours takes deadlines.
func openTerminal() (ours, theirs *os.File, err error) {
	master, theirs, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer master.Close()
	err = pty.Setsize(master, &pty.Winsize{Rows: 50, Cols: 200})
	if err == nil {
		ours, err = duplicate(master)
	}
	if err != nil {
		_ = theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

// duplicate returns a second, non-blocking handle, which stays open when f is closed.
func duplicate(f *os.File) (*os.File, error) {
	conn, err := f.SyscallConn()
	if err != nil {
		return nil, err
	}
	var second int
	var failure error
	err = conn.Control(func(fd uintptr) { second, failure = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err != nil {
		return nil, err
	}
	if failure != nil {
		return nil, failure
	}
	if err := unix.SetNonblock(second, true); err != nil {
		_ = unix.Close(second)
		return nil, err
	}
	return os.NewFile(uintptr(second), f.Name()), nil
}

// detach keeps the signals of cell's own terminal from cmd.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// holdTerminal returns once no session has f for its terminal, since closing it sooner would hang that up.
func holdTerminal(f *os.File) {
	for {
		group, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
		if err != nil || group <= 0 {
			return
		}
		time.Sleep(time.Second)
	}
}
