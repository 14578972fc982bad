package jail

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"cell/internal/sys/workspace"
)

// The versions of Landlock that brought what the jail uses.
const (
	abiRefer       = 2 // before it, no file could be moved to another folder
	abiTruncate    = 3
	abiScopes      = 6
	abiUnixSockets = 9
)

const (
	accessRead      = unix.LANDLOCK_ACCESS_FS_READ_FILE
	accessWriteFile = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	accessWrite     = accessWriteFile | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// landlockABI returns 0 if the kernel has no Landlock.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// HasUnixSockets reports whether jailed commands may make Unix sockets. An older Landlock
// cannot stop a connection to a socket file, and no mount can hide one that the host
// makes later in the workspace or in /tmp. So there, commands get none.
func HasUnixSockets() bool { return landlockABI() >= abiUnixSockets }

// underLandlock is the jail without namespaces. Each command gets a domain of
// its own, since the secrets may have changed since the last.
func underLandlock(s setup) (launcher, error) {
	if landlockABI() < abiRefer {
		return nil, errors.New("the kernel has no Landlock, or one older than that of Linux 5.19")
	}
	local := HasUnixSockets()
	return func(cmd *exec.Cmd, p policy, v *commandView) (func(), error) {
		v.readOnly = p.discarding()
		cmd.SysProcAttr.Pdeathsig = 0 // the thread that forks ends at once
		return func() {}, onThread(func() error {
			err := errors.Join(dropPrivileges(false), restrictPaths(p), filterSystemCalls(s.Network, local))
			if err == nil && landlockABI() < abiTruncate {
				err = filterTruncation()
			}
			if err != nil {
				return fmt.Errorf("set up the jail: %w", err)
			}
			return cmd.Start()
		})
	}, nil
}

func restrictPaths(p policy) error {
	rules, err := newRuleset(accessRead | accessWrite)
	if err != nil {
		return err
	}
	// Secrets in the workspace are left visible. Landlock can hide one only by granting
	// its folder entry by entry, which would forbid new files in that folder.
	hidden := slices.DeleteFunc(slices.Clone(p.Hidden), func(path string) bool { return inside(p.Work, path) })
	rules.allowAround("/", accessRead, append(hidden, "/dev")) // for root, /dev would give the raw disks
	for _, path := range p.Readable {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			rules.allow(real, accessRead)
		}
	}
	open := slices.Concat(p.Writable, devices(), []string{"/dev/shm"})
	for _, path := range p.Work {
		rules.allowAround(path, accessRead, hidden)
	}
	if p.Scratch {
		hidden = append(hidden, p.Work...)
	} else {
		open = append(open, p.Work...)
	}
	for _, path := range open {
		rules.allowAround(path, accessRead|accessWrite, hidden)
	}
	for _, path := range p.Lasting {
		rules.allow(path, accessRead|accessWrite)
	}
	return rules.enforce()
}

// ruleset is a Landlock domain in the making. The usual library confines every
// thread of a process, where the jail needs just one.
type ruleset struct {
	fd      uintptr
	handled uint64
}

// newRuleset forbids the handled kinds of access, and, where the kernel can,
// signals and Unix sockets that lead out of the domain.
func newRuleset(handled uint64) (ruleset, error) {
	abi, attr := landlockABI(), unix.LandlockRulesetAttr{Handled_access_fs: handled}
	if abi < abiTruncate {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if abi >= abiUnixSockets {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return ruleset{}, fmt.Errorf("create Landlock rules: %w", errno)
	}
	return ruleset{fd, attr.Handled_access_fs}, nil
}

// allow grants access at and below path, unless it is a link. A grant that
// fails leaves the jail tighter, so it is no error.
func (r ruleset) allow(path string, access uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= accessRead | accessWriteFile
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}

// allowAround is allow with holes. Landlock has no rule that denies, so a
// folder with a hole below it is granted entry by entry.
func (r ruleset) allowAround(path string, access uint64, holes []string) {
	if inside(holes, path) {
		return
	}
	holes = slices.DeleteFunc(slices.Clone(holes), func(hole string) bool { return !workspace.Within(path, hole) })
	if len(holes) == 0 {
		r.allow(path, access)
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		r.allowAround(filepath.Join(path, entry.Name()), access, holes)
	}
}

// enforce confines this thread, and closes the ruleset.
func (r ruleset) enforce() error {
	defer unix.Close(int(r.fd))
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, r.fd, 0, 0); errno != 0 {
		return fmt.Errorf("enforce Landlock rules: %w", errno)
	}
	return nil
}
