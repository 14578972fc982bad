package jail

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// staging is a folder in the jail's /dev. A command's view covers it, and keeps
// its masks and its scratch layer there.
const staging = "/dev/.cell"

func devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
}

// inNamespaces prepares the namespaces that the helper was born in.
//
// All commands are forked by one thread, and so share one Landlock domain: they
// can signal each other and use each other's Unix sockets, but not the host's.
// That thread may not mount, so another builds each command's view for it to join.
func inNamespaces(s setup) (launcher, error) {
	if os.Getpid() != 1 {
		return nil, errors.New("the helper is not in namespaces of its own")
	}
	if err := s.Overlay.mount(); err != nil { // first, as the layer may be in the host's /dev/shm
		return nil, err
	}
	if err := mountSystem(s.Policy); err != nil {
		return nil, err
	}
	if err := s.Overlay.attachTree(); err != nil {
		return nil, err
	}
	if !s.Network {
		if err := raiseLoopback(); err != nil {
			return nil, fmt.Errorf("bring up the loopback: %w", err)
		}
	}
	base, err := openMountNamespace()
	if err != nil {
		return nil, err
	}
	tasks, results := make(chan func() error), make(chan error)
	goOnThread(func() {
		results <- confineForker(s)
		for task := range tasks {
			results <- task()
		}
	})
	launch := func(cmd *exec.Cmd, p policy, v *commandView) (func(), error) {
		var view *os.File
		var layer string
		if p.layerNeedsDisk() {
			layer = p.makeLayerFolder()
		}
		release := func() {
			_ = view.Close()
			_ = os.RemoveAll(layer)
		}
		err := onThread(func() (err error) {
			if err = enterView(p, v, layer); err == nil {
				view, err = openMountNamespace()
			}
			return err
		})
		if err != nil {
			release()
			return nil, fmt.Errorf("set up the jail: %w", err)
		}
		tasks <- func() error {
			if err := unix.Setns(int(view.Fd()), unix.CLONE_NEWNS); err != nil {
				return fmt.Errorf("enter the jail: %w", err)
			}
			defer func() { _ = unix.Setns(int(base.Fd()), unix.CLONE_NEWNS) }()
			return cmd.Start()
		}
		// Unmounting is slow, so the view is held until the exit has been reported.
		if err := <-results; err != nil {
			release()
			return nil, err
		}
		return release, nil
	}
	return launch, <-results
}

func openMountNamespace() (*os.File, error) { return os.Open("/proc/thread-self/ns/mnt") }

func confineForker(s setup) error {
	if err := unix.Unshare(unix.CLONE_FS); err != nil { // or it could not join a view
		return err
	}
	if err := dropPrivileges(true); err != nil {
		return err
	}
	if landlockABI() >= abiRefer {
		rules, err := newRuleset(accessWrite)
		if err != nil {
			return err
		}
		for _, path := range slices.Concat(s.Policy.Writable, s.Policy.Work, s.Policy.Lasting, []string{"/dev"}) {
			if s.Policy.discards(path) && slices.Contains(s.Policy.Work, path) {
				path = filepath.Dir(path) // Landlock does not see a folder that an overlay covers
			}
			rules.allow(path, accessWrite)
		}
		if err := rules.enforce(); err != nil {
			return err
		}
	}
	return filterSystemCalls(true, HasUnixSockets())
}

// mountSystem gives the jail a /proc and a /dev of its own.
func mountSystem(p policy) error {
	var m mounter
	m.mount("", "/", unix.MS_REC|unix.MS_PRIVATE, "")
	m.mount("proc", "/proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	kept := existing(devices()...)
	for _, path := range outermost(slices.Concat(p.Work, p.Writable, p.Lasting)) {
		if inside([]string{"/dev"}, path) { // a workspace in /dev/shm, or a device in jail_writable
			kept = append(kept, path)
		}
	}
	trees := m.clone(kept...)
	m.mount("tmpfs", "/dev", unix.MS_NOSUID, "mode=755")
	m.check("create", "/dev", errors.Join(
		os.Mkdir(staging, 0o700), os.Mkdir("/dev/shm", 0o700), os.Mkdir("/dev/pts", 0o755),
		os.Symlink("pts/ptmx", "/dev/ptmx"), os.Symlink("/proc/self/fd", "/dev/fd"),
		os.Symlink("fd/0", "/dev/stdin"), os.Symlink("fd/1", "/dev/stdout"), os.Symlink("fd/2", "/dev/stderr"),
	))
	m.mount("tmpfs", "/dev/shm", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777")
	m.mount("devpts", "/dev/pts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666")
	for _, t := range trees {
		m.makeMountPoint(t)
		m.attach(t)
	}
	return m.finish()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, lo)
}
