package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const stateZombie = 5 // SZOMB in sys/proc.h

func attributes(bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}

func pids() (all []int) {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range table {
		pid := int(table[i].Proc.P_pid)
		if pid > 0 {
			all = append(all, pid)
		}
	}
	return all
}

func inspect(pid int) (entry, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, false
	}
	session, err := unix.Getsid(pid)
	if err != nil {
		session = -pid // a zombie has none, and must share it with no other
	}
	return entry{
		identity: identity{pid, uint64(info.Proc.P_starttime.Nano())},
		parent:   int(info.Eproc.Ppid),
		session:  session,
		zombie:   info.Proc.P_stat == stateZombie,
	}, true
}

// environment returns the arguments too, which come first.
func environment(pid int) []byte {
	env, _ := unix.SysctlRaw("kern.procargs2", pid)
	return env
}
