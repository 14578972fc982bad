package proc

import (
	"runtime"
	"slices"
	"strings"
)

// Getenv is [os.Getenv] for a given environment.
func Getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if sameVariable(entry, name) {
			_, value, _ := strings.Cut(entry, "=")
			return value
		}
	}
	return ""
}

// markPrefix starts the name of the variable that marks each command.
const markPrefix = "CELL_TREE_"

// Marked reports whether an environment is that of a command which some cell started.
func Marked(environ []string) bool {
	return slices.ContainsFunc(environ, func(entry string) bool { return strings.HasPrefix(entry, markPrefix) })
}

// Without returns a copy of environ that lacks the named variables.
func Without(environ, names []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return sameVariable(entry, name) })
	})
}

// sameVariable compares two of NAME or NAME=VALUE by name.
func sameVariable(a, b string) bool {
	a, _, _ = strings.Cut(a, "=")
	b, _, _ = strings.Cut(b, "=")
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}
