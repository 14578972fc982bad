//go:build unix

package term

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// EnableEscapes does nothing: only the Windows console has to be asked.
func EnableEscapes(*os.File) (restore func()) { return func() {} }

func lineWaiting(in *os.File) bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(in.Fd()), Events: unix.POLLIN}}, 0)
	return n > 0
}

func (*console) resizes() (resized <-chan os.Signal, stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGWINCH)
	return signals, func() { signal.Stop(signals) }
}

// suspend stops cell until the shell brings it back. With no shell to do that,
// the kernel ignores the signal.
func suspend() error { return syscall.Kill(0, syscall.SIGTSTP) }

func editorCommand(ctx context.Context, editor, file string) *exec.Cmd {
	return userCommand(ctx, cmp.Or(editor, "vi"), file)
}

// userCommand lets the shell split a setting, which may be "code --wait".
func userCommand(ctx context.Context, setting string, args ...string) *exec.Cmd {
	if !strings.ContainsAny(setting, ";&|(\n") {
		setting = "exec env " + setting // so that a signal reaches the program, not its shell
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", setting + ` "$@"`, "sh"}, args...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}
