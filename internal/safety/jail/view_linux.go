package jail

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// enterView moves this thread into a new mount namespace that shows the file
// system as the policy has it. If onDisk is not empty, the throw-away layer goes in that folder.
func enterView(p policy, v *commandView, onDisk string) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("create a mount namespace: %w", err)
	}
	var m mounter
	open := slices.Concat(p.Writable, []string{"/dev/shm"})
	if !p.Scratch {
		open = append(open, p.Work...)
	}
	trees, lasting := m.clone(outermost(open)...), m.clone(p.Lasting...)
	if !slices.Contains(open, "/") {
		m.readOnly(unix.AT_FDCWD, "/")
	}
	// Each pinned path becomes a mount point, which cannot be renamed. The writable trees
	// are then mounted over the pins, which still hold when covered. Uncovered, they would
	// make every rename or link across them fail.
	for _, path := range p.pinned() {
		m.pin(path)
	}
	m.attach(trees...)

	m.mount("tmpfs", staging, unix.MS_NOSUID|unix.MS_NODEV, "mode=700")
	for i, dir := range p.discarding() {
		if v.overlay(dir, fmt.Sprint(cmp.Or(onDisk, staging), "/", i)) != nil {
			m.protect(dir)
			v.readOnly = append(v.readOnly, dir)
		}
	}
	m.attach(lasting...)
	if onDisk != "" {
		m.mount("tmpfs", onDisk, unix.MS_RDONLY, "mode=0")
	}
	for _, path := range p.ReadOnly {
		m.protect(path)
	}
	v.configs.mount(p)
	m.hide(p)
	m.mount("tmpfs", staging, unix.MS_RDONLY, "mode=0")
	return m.finish()
}

// overlay sends the writes to dir into layer.
func (v *commandView) overlay(dir, layer string) error {
	if err := errors.Join(os.MkdirAll(layer+"/work", 0o700), makeUpper(dir, layer)); err != nil {
		return err
	}
	upper, err := os.OpenRoot(layer + "/upper")
	if err != nil {
		return err
	}
	v.layers = append(v.layers, throwAway{dir, upper})
	return mountOverlay(dir, layer, "userxattr")
}

// hide covers each secret with an empty file or folder, which a tool takes for
// an absence of settings. A file in the workspace is unreadable instead, or git
// would commit it as emptied.
func (m *mounter) hide(p policy) {
	const empty, locked = staging + "/empty", staging + "/locked"
	m.check("create", staging, errors.Join(os.WriteFile(empty, nil, 0o400), os.WriteFile(locked, nil, 0)))
	// A folder comes before the secrets inside it, which its exceptions could bring back.
	for _, path := range slices.Sorted(slices.Values(p.Hidden)) {
		if isDir(path) {
			m.hideFolder(path, p)
			continue
		}
		mask := empty
		if inside(p.Work, path) {
			mask = locked
		}
		for _, t := range m.clone(mask) {
			m.readOnly(t.fd, "")
			m.attach(tree{t.fd, path})
		}
	}
}

// hideFolder covers dir, but for the readable and the lasting folders in it.
func (m *mounter) hideFolder(dir string, p policy) {
	readable, lasting := m.clone(below(dir, p.Readable)...), m.clone(below(dir, p.Lasting)...)
	m.mount("tmpfs", dir, unix.MS_NOSUID|unix.MS_NODEV, "mode=700")
	for _, t := range slices.Concat(readable, lasting) {
		m.makeMountPoint(t)
	}
	m.attach(readable...)
	m.readOnly(unix.AT_FDCWD, dir)
	m.attach(lasting...)
}

// tree is a copy of the mounts at a path, not yet attached anywhere.
type tree struct {
	fd   int
	path string
}

// mounter keeps the first error of a series of steps, for finish to return. A
// path that the helper cannot reach is no error, since no command can either.
type mounter struct {
	err error
	fds []int
}

func (m *mounter) check(verb, path string, err error) bool {
	if m.err == nil && err != nil && exists(path) {
		m.err = fmt.Errorf("%s %s: %w", verb, path, err)
	}
	return err == nil
}

func (m *mounter) finish() error {
	for _, fd := range m.fds {
		_ = unix.Close(fd)
	}
	return m.err
}

func (m *mounter) mount(kind, path string, flags uintptr, options string) {
	m.check("mount", path, unix.Mount(kind, path, kind, flags, options))
}

func (m *mounter) clone(paths ...string) (trees []tree) {
	for _, path := range paths {
		trees = append(trees, m.cloneWith(0, path)...)
	}
	return trees
}

// cloneWith returns one tree, or none if it fails.
func (m *mounter) cloneWith(flags uint, path string) []tree {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, flags|unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if !m.check("bind", path, err) {
		return nil
	}
	m.fds = append(m.fds, fd)
	return []tree{{fd, path}}
}

func (m *mounter) attach(trees ...tree) {
	for _, t := range trees {
		m.check("mount", t.path, unix.MoveMount(t.fd, "", unix.AT_FDCWD, t.path, unix.MOVE_MOUNT_F_EMPTY_PATH))
	}
}

func (m *mounter) makeMountPoint(t tree) {
	var stat unix.Stat_t
	if m.check("inspect", t.path, unix.Fstat(t.fd, &stat)) && stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		m.check("create", t.path, os.MkdirAll(t.path, 0o755))
	} else if m.check("create", t.path, os.MkdirAll(filepath.Dir(t.path), 0o755)) {
		touch(t.path)
	}
}

func (m *mounter) readOnly(fd int, path string) {
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
	m.check("protect", path, unix.MountSetattr(fd, path, unix.AT_RECURSIVE|unix.AT_EMPTY_PATH, &attr))
}

// pin makes path a mount point: the link itself, if it is one.
func (m *mounter) pin(path string) { m.attach(m.cloneWith(unix.AT_SYMLINK_NOFOLLOW, path)...) }

// protect makes what path leads to read-only.
func (m *mounter) protect(path string) {
	real, err := filepath.EvalSymlinks(path)
	if !m.check("resolve", path, err) {
		return
	}
	for _, t := range m.clone(real) {
		m.readOnly(t.fd, "")
		m.attach(t)
	}
}
