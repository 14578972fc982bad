package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxGlobs bounds what one pattern's braces may expand to.
const maxGlobs = 1024

// A glob is a pattern without braces, split at its slashes.
type glob []string

// globs are the alternatives that a pattern's braces stand for.
type globs []glob

func parseGlobs(pattern string) (globs, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf(`%q is not a valid glob; close each [ and {, or escape it with \`, shorten(pattern))
	}
	var all globs
	for todo := []string{pattern}; len(todo) > 0; todo = todo[1:] {
		if more := expand(todo[0]); more != nil {
			todo = append(todo, more...)
		} else {
			all = append(all, newGlob(todo[0]))
		}
		if len(all)+len(todo)-1 > maxGlobs {
			return nil, fmt.Errorf("its braces make more than %d alternatives; use * in place of some", maxGlobs)
		}
	}
	return all, nil
}

func newGlob(pattern string) glob {
	switch {
	case !strings.Contains(pattern, "/"):
		pattern = "**/" + pattern
	case strings.HasSuffix(pattern, "/"):
		pattern += "**"
	}
	return slices.DeleteFunc(strings.Split(pattern, "/"), func(part string) bool { return part == "." || part == "" })
}

// expand opens a pattern's first braces, and returns nil if it has none.
func expand(pattern string) (all []string) {
	var cuts []int
	for i, depth := 0, 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[':
			i += max(0, strings.IndexByte(pattern[i:], ']'))
		case c == '{':
			depth++
			if depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			for n, end := range slices.Concat(cuts[1:], []int{i}) {
				all = append(all, pattern[:cuts[0]]+pattern[cuts[n]+1:end]+pattern[i+1:])
			}
			return all
		}
	}
	return nil
}

// match reports whether a path with forward slashes matches.
func (gs globs) match(rel string) bool {
	names := strings.Split(rel, "/")
	return slices.ContainsFunc(gs, func(g glob) bool { return g.after(names)[len(g)] })
}

// mayMatchBelow reports whether anything in a folder could match.
func (gs globs) mayMatchBelow(rel string) bool {
	names := strings.Split(rel, "/")
	return slices.ContainsFunc(gs, func(g glob) bool { return slices.Contains(g.after(names)[:len(g)], true) })
}

// names reports whether a part of the pattern spells out a hidden name's dot.
func (gs globs) names(hidden string) bool {
	return slices.ContainsFunc(gs, func(g glob) bool {
		return slices.ContainsFunc(g, func(part string) bool {
			return strings.HasPrefix(part, ".") && matchPart(part, hidden)
		})
	})
}

// after reports, for each i, whether the first i parts can stand for names.
func (g glob) after(names []string) []bool {
	at := make([]bool, len(g)+1)
	at[0] = true
	for _, name := range names {
		for i, part := range g { // ** may stand for no folder at all
			at[i+1] = at[i+1] || at[i] && part == "**"
		}
		at[len(g)] = false
		for i, part := range slices.Backward(g) {
			at[i+1] = at[i+1] || at[i] && matchPart(part, name)
			at[i] = at[i] && part == "**"
		}
	}
	return at
}

// matchPart also takes a part as it stands, for names such as [slug].tsx.
func matchPart(part, name string) bool {
	return part == name || doublestar.MatchUnvalidated(part, name)
}
