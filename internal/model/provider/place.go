package provider

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"cell/internal/state/vault"
	"cell/internal/sys/proc"
	"cell/internal/sys/workspace"
)

// Place is where a key_command comes from and runs. The command runs unasked and outside
// the jail, so a project must have no say in what it is or in which program it finds.
type Place struct {
	Root, Home string // the data folder and the home folder
	Environ    []string
}

// command returns how to run a line of config.json. It runs in the data folder, so that a
// relative path never names a project's file, and with no project's folder on its PATH.
func (pl Place) command(line string) (proc.Spec, error) {
	dir, err := os.Getwd()
	if err != nil {
		return proc.Spec{}, err
	}
	project := pl.project(resolved(dir))
	if pl.mayBeAProjects(project) {
		return proc.Spec{}, fmt.Errorf("the data folder %s may belong to a project: "+
			"use ~/.cell, or an absolute CELL_HOME outside any repository", pl.Root)
	}
	argv := []string{"/bin/sh", "-c", line}
	if runtime.GOOS == "windows" {
		system := filepath.Join(proc.Getenv(pl.Environ, "SystemRoot"), "System32")
		shell, err := exec.LookPath(filepath.Join(system, "WindowsPowerShell", "v1.0", "powershell.exe"))
		if err != nil {
			return proc.Spec{}, err
		}
		argv = []string{shell, "-NoProfile", "-NonInteractive", "-Command", line}
	}
	path := slices.DeleteFunc(filepath.SplitList(proc.Getenv(pl.Environ, "PATH")), func(entry string) bool {
		return !filepath.IsAbs(entry) || holds(project, resolved(entry))
	})
	env := proc.Without(pl.Environ, append(KeyVariables(), vault.PassphraseVariable, "PATH", "PWD", "OLDPWD"))
	env = append(env, "PWD="+pl.Root, "PATH="+strings.Join(path, string(filepath.ListSeparator)))
	return proc.Spec{Argv: argv, Dir: pl.Root, Env: env}, nil
}

// mayBeAProjects reports whether config.json may have come with a project. ~/.cell is the
// person's own, even where they keep it in git.
func (pl Place) mayBeAProjects(current string) bool {
	root := resolved(pl.Root)
	if pl.Home != "" && root == resolved(filepath.Join(pl.Home, ".cell")) {
		return false
	}
	named := proc.Getenv(pl.Environ, "CELL_HOME")
	relative := named != "" && !filepath.IsAbs(named) && !workspace.FromHome(named)
	return relative || holds(current, root) || pl.repository(root) != ""
}

// project returns the repository that holds dir, or else dir. The home folder and those
// above it are no project, and give "".
func (pl Place) project(dir string) string {
	if top := pl.repository(dir); top != "" {
		return top
	}
	if pl.holdsHome(dir) {
		return ""
	}
	return dir
}

// repository returns the top of the git repository that holds dir, or "".
func (pl Place) repository(dir string) string {
	for ; !pl.holdsHome(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

func (pl Place) holdsHome(dir string) bool {
	return dir == filepath.Dir(dir) || holds(dir, resolved(pl.Home))
}

// holds reports whether path is dir or lies below it.
func holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(rel)
}

// resolved follows the links in a path that exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
