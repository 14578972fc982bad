package jail

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"cell/internal/sys/proc"
	"cell/internal/sys/workspace"
)

// overlayRunner is cell's side of a helper that holds a [lastingOverlay].
type overlayRunner struct {
	*runner
	root, tree string
	// held are the helper's staging folder, through which tree leads, and its mount namespace.
	// Without the second, tree would turn into an empty folder if the helper died.
	held []*os.File
}

func openOverlay(o Options, layer string) (proc.Runner, string, error) {
	root := o.Workspace.Root
	layer, err := workspace.Real(layer)
	if err != nil {
		return nil, "", err
	}
	if err := checkOverlay(root, layer); err != nil {
		return nil, "", err
	}
	plan := o.planner()
	h, err := startHelper(setup{
		Level: Full, Network: o.Network, Policy: plan(),
		Overlay: &lastingOverlay{Root: []byte(root), Layer: []byte(layer)},
	})
	if err != nil {
		return nil, "", err
	}
	held, err := fetch(h.control, request{Tree: true})
	if err != nil {
		h.stop()
		return nil, "", err
	}
	r := &overlayRunner{
		runner: &runner{level: Full, network: o.Network, plan: plan, overlaid: true, helper: h},
		root:   root, tree: fmt.Sprintf("/proc/%d/fd/%d/%s", os.Getpid(), held[0].Fd(), treeName), held: held,
	}
	return r, r.tree, nil
}

// checkOverlay says why an overlay on root would not behave as root does.
func checkOverlay(root, layer string) error {
	if workspace.Within(root, layer) || workspace.Within(layer, root) {
		return fmt.Errorf("its layer %s overlaps %s", layer, root)
	}
	var stat unix.Stat_t
	if err := unix.Stat(root, &stat); err != nil {
		return &os.PathError{Op: "stat", Path: root, Err: err}
	}
	// The jail knows one user and one group, and cannot copy a file of any other into the layer.
	if int(stat.Uid) != os.Geteuid() || int(stat.Gid) != os.Getegid() {
		return fmt.Errorf("%s belongs to another user or group", root)
	}
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return err
	}
	if point := mountBelow(root, string(mounts)); point != "" {
		return fmt.Errorf("it would hide what is mounted at %s", point)
	}
	return nil
}

// mountBelow returns a mount point inside root, or "". mounts is the text of /proc/self/mountinfo.
func mountBelow(root, mounts string) string {
	const pointField = 4
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for line := range strings.Lines(mounts) {
		fields := strings.Split(line, " ")
		if len(fields) <= pointField {
			continue
		}
		point := unescape.Replace(fields[pointField])
		if point != root && workspace.Within(root, point) {
			return point
		}
	}
	return ""
}

func (r *overlayRunner) Start(spec proc.Spec) (proc.Process, error) {
	spec.Dir, spec.Env = r.realPath(spec.Dir), slices.Clone(spec.Env)
	for i, variable := range spec.Env {
		if dir, ok := strings.CutPrefix(variable, "PWD="); ok {
			spec.Env[i] = "PWD=" + r.realPath(dir)
		}
	}
	return r.runner.Start(spec)
}

// realPath returns the name that commands have for a path, which may lead through tree.
func (r *overlayRunner) realPath(path string) string {
	if !workspace.Within(r.tree, path) {
		return path
	}
	return r.root + path[len(r.tree):]
}

// Close returns when the helper and its mount are gone.
func (r *overlayRunner) Close() error {
	for _, file := range r.held {
		_ = file.Close()
	}
	err := r.runner.Close()
	<-r.helper.done
	return err
}
