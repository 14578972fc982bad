package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

const nobody = 65534

// jailSetting is one way in which cell may find itself on Linux.
type jailSetting struct {
	name         string
	unprivileged bool // as nobody, when the tests run as root
	capped       bool // by CELL_JAIL=landlock
	noNamespaces bool // the kernel refuses new ones
	auto         bool // the mode is auto
}

func (s jailSetting) full() bool { return !s.capped && !s.noNamespaces }

func fullJails() []jailSetting {
	return []jailSetting{{name: "own user"}, {name: "unprivileged", unprivileged: true}}
}

func allJails() []jailSetting {
	return append(fullJails(),
		jailSetting{name: "no namespaces", noNamespaces: true},
		jailSetting{name: "unprivileged landlock", unprivileged: true, capped: true})
}

// alsoInAuto returns the settings, and each again in auto.
func alsoInAuto(settings []jailSetting) []jailSetting {
	both := slices.Clone(settings)
	for _, s := range settings {
		s.name, s.auto = s.name+" in auto", true
		both = append(both, s)
	}
	return both
}

// jailWorld runs cell in auto, or else in edit-only with autoallow.
type jailWorld struct {
	*celltest.World
	jailSetting
	t *testing.T
}

func eachJail(t *testing.T, settings []jailSetting, test func(*testing.T, jailWorld)) {
	t.Parallel()
	for _, s := range settings {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			if s.unprivileged && os.Geteuid() != 0 {
				if s.unprivileged = false; s.full() {
					t.Skip("the tests' own user is unprivileged")
				}
			}
			w := jailWorld{celltest.New(t, nil, celltest.OutsideTemp()), s, t}
			w.needKernel()
			w.Set("sandbox_mode", "edit-only")
			w.Set("autoallow", !s.auto)
			if s.auto {
				w.Set("sandbox_mode", "auto")
			}
			if s.capped {
				w.Setenv("CELL_JAIL", "landlock")
			}
			test(t, w)
		})
	}
}

// needKernel asks the kernel, not cell, so that a broken jail is never skipped.
func (w jailWorld) needKernel() {
	const createRuleset, askVersion = 444, 1
	if abi, _, errno := syscall.Syscall(createRuleset, 0, 0, askVersion); !w.full() && (errno != 0 || abi < 2) {
		celltest.Unavailable(w.t, "the kernel has no Landlock of version 2")
	}
	if !w.capped {
		if out, err := w.Program(celltest.Need(w.t, "unshare"), "-Urnpf", "--mount-proc", "true").CombinedOutput(); err != nil {
			celltest.Unavailable(w.t, "no user namespaces: "+string(out))
		}
	}
}

func (w jailWorld) start(args ...string) *celltest.Process {
	w.t.Helper()
	if w.auto && !w.full() { // where auto asks about every command
		args = append(args, "--yes")
	}
	return w.Launch(w.command(append([]string{"-p", "go"}, args...)...))
}

func (w jailWorld) command(args ...string) *exec.Cmd {
	w.t.Helper()
	cmd := w.Command(args...)
	if w.noNamespaces { // the limit is that of the test's own new namespace
		const limit = `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`
		cmd = w.Program("unshare", append([]string{"-Ur", "sh", "-c", limit, "sh"}, cmd.Args...)...)
	}
	if w.unprivileged {
		// By descriptor, as nobody may be unable to reach the binary's folder.
		binary, err := os.Open(cmd.Path)
		if err != nil {
			w.t.Fatal(err)
		}
		w.t.Cleanup(func() { _ = binary.Close() })
		cmd.Path, cmd.ExtraFiles = "/proc/self/fd/3", []*os.File{binary}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		err = filepath.WalkDir(w.Root, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) })
		if err != nil {
			w.t.Fatal(err)
		}
	}
	return cmd
}

// run has the model make the calls one after another, and returns their results.
func (w jailWorld) run(calls []llmtest.Reply, args ...string) (results []string) {
	w.t.Helper()
	w.Script(append(calls, llmtest.Say("Done."))...)
	w.start(args...).Wait().WantCode(0)
	for _, r := range w.Requests()[len(w.Requests())-len(calls):] {
		results = append(results, r.LastResult())
	}
	return results
}

// script puts the lines in a file, where the command gate does not look.
func (w jailWorld) script(name string, lines ...string) llmtest.Reply {
	return execCall("sh "+w.Write(name, strings.Join(lines, "\n")), false)
}
