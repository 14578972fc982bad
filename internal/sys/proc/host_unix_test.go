//go:build linux || darwin

package proc_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"cell/internal/sys/proc"
	"cell/internal/sys/proc/proctest"
)

func newHost(t *testing.T) *proc.Host {
	t.Parallel()
	host := proc.NewHost()
	t.Cleanup(func() { _ = host.Close() })
	return host
}

func start(t *testing.T, host *proc.Host, dir, line string) proc.Process {
	t.Helper()
	p, err := host.Start(proc.Spec{
		Argv: []string{"/bin/sh", "-c", line},
		Dir:  dir,
		Env:  []string{"PATH=" + os.Getenv("PATH")},
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func awaitFile(t *testing.T, dir, name string) {
	t.Helper()
	proctest.Eventually(t, name, func() bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

func TestExitCodes(t *testing.T) {
	host := newHost(t)
	for line, want := range map[string]int{
		"true": 0, "exit 7": 7, "kill -9 $$": 137,
		"kill 0":          143, // its own process group, not ours
		`test -z "$HOME"`: 0,   // nothing is inherited
	} {
		if code, err := start(t, host, "", line).Wait(); code != want || err != nil {
			t.Errorf("%s: code %d, %v; want %d", line, code, err, want)
		}
	}
}

func TestTheWholeTreeEnds(t *testing.T) {
	t.Parallel()
	const sleeper = `sh -c ': >ready; exec sleep 999'`
	trees := map[string]string{
		"pipeline":           sleeper + " | cat",
		"deaf to SIGTERM":    "trap '' TERM; " + sleeper,
		"suspended":          ": >ready; kill -STOP $$",
		"orphan":             sleeper + " &",
		"orphan with no env": "env -i " + sleeper + " &",
		"respawning":         "trap '' TERM; while :; do " + sleeper + "; done",
	}
	if _, err := exec.LookPath("setsid"); err == nil {
		trees["daemon"] = "(setsid " + sleeper + " &)"
		trees["own session and no env"] = "env -i setsid " + sleeper + " & wait"
	}
	for name, line := range trees {
		for _, by := range []string{"Kill", "Close"} {
			t.Run(name+"/"+by, func(t *testing.T) {
				host, dir, witness := newHost(t), t.TempDir(), proctest.NewWitness(t)
				p := start(t, host, dir, witness.Watch(line))
				awaitFile(t, dir, "ready")
				if !witness.Alive() {
					t.Fatal("it ended by itself")
				}
				if by == "Kill" {
					p.Kill()
				} else {
					_ = host.Close()
				}
				if witness.Alive() {
					t.Error("a process is left")
				}
			})
		}
	}
}

func TestKillSparesOtherCommands(t *testing.T) {
	host, witness := newHost(t), proctest.NewWitness(t)
	first := start(t, host, "", "sleep 999")
	for range 10 { // up to a mark that begins like the first's
		_, _ = start(t, host, "", "true").Wait()
	}
	start(t, host, "", witness.Watch("sleep 999"))
	first.Kill()
	if !witness.Alive() {
		t.Error("another command was ended")
	}
}

func TestStartFails(t *testing.T) {
	host := newHost(t)
	if _, err := host.Start(proc.Spec{Argv: []string{"/no/such/program"}}); err == nil {
		t.Error("a missing program started")
	}
	_ = host.Close()
	if _, err := host.Start(proc.Spec{Argv: []string{"/bin/sh"}}); err == nil {
		t.Error("a command started after Close")
	}
}
