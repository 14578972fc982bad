//go:build linux || darwin

package proc

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"cell/internal/sys/crash"
)

// Host is the [Runner] that confines nothing. Each command leads a session of
// its own, and carries a mark in its environment by which a daemon that left
// both its session and its parent is still known.
type Host struct {
	// Launch, if set before the first command, is called in place of
	// [exec.Cmd.Start], so that a jail can fork from a thread it has confined.
	Launch func(*exec.Cmd) error

	mark string // how every command's mark begins

	mu      sync.Mutex
	started int
	since   uint64     // when the first command started
	live    []*command // running, or ended with processes left in their session
	kept    []string   // the marks of the commands that Close spares
	closed  bool
}

// NewHost returns a runner that has started nothing.
func NewHost() *Host {
	// The name is unique, so that a cell run by a cell adds its mark to this one.
	return &Host{mark: markPrefix + rand.Text()[:12] + "="}
}

// Start starts a command.
func (h *Host) Start(spec Spec) (Process, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errClosed
	}
	h.started++
	c := &command{host: h, mark: fmt.Sprintf("%s%d.", h.mark, h.started), done: make(chan struct{})}
	cmd := spec.command()
	cmd.Env = append(cmd.Env, c.mark)
	cmd.SysProcAttr = attributes(spec.Keepable)
	cmd.SysProcAttr.Setctty = spec.Terminal // from its stdin

	started := make(chan error)
	go c.run(cmp.Or(spec.Guard, context.Background()), cmd, started)
	if err := <-started; err != nil {
		return nil, err
	}
	if h.since == 0 {
		h.since = c.leader.start
	}
	h.live = append(h.live, c)
	return c, nil
}

// Close ends every command, and all that commands left running, but for those kept.
func (h *Host) Close() error {
	h.mu.Lock()
	idle := h.closed || h.started == 0
	h.closed = true
	t := tree{mark: h.mark, since: h.since, spared: h.kept}
	for _, c := range h.live {
		if !slices.Contains(h.kept, c.mark) {
			c.addTo(&t)
		}
	}
	h.mu.Unlock()
	if !idle {
		t.end()
	}
	return nil
}

type command struct {
	host   *Host
	mark   string
	leader identity

	// Guarded by host.mu.
	ended bool
	left  []identity // in its session when it ended

	done chan struct{}
	code int
	err  error
}

func (c *command) run(guard context.Context, cmd *exec.Cmd, started chan<- error) {
	defer crash.Guard(guard)
	// Linux sends the parent-death signal when the thread that forked ends, so
	// no other goroutine may get the chance to end this one.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	launch := c.host.Launch
	if launch == nil {
		launch = (*exec.Cmd).Start
	}
	if err := launch(cmd); err != nil {
		started <- err
		return
	}
	leader, _ := inspect(cmd.Process.Pid) // not yet reaped, so it is there
	c.leader = identity{cmd.Process.Pid, leader.start}
	started <- nil

	defer close(c.done)
	c.code, c.err = waitForExit(cmd)

	left := inSession(c.leader.pid)
	c.host.mu.Lock()
	defer c.host.mu.Unlock()
	c.ended, c.left = true, left
	if len(left) == 0 {
		c.host.live = slices.DeleteFunc(c.host.live, func(other *command) bool { return other == c })
	}
}

// waitForExit returns the exit code as [Process.Wait] defines it.
func waitForExit(cmd *exec.Cmd) (code int, err error) {
	err = cmd.Wait()
	if cmd.ProcessState == nil {
		return -1, err
	}
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return status.ExitStatus(), nil
}

// addTo adds the command's processes to t. The caller holds host.mu. Until the command
// is known to have ended, its session is added by number too, since the leader may be
// reaped before the tree is listed.
func (c *command) addTo(t *tree) {
	t.roots = append(t.roots, c.left...)
	if !c.ended {
		t.roots, t.sessions = append(t.roots, c.leader), append(t.sessions, c.leader.pid)
	}
}

func (c *command) Wait() (int, error) {
	<-c.done
	return c.code, c.err
}

func (c *command) Kill() { c.tree().end() }

func (c *command) Keep() (pids []int, err error) {
	for _, member := range c.tree().members() {
		if member.alive() {
			pids = append(pids, member.pid)
		}
	}
	c.host.mu.Lock()
	defer c.host.mu.Unlock()
	c.host.kept = append(c.host.kept, c.mark)
	return pids, nil
}

func (c *command) tree() tree {
	c.host.mu.Lock()
	defer c.host.mu.Unlock()
	t := tree{mark: c.mark, since: c.leader.start}
	c.addTo(&t)
	return t
}
