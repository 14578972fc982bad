package proc_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"cell/internal/sys/proc"
	"cell/internal/sys/proc/proctest"
)

// The commands are this program again, so the tests need no shell.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "play" {
		if err := play(os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func play(role string) error {
	sleeper := exec.Command(os.Args[0], "play", "sleeper")
	switch role {
	case "exit 7":
		os.Exit(7)
	case "print":
		fmt.Printf("%q %q", os.Getenv("GIVEN"), os.Getenv("OURS"))
	case "sleeper":
		defer time.Sleep(time.Hour)
		return os.WriteFile("pid", fmt.Append(nil, os.Getpid()), 0o600)
	case "parent":
		return sleeper.Run()
	case "orphan":
		return sleeper.Start()
	case "daemon":
		sleeper.SysProcAttr = &windows.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
		return sleeper.Start()
	case "host":
		p, err := proc.NewHost().Start(proc.Spec{Argv: []string{os.Args[0], "play", "parent"}})
		if err == nil {
			_, err = p.Wait()
		}
		return err
	}
	return nil
}

func newHost(t *testing.T) *proc.Host {
	host := proc.NewHost()
	t.Cleanup(func() { _ = host.Close() })
	return host
}

func playing(t *testing.T, role, dir string) proc.Spec {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return proc.Spec{Argv: []string{self, "play", role}, Dir: dir, Env: []string{"GIVEN=yes"}}
}

func start(t *testing.T, host *proc.Host, spec proc.Spec) proc.Process {
	t.Helper()
	p, err := host.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// awaitSleeper waits for the sleeper in dir to begin, and returns a way to ask whether it is gone.
func awaitSleeper(t *testing.T, dir string) (gone func() bool) {
	t.Helper()
	var pid int
	proctest.Eventually(t, "the sleeper", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, "pid"))
		pid, _ = strconv.Atoi(string(text))
		return pid != 0
	})
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = windows.CloseHandle(process) })
	return func() bool {
		event, err := windows.WaitForSingleObject(process, 0)
		return err == nil && event == windows.WAIT_OBJECT_0
	}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	for role, want := range map[string]int{"nothing": 0, "exit 7": 7, "sleeper": 137} {
		p := start(t, host, playing(t, role, t.TempDir()))
		if role == "sleeper" {
			p.Kill()
		}
		if code, err := p.Wait(); code != want || err != nil {
			t.Errorf("%s: code %d, %v; want %d", role, code, err, want)
		}
	}
}

func TestNothingIsInherited(t *testing.T) {
	t.Setenv("OURS", "yes")
	spec := playing(t, "print", t.TempDir())
	out, err := os.Create(filepath.Join(spec.Dir, "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	spec.Stdout = out
	_, _ = start(t, newHost(t), spec).Wait()
	if got, err := os.ReadFile(out.Name()); string(got) != `"yes" ""` {
		t.Errorf("it printed %s (%v)", got, err)
	}
}

func TestTheWholeTreeEnds(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"sleeper", "parent", "orphan", "daemon"} {
		for _, by := range []string{"Kill", "Close"} {
			t.Run(role+"/"+by, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				host := newHost(t)
				p := start(t, host, playing(t, role, dir))
				gone := awaitSleeper(t, dir)
				if role == "orphan" || role == "daemon" {
					_, _ = p.Wait()
				}
				if gone() {
					t.Fatal("it ended by itself")
				}
				if by == "Kill" {
					p.Kill()
				} else {
					_ = host.Close()
				}
				if !gone() {
					t.Error("a process is left")
				}
			})
		}
	}
}

func TestTheWholeTreeEndsInACrash(t *testing.T) {
	t.Parallel()
	spec := playing(t, "host", t.TempDir())
	cell := exec.Command(spec.Argv[0], spec.Argv[1:]...)
	cell.Dir = spec.Dir
	if err := cell.Start(); err != nil {
		t.Fatal(err)
	}
	gone := awaitSleeper(t, spec.Dir)
	_ = cell.Process.Kill()
	_ = cell.Wait()
	proctest.Eventually(t, "the sleeper to end", gone)
}

func TestKillSparesOtherCommands(t *testing.T) {
	t.Parallel()
	one, other := t.TempDir(), t.TempDir()
	host := newHost(t)
	first := start(t, host, playing(t, "sleeper", one))
	start(t, host, playing(t, "sleeper", other))
	gone := awaitSleeper(t, other)
	first.Kill()
	if gone() {
		t.Error("another command was ended")
	}
}

func TestStartFails(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	if _, err := host.Start(proc.Spec{Argv: []string{`C:\no\such\program.exe`}}); err == nil {
		t.Error("a missing program started")
	}
	_ = host.Close()
	if _, err := host.Start(playing(t, "nothing", "")); err == nil {
		t.Error("a command started after Close")
	}
}
