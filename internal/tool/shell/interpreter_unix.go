//go:build unix

package shell

import (
	"cmp"
	"path/filepath"

	"cell/internal/sys/proc"
)

func findInterpreter(environ []string) interpreter {
	dirs := append(filepath.SplitList(proc.Getenv(environ, "PATH")), "/bin", "/usr/bin")
	if path := findProgram(dirs, "bash"); path != "" {
		return interpreter{name: "bash", path: path}
	}
	return interpreter{name: "sh", path: cmp.Or(findProgram(dirs, "sh"), "/bin/sh")}
}

// invoke returns the arguments, and any variables, that run a command line.
func (in interpreter) invoke(line string) (argv, env []string) {
	return []string{in.path, "-c", "--", line}, nil
}
