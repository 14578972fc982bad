// Package jail has the kernel confine commands.
//
// A [policy] says in paths what one command may touch, and each system has its
// own way to enforce it. On Linux the binary runs itself again as a helper, one
// for each runner, which starts the commands and ends them all when cell goes
// away, unless some are kept. On macOS each command is wrapped in sandbox-exec.
// Windows has no jail.
package jail

import (
	"errors"

	"cell/internal/sys/proc"
	"cell/internal/sys/workspace"
)

// Level is how much of the jail a system can enforce.
type Level int

const (
	// None confines nothing.
	None Level = iota
	// Partial is Landlock and seccomp: no loopback, and no protection inside the workspace.
	Partial
	// Full is namespaces on Linux, and sandbox-exec on macOS.
	Full
)

// Options are what a jail is made from.
type Options struct {
	Level     Level // as [Probe] found it
	Workspace *workspace.Workspace
	Writable  []string // jail_writable; each may start with ~
	Network   bool
	// Scratch throws away each command's writes to the workspace, or fails them
	// where the system has no overlay.
	Scratch bool
	Environ []string // says where the temporary folder and the caches are
}

var errNoJail = errors.New("there is no jail on this system")

// New returns a runner for one agent. It starts nothing until the first
// command. At level [None] it refuses every command.
func New(o Options) proc.Runner {
	if o.Level == None {
		return refuser{}
	}
	return newRunner(o.Level, o.Network, o.planner())
}

type refuser struct{}

func (refuser) Start(proc.Spec) (proc.Process, error) { return nil, errNoJail }
func (refuser) Close() error                          { return nil }
