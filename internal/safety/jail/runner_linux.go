package jail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"cell/internal/sys/crash"
	"cell/internal/sys/proc"
)

// closeTime bounds the wait for a helper to end its commands.
const closeTime = 3 * time.Second

func levels() []Level { return []Level{Full, Partial} }

func describe(level Level) string {
	abi := landlockABI()
	text := "Landlock and seccomp only: no loopback, and no protection inside the workspace; net: rules open nothing"
	if level == Full {
		text = "user, mount, PID, IPC and network namespaces, with seccomp"
		if abi >= abiRefer {
			text += " and Landlock"
		}
	}
	if abi < abiUnixSockets {
		text += "; no Unix sockets on this kernel"
	}
	return text
}

// runner is cell's side of a helper.
type runner struct {
	level   Level
	network bool
	plan    func() policy
	// overlaid says that the helper holds a lasting overlay, and so can neither be replaced nor outlive cell.
	overlaid bool

	mu     sync.Mutex
	helper *helperProcess
	closed bool
}

func newRunner(level Level, network bool, plan func() policy) proc.Runner {
	return &runner{level: level, network: network, plan: plan}
}

func (r *runner) Start(spec proc.Spec) (proc.Process, error) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	start := &command{Dir: rawStrings{spec.Dir}, Argv: spec.Argv, Env: spec.Env, Policy: r.plan(), Terminal: spec.Terminal}
	files := []*os.File{cmp.Or(spec.Stdout, null), cmp.Or(spec.Stderr, null)}
	if spec.Stdin != nil {
		files = append(files, spec.Stdin)
	}
	var gone *helperProcess
	for {
		h, err := r.running(start.Policy, gone)
		if err != nil {
			return nil, err
		}
		c, err := dial(h.control, request{Start: start}, files...)
		if errors.Is(err, errHelperGone) && gone == nil {
			gone = h // it never saw the command, so another may run it
			continue
		} else if err != nil {
			return nil, err
		}
		started, err := c.await()
		if err != nil {
			_ = c.socket.Close()
			return nil, err
		}
		p := &process{helper: h, id: started.ID, keepable: !r.overlaid, done: make(chan struct{})}
		go func() {
			defer crash.Guard(cmp.Or(spec.Guard, context.Background()))
			p.watch(c)
		}()
		return p, nil
	}
}

// running returns the helper. It starts one if there is none, or if the current one is
// gone, the helper that the caller found dead.
func (r *runner) running(p policy, gone *helperProcess) (_ *helperProcess, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, errors.New("cannot start a command: the session is closing")
	}
	if r.helper == gone && gone != nil {
		if r.overlaid {
			return nil, fmt.Errorf("cannot start a command in this workspace: %w", errHelperGone)
		}
		gone.stop()
		r.helper = nil
	}
	if r.helper == nil {
		r.helper, err = startHelper(setup{Level: r.level, Network: r.network, Policy: p})
	}
	return r.helper, err
}

// Busy reports whether a command, or anything that one left behind, is still running.
func (r *runner) Busy() bool {
	r.mu.Lock()
	h := r.helper
	r.mu.Unlock()
	return h != nil && len(proc.ChildrenOf(h.process.Pid)) > 0
}

func (r *runner) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.helper != nil {
		r.helper.stop()
	}
	return nil
}

type helperProcess struct {
	control *net.UnixConn
	process *os.Process
	done    chan struct{}
	stopped atomic.Bool
	keeps   atomic.Bool // it has commands that outlive cell
}

func startHelper(s setup) (*helperProcess, error) {
	ours, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	control, err := unixConn(ours)
	if err != nil {
		return nil, err
	}
	// The path holds even after an upgrade has replaced the file.
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{"cell", helperArg}, Dir: "/", Env: []string{},
		Stdin: theirs, SysProcAttr: s.attributes(),
	}
	if err := cmd.Start(); err != nil {
		_ = control.Close()
		if s.Level == Full {
			return nil, fmt.Errorf("cannot create user namespaces: %w", cmp.Or(errors.Unwrap(err), err))
		}
		return nil, fmt.Errorf("start the jail: %w", err)
	}
	_ = theirs.Close()
	h := &helperProcess{control: control, process: cmd.Process, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(h.done)
	}()
	if _, err := h.ask(request{Setup: &s}); err != nil {
		h.stop()
		return nil, fmt.Errorf("set up the jail: %w", err)
	}
	return h, nil
}

func (s setup) attributes() *syscall.SysProcAttr {
	a := &syscall.SysProcAttr{Setsid: true}
	if s.Level != Full {
		return a
	}
	a.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	if !s.Network {
		a.Cloneflags |= unix.CLONE_NEWNET
	}
	a.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	a.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	// Any user but root would lose these at exec. The last three are for overlays.
	a.AmbientCaps = []uintptr{
		unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP,
		unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
	}
	return a
}

// ask makes a call that has one reply.
func (h *helperProcess) ask(r request) (reply, error) {
	c, err := dial(h.control, r)
	if err != nil {
		return reply{}, err
	}
	defer c.socket.Close()
	return c.await()
}

func (h *helperProcess) stop() {
	h.stopped.Store(true)
	if h.keeps.Load() {
		_, _ = h.ask(request{Leave: true})
		_ = h.control.Close()
		return
	}
	_ = h.control.Close()
	select {
	case <-h.done:
	case <-time.After(closeTime):
		_ = h.process.Kill()
	}
}

type process struct {
	helper   *helperProcess
	id       int
	keepable bool

	done      chan struct{}
	code      int
	err       error
	discarded proc.Discarded
}

func (p *process) watch(c call) {
	defer close(p.done)
	defer c.socket.Close()
	ended, err := c.await()
	p.code, p.discarded, p.err = ended.Code, ended.Discarded, err
	if err != nil && p.helper.stopped.Load() {
		p.code, p.err = 128+int(unix.SIGKILL), nil // it was ended with the rest
	}
}

func (p *process) Wait() (int, error) {
	<-p.done
	return p.code, p.err
}

func (p *process) Discarded() proc.Discarded {
	select {
	case <-p.done:
	default:
		soFar, err := p.helper.ask(request{Discarded: p.id})
		if err != nil || soFar.Alive {
			return soFar.Discarded
		}
		<-p.done // the report of its end is on the way
	}
	return p.discarded
}

func (p *process) Kill() { _, _ = p.helper.ask(request{Kill: p.id}) }

// Keep names the helper, since the pids inside a jail mean nothing outside it.
func (p *process) Keep() ([]int, error) {
	if !p.keepable {
		return nil, errors.New("a command cannot outlive the private workspace that it runs in")
	}
	kept, err := p.helper.ask(request{Keep: p.id})
	if err != nil || !kept.Alive {
		return nil, err
	}
	p.helper.keeps.Store(true)
	return []int{p.helper.process.Pid}, nil
}
