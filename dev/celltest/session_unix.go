//go:build unix

package celltest

import (
	"os/exec"
	"syscall"
)

// ownSession makes the command's stdin its controlling terminal.
func ownSession(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
}
