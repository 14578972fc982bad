//go:build linux || darwin

package proc

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// termTime is the wait between SIGTERM and SIGKILL: enough for a process to remove its
	// lock files, and short enough for a prompt cancel.
	termTime = 25 * time.Millisecond
	// killTime bounds the wait for a process that is stuck in the kernel.
	killTime = time.Second
)

// identity names a process for good: a pid is used again, but not with the
// same start time.
type identity struct {
	pid   int
	start uint64
}

// entry is a row of the system's process table.
type entry struct {
	identity
	parent, session int
	zombie          bool
}

func (id identity) alive() bool {
	now, ok := inspect(id.pid)
	return ok && now.identity == id && !now.zombie
}

// signal reports whether the process was there and could be signalled.
func (id identity) signal(sig syscall.Signal) bool {
	// On Linux the handle is a pidfd, which stays with the process checked here.
	handle, err := os.FindProcess(id.pid)
	if err != nil {
		return false
	}
	defer func() { _ = handle.Release() }()
	now, ok := inspect(id.pid)
	return ok && now.identity == id && handle.Signal(sig) == nil
}

func inSession(session int) (found []identity) {
	for _, pid := range pids() {
		if sid, err := unix.Getsid(pid); err != nil || sid != session {
			continue
		}
		if e, ok := inspect(pid); ok {
			found = append(found, e.identity)
		}
	}
	return found
}

// tree describes the processes that commands started: the roots, the members of the
// sessions, every process with the mark in its environment, and then the children and
// session-mates of all those. A session that is not listed is followed only from a
// live member, since the number of an empty session may have been reused.
type tree struct {
	roots    []identity
	sessions []int // whose leaders were there a moment ago
	mark     string
	spared   []string // longer marks that do not count
	since    uint64   // no member is older
}

// end asks the members to stop, then kills until no new one turns up.
func (t tree) end() {
	t.roots = t.members()
	if len(t.roots) == 0 {
		return
	}
	signalAndWait(t.roots, syscall.SIGTERM, time.Now().Add(termTime))
	killed := map[identity]bool{}
	for deadline := time.Now().Add(killTime); time.Now().Before(deadline); {
		t.roots = t.members()
		fresh := slices.DeleteFunc(slices.Clone(t.roots), func(id identity) bool { return killed[id] })
		if len(fresh) == 0 {
			return
		}
		for _, id := range fresh {
			killed[id] = true
		}
		signalAndWait(fresh, syscall.SIGKILL, deadline)
	}
}

func signalAndWait(ids []identity, sig syscall.Signal, deadline time.Time) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id identity) bool { return !id.signal(sig) })
	for slices.ContainsFunc(ids, identity.alive) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

func (t tree) marks(pid int) bool {
	env := environment(pid)
	has := func(mark string) bool { return bytes.Contains(env, []byte(mark)) }
	return has(t.mark) && !slices.ContainsFunc(t.spared, has)
}

// members lists the tree, parents first, so that a shell is signalled before
// it can see its child die and go on to the next command.
func (t tree) members() []identity {
	var queue []entry
	children, sessions := map[int][]entry{}, map[int][]entry{}
	for _, pid := range pids() {
		e, ok := inspect(pid)
		if !ok || e.start < t.since {
			continue
		}
		children[e.parent] = append(children[e.parent], e)
		sessions[e.session] = append(sessions[e.session], e)
		if slices.Contains(t.roots, e.identity) || slices.Contains(t.sessions, e.session) || t.marks(pid) {
			queue = append(queue, e)
		}
	}
	var found []identity
	seen := map[int]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		if seen[e.pid] {
			continue
		}
		seen[e.pid] = true
		found = append(found, e.identity)
		queue = append(append(queue, children[e.pid]...), sessions[e.session]...)
		delete(sessions, e.session)
	}
	slices.SortFunc(found, func(a, b identity) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.pid, b.pid))
	})
	return found
}
