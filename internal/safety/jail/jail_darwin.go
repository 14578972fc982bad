package jail

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/sys/proc"
)

// Main handles nothing, as only Linux has a helper.
func Main([]string) (code int, handled bool) { return 0, false }

func levels() []Level { return []Level{Full} }

func describe(Level) string { return "sandbox-exec, with the host's loopback" }

type runner struct {
	*proc.Host
	network bool
	plan    func() policy
}

func newRunner(_ Level, network bool, plan func() policy) proc.Runner {
	return runner{proc.NewHost(), network, plan}
}

func (r runner) Start(spec proc.Spec) (proc.Process, error) {
	var terminals []string
	if spec.Terminal {
		terminals = []string{spec.Stdout.Name(), "/dev/tty"}
	}
	p := r.plan()
	args := sandboxArgs(p, networkRules(r.network, spec.Ports), terminals)
	spec.Argv = slices.Concat([]string{"/usr/bin/sandbox-exec"}, args, spec.Argv)
	started, err := r.Host.Start(spec)
	if err != nil {
		return nil, err
	}
	return process{started, p.discarding()}, nil
}

// process has no throw-away layer: the writes that one would take fail.
type process struct {
	proc.Process
	readOnly []string
}

func (p process) Discarded() proc.Discarded { return proc.Discarded{ReadOnly: p.readOnly} }

// Loopback is the host's, since macOS cannot give a command one of its own.
func (r runner) Loopback() (proc.Loopback, error) {
	if r.network {
		return nil, nil
	}
	return hostLoopback{}, nil
}

type hostLoopback struct{}

func (hostLoopback) Listen(port uint16) (net.Listener, error) {
	return net.Listen("tcp4", fmt.Sprint("127.0.0.1:", port))
}

// In a profile the last rule that matches wins.
const baseProfile = `(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|ptmx|dtracehelper|fd/[0-9]+)$"))
(allow file-write-data file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow network-bind network-inbound (local ip "localhost:*"))
`

const networkProfile = `(allow system-socket)
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// networkRules allows the whole network, or the given ports of the loopback, or with none given all of them.
func networkRules(network bool, ports []uint16) string {
	if network {
		return networkProfile
	}
	if len(ports) == 0 {
		return `(allow network-outbound (remote ip "localhost:*"))` + "\n"
	}
	var rules strings.Builder
	for _, port := range ports {
		fmt.Fprintf(&rules, `(allow network-outbound (remote tcp "localhost:%d"))`+"\n", port)
	}
	return rules.String()
}

// sandboxArgs passes paths as parameters, so that none is read as profile text.
func sandboxArgs(p policy, network string, terminals []string) (args []string) {
	var profile strings.Builder
	profile.WriteString(baseProfile)
	profile.WriteString(network)
	rule := func(action, match string, paths []string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(args))
			args = append(args, "-D", name+"="+path)
			fmt.Fprintf(&profile, "(%s (%s (param %q)))\n", action, match, name)
		}
	}
	rule("allow file-write-data file-ioctl", "literal", terminals)
	rule("allow file-write*", "subpath", p.Writable)
	if p.Scratch {
		rule("deny file-write*", "subpath", p.Work)
	} else {
		rule("allow file-write*", "subpath", p.Work)
	}
	rule("deny file-write*", "subpath", slices.Concat(p.guarded(), p.Banned))
	rule("deny file-write-unlink", "literal", p.pinned())
	rule("deny file-read*", "subpath", p.Hidden)
	rule("allow file-read*", "subpath", p.Readable)
	for _, dir := range p.Lasting {
		var above []string // which a program inspects to resolve its working folder
		for path := dir; path != "/"; path = filepath.Dir(path) {
			above = append(above, filepath.Dir(path))
		}
		rule("allow file-read-metadata", "literal", above)
		rule("allow file-read* file-write*", "subpath", []string{dir})
		rule("deny file-write*", "subpath", below(dir, slices.Concat(p.guarded(), p.Banned)))
		rule("deny file-write-unlink", "literal", append(below(dir, p.pinned()), dir))
		rule("deny file-read*", "subpath", below(dir, p.Hidden))
	}
	return append(args, "-p", profile.String(), "--")
}
