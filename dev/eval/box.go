package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// checkTimeout ends a check whose code, which the model wrote, never returns.
const checkTimeout = 30 * time.Second

// A box is a folder that holds a throw-away home and workspace.
type box string

func (b box) home() string      { return filepath.Join(string(b), "home") }
func (b box) workspace() string { return filepath.Join(string(b), "work") }

// reset leaves only the given files in the home and the workspace.
func (b box) reset(home, workspace map[string]string) error {
	return errors.Join(fill(b.home(), home), fill(b.workspace(), workspace))
}

func fill(folder string, files map[string]string) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		return err
	}
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// command runs in the workspace, with only PATH from our own environment.
func (b box) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = b.workspace()
	// Python would take stale bytecode for a file that changed within a second and kept its size.
	cmd.Env = []string{"HOME=" + b.home(), "PATH=" + os.Getenv("PATH"), "PYTHONDONTWRITEBYTECODE=1"}
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// script runs an sh script. It fails if the script does.
func (b box) script(ctx context.Context, text string) (output []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	return b.command(ctx, "sh", "-c", text).CombinedOutput()
}
