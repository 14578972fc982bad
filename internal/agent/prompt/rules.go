package prompt

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"cell/internal/sys/workspace"
)

// Rule is a file of .claude/rules that applies only to some paths.
type Rule struct {
	Instructions
	Globs []string

	file, base string
	owner      owner
}

// matches reports whether a glob names the resolved path, or a folder above it.
func (r Rule) matches(path string) bool {
	relative, err := filepath.Rel(r.base, path)
	if err != nil || !workspace.Within(r.base, path) {
		return false
	}
	return slices.ContainsFunc(r.Globs, func(glob string) bool {
		glob = strings.Trim(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, filepath.ToSlash(relative)) ||
			doublestar.MatchUnvalidated(glob+"/**", filepath.ToSlash(relative))
	})
}

// rules reads a folder of rules, whose paths start at base.
func (r *reading) rules(dir, base string, by owner) {
	files, leftOut := markdownUnder(r.workspace, dir)
	r.LeftOut = append(r.LeftOut, leftOut...)
	for i, file := range files {
		if r.files >= maxFiles {
			why := fmt.Errorf("there are over %d files of instructions, so %d rules were not read", maxFiles, len(files)-i)
			r.leaveOut(file, why, false)
			return
		}
		r.load(source{path: file, owner: by, kind: foundRule, base: base})
	}
}

func parseRule(source string) (body string, globs, ignored []string, err error) {
	front, body, err := cutFrontMatter(afterComments(source))
	if errors.Is(err, errNoFrontMatter) {
		return source, nil, nil, nil
	}
	globs = front.list("paths")
	for _, glob := range globs {
		switch {
		case strings.HasPrefix(glob, "!"), !doublestar.ValidatePattern(glob):
			return "", nil, nil, fmt.Errorf("%.60q in its paths is not a glob that cell reads", glob)
		case tooIntricate(glob):
			return "", nil, nil, fmt.Errorf("%.60q in its paths has too many wildcards or alternatives", glob)
		}
	}
	return body, globs, front.others("paths", "name", "description"), err
}

// afterComments skips the comments, such as a licence, that stand above a file's front matter.
func afterComments(source string) string {
	for strings.HasPrefix(strings.TrimSpace(source), "<!--") {
		_, rest, closed := strings.Cut(source, "-->")
		if !closed {
			break
		}
		source = rest
	}
	return source
}

// tooIntricate reports whether matching a glob could take long: each pair of braces
// multiplies the work.
func tooIntricate(glob string) bool {
	const mostWays, mostStars = 1000, 12
	ways := 1
	for _, group := range strings.Split(glob, "{")[1:] {
		ways = min(ways*max(strings.Count(group, ",")+1, 2), mostWays+1)
	}
	return ways > mostWays || strings.Count(glob, "**") > mostStars
}
