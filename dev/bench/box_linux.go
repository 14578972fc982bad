package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const runLimit = 5 * time.Minute

// A box is a program with its throw-away home.
type box struct {
	program
	exe, dir, work, url string
	mock                *mock
}

// A sample is the figures of one run.
type sample struct {
	wall, lastRound time.Duration
	memory          int64
}

func (b box) home() string { return filepath.Join(b.dir, "home") }

// setUp writes the program's settings, and runs it once to warm its caches.
func (b box) setUp() error {
	config := filepath.Join(b.home(), b.configFile)
	for _, dir := range []string{filepath.Join(b.dir, "tmp"), b.home(), filepath.Dir(config)} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if b.config != "" {
		if err := os.WriteFile(config, []byte(b.expand(b.config)[0]), 0o600); err != nil {
			return err
		}
	}
	b.args = slices.Concat(b.firstArgs, b.args)
	_, err := b.run(0)
	return err
}

func (b box) expand(texts ...string) []string {
	expanded := make([]string, len(texts))
	for i, text := range texts {
		expanded[i] = strings.ReplaceAll(text, "@URL@", b.url)
	}
	return expanded
}

func (b box) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.exe, b.expand(args...)...)
	cmd.Dir = b.work
	cmd.Env = append(b.expand(b.env...),
		"PATH="+os.Getenv("PATH"), "HOME="+b.home(), "TMPDIR="+filepath.Join(b.dir, "tmp"), "PWD="+b.work,
		"SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=xterm-256color", "DO_NOT_TRACK=1",
		"HTTPS_PROXY="+b.url, "NO_PROXY=127.0.0.1,localhost") // stray traffic is refused at once
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return cmd
}

// run times one turn with so many rounds of read. A run that fails, or does not
// bring every file back, is an error.
func (b box) run(rounds int) (sample, error) {
	output, err := os.Create(filepath.Join(b.dir, "output"))
	if err != nil {
		return sample{}, err
	}
	defer output.Close()
	prompt := "say hi"
	if rounds > 0 {
		prompt = "read the files"
	}
	ctx, cancel := context.WithTimeout(context.Background(), runLimit)
	defer cancel()
	cmd := b.command(ctx, slices.Concat(b.args, []string{prompt})...)
	cmd.Stdout, cmd.Stderr = output, output

	b.mock.play(script{b.tool, b.toolArgs, b.work, rounds})
	s, err := observe(cmd, rounds > 0)
	done := b.mock.play(script{})
	if err == nil && done.steps != rounds+1 {
		err = fmt.Errorf("%d of %d requests were as scripted", done.steps, rounds+1)
	}
	if err != nil {
		said, _ := os.ReadFile(output.Name())
		return sample{}, fmt.Errorf("%s: %w; its output ends:\n%s", b.name, err, said[max(0, len(said)-2000):])
	}
	s.lastRound = done.lastRound
	return s, nil
}

// observe runs cmd, and samples its memory only if that is wanted.
func observe(cmd *exec.Cmd, withMemory bool) (sample, error) {
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return sample{}, err
	}
	stop, peak := make(chan struct{}), make(chan int64, 1)
	if withMemory {
		go func() { peak <- watch(cmd.Process.Pid, stop) }()
	} else {
		peak <- 0
	}
	err := cmd.Wait()
	wall := time.Since(start)
	close(stop)
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // what it left behind, if anything
	s := sample{wall: wall, memory: <-peak}
	if err != nil {
		return s, err
	}
	// Linux starts a child's ru_maxrss at its parent's peak, so the figure is the child's
	// own only if it exceeds this process's peak. If sampling saw nothing, it still serves
	// as an upper bound.
	most := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	if s.memory == 0 || most > highWater("self") {
		s.memory = max(s.memory, most)
	}
	return s, nil
}
