package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/sys/text"
)

// suggest returns a clause that offers names near the first missing part of a
// path, or "". It reads names only.
func (s *Set) suggest(path string) string {
	dir := filepath.Dir(path)
	if dir == path || s.ws.Unreadable(dir) != "" {
		return ""
	}
	entries, err := s.entries(context.Background(), dir)
	if errors.Is(err, fs.ErrNotExist) {
		return s.suggest(dir)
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
	if len(found) == 0 {
		return ""
	}
	slices.SortStableFunc(found, func(a, b near) int { return cmp.Compare(a.distance, b.distance) })
	var names []string
	for _, n := range found[:min(len(found), 3)] {
		names = append(names, s.ws.Show(filepath.Join(dir, n.name)))
	}
	return "; did you mean " + strings.Join(names, " or ") + "?"
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
