package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cell/internal/state/config"
	"cell/internal/sys/crash"
	"cell/internal/sys/proc"
	"cell/internal/sys/text"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const stderrTail = 2000 // bytes

func (d dialer) startProgram(ctx context.Context, s config.MCPServer) (*link, error) {
	env := append(proc.Without(d.Environ, d.Secrets), "PWD="+d.Dir)
	for name, value := range s.Env {
		env = append(env, name+"="+value)
	}
	program, err := find(s.Command, d.Dir, proc.Getenv(env, "PATH"))
	if err != nil {
		return nil, err
	}
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)
	var process proc.Process
	if err = errors.Join(inErr, outErr, errErr); err == nil {
		process, err = d.host.Start(proc.Spec{
			Argv: append([]string{program}, s.Args...), Dir: d.Dir, Env: env,
			Stdin: childIn, Stdout: childOut, Stderr: childErr, Guard: ctx,
		})
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}

	exited, printed := make(chan string, 1), make(chan string, 1)
	go func() {
		defer crash.Guard(ctx)
		printed <- tail(stderr)
	}()
	go func() {
		defer crash.Guard(ctx)
		code, _ := process.Wait()
		exited <- fmt.Sprintf("\nIt exited with code %d.", code)
		process.Kill() // what it left running may hold its stdout open
	}()
	messages := newMessagesOnly(stdout)
	return &link{
		transport: &sdk.IOTransport{Reader: messages, Writer: stdin, MaxLineLength: maxMessage},
		stop: func() string {
			defer closeAll(stdout, stderr)
			closeAll(stdin) // the protocol's request to end
			lastWords := soon(exited)
			process.Kill()
			lastWords += messages.lastWords()
			s := soon(printed)
			if s != "" {
				lastWords += "\nIts stderr ends:\n" + s
			}
			return lastWords
		},
	}, nil
}

// find looks for a bare name only in the absolute folders of path, so that a
// repository cannot supply "npx".
func find(command, dir, path string) (string, error) {
	dirs := slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return !filepath.IsAbs(dir) })
	if filepath.IsAbs(command) {
		dirs = []string{""}
	} else if filepath.Base(command) != command {
		dirs = []string{dir}
	}
	for _, dir := range dirs {
		if program, err := exec.LookPath(filepath.Join(dir, command)); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf(`the program %q was not found, or is not executable; `+
		`"command" takes a program alone, and "args" its arguments`, command)
}

// tail reads a pipe to its end, so that the server never blocks on it.
func tail(pipe *os.File) (last string) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := pipe.Read(buffer)
		last = text.Tail(last+string(buffer[:n]), stderrTail)
		if err != nil {
			return strings.TrimSpace(last)
		}
	}
}

func soon(c <-chan string) string {
	select {
	case s := <-c:
		return s
	case <-time.After(grace):
		return ""
	}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // a pipe, which may be nil or closed already
	}
}
