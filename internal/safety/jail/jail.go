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
	"fmt"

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
	// Own, if set, is an existing folder that commands may read and write, and where their
	// writes last even with Scratch. It may lie in the data root, the rest of which stays hidden.
	Own     string
	Environ []string // says where the temporary folder and the caches are

	overlaid bool // the workspace's root is covered by the mount that [Overlay] makes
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

// Overlay returns a runner whose commands see a private view of the workspace's root, at its
// real path. Their writes there go to the folder layer, and last from command to command and
// into a later Overlay of the same layer. Writes to the workspace's other folders are thrown away.
//
// tree is a path by which this process reads and writes the same view, until the runner is
// closed. Renaming a folder that came from the real workspace fails there with EXDEV, as it
// does between two disks.
//
// It needs Linux at level [Full], and fails wherever the view would not be faithful.
func Overlay(o Options, layer string) (runner proc.Runner, tree string, err error) {
	if o.Level != Full {
		return nil, "", errors.New("cannot lay an overlay on the workspace: that needs the whole jail")
	}
	o.Scratch, o.overlaid = true, true
	runner, tree, err = openOverlay(o, layer)
	if err != nil {
		return nil, "", fmt.Errorf("cannot lay an overlay on the workspace: %w", err)
	}
	return runner, tree, nil
}

type refuser struct{}

func (refuser) Start(proc.Spec) (proc.Process, error) { return nil, errNoJail }
func (refuser) Close() error                          { return nil }
