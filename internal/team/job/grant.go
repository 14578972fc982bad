package job

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"cell/internal/sys/workspace"
)

// grant is the files that a child may change, and the rules for that.
type grant struct {
	files []string // nil inherits; empty does not
	rules string
}

func (g grant) or(fallback grant) grant {
	if g.files == nil {
		g.files = fallback.files
	}
	return grant{g.files, cmp.Or(g.rules, fallback.rules)}
}

func (p Planner) readGrant(o object) grant {
	g := grant{o.texts("editable"), o.text("edit_rules")}
	for i := 0; i < len(g.files) && *o.err == nil; i++ {
		glob, err := resolveGlob(p.Workspace, g.files[i])
		if err != nil {
			o.fail(fmt.Sprintf("editable[%d]", i), "%.100q %v", g.files[i], err)
		}
		g.files[i] = glob
	}
	return g
}

// resolveGlob makes a path or glob absolute. The longest start of it that exists,
// or has no wildcard, is taken literally and its links are resolved: so
// app/[id]/*.tsx means the folder of that name, if there is one.
func resolveGlob(ws *workspace.Workspace, given string) (string, error) {
	const longest = 4096
	if strings.TrimSpace(given) == "" || len(given) > longest {
		return "", errors.New("is not a path")
	}
	parts := strings.Split(filepath.ToSlash(given), "/")
	start := func(n int) string { return cmp.Or(strings.Join(parts[:n], "/"), ".") }
	n := 0
	for ; n < len(parts); n++ {
		if strings.ContainsAny(parts[n], "*?[{") {
			if _, err := os.Lstat(ws.Abs(ws.Dir, start(n+1))); err != nil {
				break
			}
		}
	}
	literal := start(n)
	wild := slices.DeleteFunc(slices.Clone(parts[n:]), func(part string) bool {
		return part == "" || part == "."
	})
	if n == 1 && parts[0] == "" {
		literal = "/"
	}
	path, err := ws.Resolve(literal)
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot be resolved: %w", err)
	case !ws.Contains(path):
		return "", errors.New("is outside the workspace")
	case ws.ProtectedFromWrites(path) != "":
		return "", fmt.Errorf("is protected (%s)", ws.ProtectedFromWrites(path))
	case slices.Contains(wild, ".."):
		return "", errors.New(`has ".." after a wildcard`)
	}
	glob := strings.Join(append([]string{escape(filepath.ToSlash(path))}, wild...), "/")
	if !doublestar.ValidatePattern(glob) {
		return "", errors.New("is not a valid glob")
	}
	return glob, nil
}

// escapes use classes, because Windows would take a backslash for a separator.
func escapes() []string {
	return []string{"[", "[[]", "*", "[*]", "?", "[?]", "{", "[{]", "}", "[}]", `\`, `\\`}
}

func escape(path string) string { return strings.NewReplacer(escapes()...).Replace(path) }

// Granted returns a child's editable files as a person would write them.
func (c *Child) Granted(ws *workspace.Workspace) (files []string) {
	pairs := escapes()
	slices.Reverse(pairs)
	unescape := strings.NewReplacer(pairs...)
	for _, glob := range c.Editable {
		files = append(files, ws.Show(filepath.FromSlash(unescape.Replace(glob))))
	}
	return files
}
