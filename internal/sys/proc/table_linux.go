package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
)

func attributes(keepable bool) *syscall.SysProcAttr {
	if keepable {
		return &syscall.SysProcAttr{Setsid: true}
	}
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

func pids() (all []int) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			all = append(all, pid)
		}
	}
	return all
}

// inspect reads the fields that proc_pid_stat(5) numbers 3, 4, 6 and 22. They
// follow the program's name, which may itself hold spaces and brackets.
func inspect(pid int) (entry, bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 20 {
		return entry{}, false
	}
	e := entry{identity: identity{pid: pid}, zombie: fields[0] == "Z"}
	e.parent, _ = strconv.Atoi(fields[1])
	e.session, _ = strconv.Atoi(fields[3])
	e.start, _ = strconv.ParseUint(fields[19], 10, 64)
	return e, true
}

func environment(pid int) []byte {
	env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return env
}

// Children lists this process's children, adopted ones and zombies included.
func Children() []int { return ChildrenOf(os.Getpid()) }

// ChildrenOf is [Children] for any process.
func ChildrenOf(parent int) (children []int) {
	for _, pid := range pids() {
		if e, ok := inspect(pid); ok && e.parent == parent {
			children = append(children, pid)
		}
	}
	return children
}
