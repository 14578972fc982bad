package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"cell/internal/state/undo/gitstate"
	"cell/internal/sys/proc"
	"cell/internal/sys/store"
)

// git runs a command that needs no repository, and with none, so that no config names
// a program for it to run. An exit code below 128 is an answer, not an error.
func (f folder) git(ctx context.Context, dir string, args ...string) (output []byte, code int, err error) {
	program, err := gitstate.FindGit(f.origin.Root, f.environ)
	if err != nil {
		return nil, 0, err
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = []string{
		"GIT_DIR=" + filepath.Join(dir, "none"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
		"SYSTEMROOT=" + proc.Getenv(f.environ, "SYSTEMROOT"),
	}
	output, err = cmd.Output()
	exit, ok := errors.AsType[*exec.ExitError](err)
	switch {
	case !ok:
		return output, 0, err
	case exit.ExitCode() < 0 || exit.ExitCode() >= 128:
		return nil, 0, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(exit.Stderr))
	}
	return output, exit.ExitCode(), nil
}

// SavePatch writes the work to a file that git apply takes, in the workspace's root. It
// writes nothing if there is no work, or if that has conflict markers: an earlier patch is then the better one.
func (w *Work) SavePatch(ctx context.Context, path string) error {
	if len(w.edits) == 0 || w.markers() != nil {
		return nil
	}
	dir, err := w.folder.emptyScratch()
	if err != nil {
		return err
	}
	before, after := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	err = errors.Join(os.Mkdir(before, store.DirMode), os.Mkdir(after, store.DirMode))
	for _, e := range w.edits {
		if e.base.Large || e.mine.Large { // it stays in the view
			continue
		}
		for side, v := range map[string]version{before: e.base.version, after: e.mine} {
			if !v.absent() {
				err = errors.Join(err, w.folder.put(e.base.Name.in(side), v))
			}
		}
	}
	if err != nil {
		return err
	}
	patch, _, err := w.folder.git(ctx, dir, "diff", "--no-index", "--binary", "--no-renames", "--no-prefix", "a", "b")
	if err != nil || len(patch) == 0 { // git knows no mode but the executable one
		return err
	}
	// It is written in the view, so that a crash leaves no part of it among the patches.
	draft := filepath.Join(dir, "patch")
	if err := errors.Join(store.WriteFile(draft, patch), os.MkdirAll(filepath.Dir(path), store.DirMode)); err != nil {
		return err
	}
	return errors.Join(store.Rename(draft, path), os.RemoveAll(dir))
}
