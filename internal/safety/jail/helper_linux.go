package jail

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"cell/internal/sys/proc"
)

const helperArg = "--internal-jail-helper"

// Main runs the helper if args ask for it. Call it before anything else.
func Main(args []string) (code int, handled bool) {
	if len(args) != 1 || args[0] != helperArg {
		return 0, false
	}
	if err := serve(); err != nil {
		fmt.Fprintf(os.Stderr, "cell: %s is only for cell's own use: %v\n", helperArg, err)
		return 2, true
	}
	return 0, true
}

// launcher starts cmd under a policy. release is called after cmd has ended, maybe twice.
type launcher func(cmd *exec.Cmd, p policy, v *commandView) (release func(), err error)

// helper starts a jail's commands, and adopts their orphans.
type helper struct {
	launch     launcher
	host       *proc.Host
	terminated chan os.Signal
	stays      atomic.Bool  // for kept commands, after cell has gone
	settling   sync.RWMutex // keeps the helper from exiting halfway through a write to git's config

	mu       sync.Mutex
	commands []proc.Process // the command with ID n is at index n-1
	awaited  map[int]bool   // pids that host will reap
	latest   policy
	// listers say what each running command has changed on its throw-away layers, by its ID.
	listers map[int]func() proc.Discarded
}

// serve answers calls until cell's end of the control socket closes, as it does
// however cell ends.
func serve() error {
	control, err := unixConn(os.Stdin)
	if err != nil {
		return err
	}
	c, _, err := accept(control)
	if err != nil {
		return err
	}
	var first request
	if err := c.Decode(&first); err != nil || first.Setup == nil {
		return fmt.Errorf("no setup: %w", err)
	}
	h, err := newHelper(*first.Setup)
	c.answer(reply{}, err)
	_ = c.socket.Close()
	if err != nil {
		return err
	}
	defer first.Setup.Overlay.unmount()
	defer h.close()
	for {
		c, files, err := accept(control)
		if err != nil {
			h.stay()
			return nil
		}
		go h.handle(c, files)
	}
}

func newHelper(s setup) (h *helper, err error) {
	// Commands have the same uid, and must not reach this memory or these descriptors.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, err
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, err
	}
	// A descriptor that cell inherited would be a way out.
	if err := unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return nil, fmt.Errorf("close inherited descriptors: %w", err)
	}
	h = &helper{host: proc.NewHost(), awaited: map[int]bool{}, terminated: make(chan os.Signal, 1)}
	h.listers = map[int]func() proc.Discarded{}
	if s.Level == Full {
		h.launch, err = inNamespaces(s)
	} else {
		h.launch, err = underLandlock(s)
	}
	// Signals are caught rather than ignored, because commands would inherit an ignored
	// signal. On any of them, the helper reaps the orphans that have ended.
	signals := make(chan os.Signal, 1)
	for sig := unix.SIGHUP; sig <= unix.SIGSYS; sig++ {
		if sig != unix.SIGURG { // the runtime's own
			signal.Notify(signals, sig)
		}
	}
	go func() {
		for range signals {
			h.reap()
		}
	}()
	return h, err
}

func (h *helper) handle(c call, files []*os.File) {
	defer c.socket.Close()
	var r request
	err := c.Decode(&r)
	switch {
	case err != nil:
		c.answer(reply{}, err)
	case r.Start != nil:
		files = append(files, nil) // for a command with no stdin
		h.run(c, r.Start, files[0], files[1], files[2])
	case r.Keep != 0:
		pids, err := h.command(r.Keep).Keep()
		c.answer(reply{Alive: len(pids) > 0}, err)
	case r.Ping:
		c.answer(reply{}, nil)
	case r.Socket != nil:
		c.answer(reply{}, sendBack(files[0], r.Socket.open))
	case r.Tree:
		c.answer(reply{}, sendBack(files[0], openStaging, openMountNamespace))
	case r.Listening != 0:
		c.answer(reply{Addresses: proc.Listening(h.command(r.Listening))}, nil)
	case r.Discarded != 0:
		c.answer(h.discardedSoFar(r.Discarded), nil)
	case r.Leave:
		signal.Notify(h.terminated, unix.SIGTERM)
		h.stays.Store(true)
		c.answer(reply{}, h.host.Close())
	default:
		h.command(r.Kill).Kill()
		c.answer(reply{}, nil)
	}
}

func (h *helper) command(id int) proc.Process {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.commands[id-1]
}

func (h *helper) discardedSoFar(id int) reply {
	h.mu.Lock()
	list := h.listers[id]
	h.mu.Unlock()
	if list == nil {
		return reply{}
	}
	discarded := list()
	h.mu.Lock()
	defer h.mu.Unlock()
	return reply{Discarded: discarded, Alive: h.listers[id] != nil} // if it ended meanwhile, its layers may be gone
}

// stay holds the jail open for kept commands, until they have ended or SIGTERM comes.
func (h *helper) stay() {
	h.mu.Lock()
	latest := h.latest
	h.mu.Unlock()
	for h.stays.Load() && len(proc.Children()) > 0 {
		latest.removeBanned()
		select {
		case <-h.terminated:
			return
		case <-time.After(time.Second):
		}
	}
}

func (h *helper) run(c call, start *command, stdout, stderr, stdin *os.File) {
	var pid int
	var release func()
	var view commandView
	defer view.close()
	for _, root := range start.Policy.Overlaid {
		start.Policy.guardRepository(root, "")
	}
	h.mu.Lock()
	h.latest = start.Policy
	h.host.Launch = func(cmd *exec.Cmd) (err error) {
		release, err = h.launch(cmd, start.Policy, &view)
		if err == nil {
			pid = cmd.Process.Pid
		}
		return err
	}
	process, err := h.host.Start(proc.Spec{
		Argv: start.Argv, Dir: start.Dir[0], Env: start.Env,
		Stdin: stdin, Stdout: stdout, Stderr: stderr, Terminal: start.Terminal,
	})
	if err == nil {
		h.commands, h.awaited[pid] = append(h.commands, process), true
		h.listers[len(h.commands)] = func() proc.Discarded { return view.discarded(start.Policy) }
	}
	id := len(h.commands)
	h.mu.Unlock()
	_ = stdin.Close() // which may be nil
	_ = stdout.Close()
	c.answer(reply{ID: id}, err)
	if err != nil {
		_ = stderr.Close()
		return
	}
	defer release()

	code, err := process.Wait()
	start.Policy.removeBanned()
	h.settling.RLock()
	code = view.configs.settle(start.Policy, code, stderr)
	h.settling.RUnlock()
	_ = stderr.Close()
	discarded := view.discarded(start.Policy)
	h.mu.Lock()
	delete(h.listers, id)
	h.mu.Unlock()
	if start.Policy.layerNeedsDisk() {
		release() // now, since cell may end this process as soon as it has the answer
	}
	c.answer(reply{Code: code, Discarded: discarded}, err)
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.awaited, pid)
}

func (h *helper) reap() {
	children := proc.Children()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, pid := range children {
		if !h.awaited[pid] {
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
		}
	}
}

// close ends every process in the jail. One that escaped host's tracking is adopted by
// this process, so it is found among the children.
func (h *helper) close() {
	_ = h.host.Close()
	deadline := time.Now().Add(closeTime)
	for time.Now().Before(deadline) {
		children := proc.Children()
		if len(children) == 0 {
			break
		}
		for _, pid := range children {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
		h.reap()
		time.Sleep(time.Millisecond)
	}
	h.settling.Lock() // for good
	h.mu.Lock()
	defer h.mu.Unlock()
	h.latest.removeBanned()
}
