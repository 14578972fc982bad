// Bench measures cell beside other coding agents, on the same scripted work and
// against a model server that answers at once. It prints Markdown.
//
//	go run ./dev/bench
//
// It needs git, and for the peers Node 22 and npm. Whatever it measures runs with
// a throw-away home and a dummy key, in a network namespace with only loopback.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// scratchVar names the scratch folder to the copy that runs in the namespace.
const scratchVar = "CELL_BENCH_SCRATCH"

type options struct {
	peers, only                        string
	runs, longRuns, rounds, soakRounds int
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	var o options
	cache, _ := os.UserCacheDir() // without one, the default is relative
	flag.StringVar(&o.peers, "peers", filepath.Join(cache, "cell-peers"), "the `folder` where npm installs the peers")
	flag.StringVar(&o.only, "only", "",
		"comma-separated `names`: claude, codex, pi, floor, cell or cell-STYLE (default all)")
	flag.IntVar(&o.runs, "runs", 11, "one-shot runs of each program")
	flag.IntVar(&o.longRuns, "long-runs", 3, "long runs of each program")
	flag.IntVar(&o.rounds, "rounds", 200, "rounds of read in a long run")
	flag.IntVar(&o.soakRounds, "soak-rounds", 2000, "rounds in the memory run of cell alone; 0 leaves it out")
	flag.Parse()
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	if flag.NArg() > 0 || min(o.runs, o.longRuns, o.rounds) < 1 || o.soakRounds < 0 {
		return errors.New("want only flags, and at least one run and one round; see -h")
	}
	programs, err := choose(o.only)
	if err != nil {
		return err
	}
	o.peers, err = filepath.Abs(o.peers)
	if err != nil {
		return err
	}
	scratch := os.Getenv(scratchVar)
	if scratch == "" {
		return prepare(o.peers, programs)
	}
	if err := raiseLoopback(); err != nil {
		return err
	}
	r, err := measure(o, programs, scratch)
	if err != nil {
		return err
	}
	r.print(os.Stdout, machine())
	return nil
}

// prepare does what may need the network, then runs this program again without it.
func prepare(peers string, programs []program) error {
	for _, p := range programs {
		if err := install(p, peers); err != nil {
			return fmt.Errorf("installing %s: %w", p.npm, err)
		}
	}
	scratch, err := os.MkdirTemp("", "cell-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	build := command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", scratch+"/bin/",
		"cell/cmd/cell", "cell/dev/bench/floor")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if err := build.Run(); err != nil {
		return fmt.Errorf("building cell (run this in its repository): %w", err)
	}
	self := offline(command("/proc/self/exe", os.Args[1:]...))
	self.Env, self.Stdout = append(os.Environ(), scratchVar+"="+scratch), os.Stdout
	if err := self.Run(); err != nil {
		return fmt.Errorf("measuring in a new network namespace: %w", err)
	}
	return nil
}

func install(p program, peers string) error {
	if p.npm == "" {
		return nil
	}
	if _, err := os.Stat(p.installed(peers)); err == nil {
		return nil
	}
	prefix := p.prefix(peers)
	err := command("npm", "install", "--prefix", prefix, "--ignore-scripts", "--no-audit",
		"--no-fund", p.npm+"@"+p.version).Run()
	if err != nil || p.postInstall == "" {
		return err
	}
	post := offline(command("node", p.postInstall))
	post.Dir = filepath.Join(prefix, "node_modules", p.npm)
	post.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + prefix}
	return post.Run()
}

// command returns a command whose output goes to stderr, so that it stays out of the
// report.
func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	return cmd
}

// offline gives cmd a network namespace of its own.
func offline(cmd *exec.Cmd) *exec.Cmd {
	attr := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Geteuid() != 0 {
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	cmd.SysProcAttr = attr
	return cmd
}

// raiseLoopback brings loopback up, and fails if there is any other interface.
func raiseLoopback() error {
	all, err := net.Interfaces()
	if err != nil {
		return err
	}
	if len(all) != 1 || all[0].Flags&net.FlagLoopback == 0 {
		return errors.New("refusing to run: this network namespace has more than loopback")
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq(all[0].Name)
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// procField returns the value of a "name: value" line in a file of /proc, or "".
func procField(path, name string) string {
	data, _ := os.ReadFile(path) // a process may have ended
	for line := range strings.Lines(string(data)) {
		key, value, _ := strings.Cut(line, ":")
		if strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
