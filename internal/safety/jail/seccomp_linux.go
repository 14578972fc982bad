package jail

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. An argument's is that of its low half.
const (
	dataCall = 0
	dataArch = 4
	dataArg0 = 16
	dataArg1 = 24
	dataArg2 = 32
)

type program = []unix.SockFilter

// filterSystemCalls blocks, for this thread, the system calls that could lead out of
// the jail without a path. With internet, IP sockets are allowed, since a network
// namespace or the user's choice governs those. With local, Unix sockets are allowed,
// which is safe only where Landlock can tell the jail's from the host's.
func filterSystemCalls(internet, local bool) error {
	arch, ok := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !ok {
		return fmt.Errorf("there is no seccomp filter for %s", runtime.GOARCH)
	}
	return install(systemCallFilter(arch, internet, local))
}

// filterTruncation blocks, for this thread, the ways to empty a file without opening it for
// writing, which Landlock does not see before Linux 6.2. It comes on top of [filterSystemCalls],
// which refuses the calls of other ABIs.
func filterTruncation() error {
	const openOnAMD64 = 2 // arm64 has only openat
	allow := verdict(unix.SECCOMP_RET_ALLOW)
	deny := verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))
	open := func(flags uint32) program {
		return slices.Concat(load(flags), mask(unix.O_TRUNC|unix.O_ACCMODE),
			when(unix.O_TRUNC|unix.O_RDONLY, deny),
			when(unix.O_TRUNC|unix.O_ACCMODE, deny), // the mode that neither reads nor writes
			allow)
	}
	filter := slices.Concat(load(dataCall),
		when(unix.SYS_TRUNCATE, deny),
		when(unix.SYS_OPENAT, open(dataArg2)),
		// Its flags are in memory, which a filter cannot read. Programs fall back on openat.
		when(unix.SYS_OPENAT2, verdict(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS))),
	)
	if runtime.GOARCH == "amd64" {
		filter = slices.Concat(filter, when(openOnAMD64, open(dataArg1)))
	}
	return install(slices.Concat(filter, allow))
}

func install(filter program) error {
	prog := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER,
		uintptr(unsafe.Pointer(&prog)))
	if errno != 0 {
		return fmt.Errorf("install the seccomp filter: %w", errno)
	}
	return nil
}

func systemCallFilter(arch uint32, internet, local bool) program {
	const x32Bit, typeMask = 0x40000000, 0xf
	allow := verdict(unix.SECCOMP_RET_ALLOW)
	deny := verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))
	absent := verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))

	socket, pair := load(dataArg0), allow
	if internet {
		socket = slices.Concat(socket, when(unix.AF_INET, allow), when(unix.AF_INET6, allow), when(unix.AF_NETLINK, allow))
	}
	if local {
		socket = slices.Concat(socket, when(unix.AF_UNIX, allow))
	} else { // one of a pair of datagram sockets can still send to any address
		pair = slices.Concat(load(dataArg1), mask(typeMask),
			when(unix.SOCK_STREAM, allow), when(unix.SOCK_SEQPACKET, allow), deny)
	}
	return slices.Concat(
		// Other ABIs number the calls differently.
		load(dataArch), program{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: arch, Jt: 1}}, absent,
		load(dataCall), program{{Code: unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K, K: x32Bit, Jf: 1}}, absent,
		when(unix.SYS_SOCKET, slices.Concat(socket, deny)),
		when(unix.SYS_SOCKETPAIR, slices.Concat(load(dataArg0), when(unix.AF_UNIX, pair), deny)),
		when(unix.SYS_IO_URING_SETUP, absent), // it makes sockets unseen by this filter
		// The user's keyrings hold credentials.
		when(unix.SYS_KEYCTL, absent), when(unix.SYS_ADD_KEY, absent), when(unix.SYS_REQUEST_KEY, absent),
		allow,
	)
}

func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func mask(bits uint32) program {
	return program{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}}
}

func verdict(action uint32) program { return program{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

// when runs body, which ends in a verdict, if the loaded word is value.
func when(value uint32, body program) program {
	return append(program{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(body))}}, body...)
}
