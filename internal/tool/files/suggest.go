package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/sys/text"
	"cell/internal/sys/workspace"
)

// suggest returns a clause that offers what a missing path may have meant, or "".
// It reads names only.
func (s *Set) suggest(path string) string {
	names := s.misspelt(path)
	if !s.ws.Contains(path) || names == "" {
		names = cmp.Or(s.misplaced(path), names)
	}
	if names == "" {
		return ""
	}
	return "; did you mean " + names + "?"
}

// misplaced returns the longest end of a path that exists in the session's directory, or "".
// Models put the right file under an invented folder, or one that they copied wrongly.
func (s *Set) misplaced(path string) string {
	for i := range len(path) {
		if !os.IsPathSeparator(path[i]) {
			continue
		}
		here := filepath.Join(s.ws.Dir, path[i:])
		target, err := workspace.Real(here)
		if err != nil || !s.ws.Contains(target) || s.ws.Unreadable(target) != "" {
			continue
		}
		if _, err := os.Stat(target); err == nil {
			return s.ws.Show(here)
		}
	}
	return ""
}

// misspelt returns the names near the first missing part of a path, or "".
func (s *Set) misspelt(path string) string {
	dir := filepath.Dir(path)
	if dir == path || s.ws.Unreadable(dir) != "" {
		return ""
	}
	entries, err := s.entries(context.Background(), dir)
	if errors.Is(err, fs.ErrNotExist) {
		return s.misspelt(dir)
	}
	type near struct {
		name     string
		distance int
	}
	var found []near
	want := strings.ToLower(filepath.Base(path))
	for _, e := range entries {
		d := text.Distance(want, e.key)
		if d <= max(1, min(len(want)/3, 3)) || stem(want) != "" && stem(want) == stem(e.key) {
			found = append(found, near{e.name, d})
		}
	}
	slices.SortStableFunc(found, func(a, b near) int { return cmp.Compare(a.distance, b.distance) })
	var names []string
	for _, n := range found[:min(len(found), 3)] {
		names = append(names, s.ws.Show(filepath.Join(dir, n.name)))
	}
	return strings.Join(names, " or ")
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
