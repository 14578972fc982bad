package permit

import (
	"errors"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"cell/internal/sys/workspace"
)

// pathPattern is a gitignore pattern, as globs over whole paths as [ruleForm] spells them.
// Whatever is below a match is matched too.
type pathPattern struct {
	globs    []string
	except   []string // what later rules with a ! have carved out
	negated  bool
	relative bool // it starts at the current folder, or at the project
	floating bool // it was written with no leading / or ~
}

func ruleForm(file string) string {
	file = filepath.ToSlash(workspace.Fold(file))
	if runtime.GOOS == "windows" && len(file) > 1 && file[1] == ':' {
		return "/" + file[:1] + file[2:] // as rules write a drive
	}
	return file
}

func (r *Rule) parsePath(base Base) error {
	for _, parameter := range []string{"file_path:", "path:", "notebook_path:"} {
		if strings.HasPrefix(r.pattern, parameter) {
			return errParameter
		}
	}
	pattern, negated := strings.CutPrefix(r.pattern, "!")
	if negated && r.kind == Allow {
		return errors.New("a rule can start with ! only if it asks or denies")
	}
	r.paths = pathPattern{negated: negated}
	pattern = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(pattern) // gitignore has no braces
	if !doublestar.ValidatePattern(pattern) {
		if r.kind == Allow {
			return errors.New("it is not a valid pattern")
		}
		pattern = literal(strings.TrimPrefix(r.pattern, "!"))
	}
	anchors, pattern := r.anchor(pattern, base)
	for _, anchor := range anchors {
		r.paths.add(anchor, pattern)
		if r.kind == Allow {
			continue
		}
		// The part before any wildcard may be a link, and calls are judged by where they lead.
		fixed, rest := doublestar.SplitPattern(pattern + "/*")
		target, err := workspace.Real(filepath.Join(anchor, fixed))
		if err == nil {
			r.paths.add(target, path.Dir(rest))
		}
	}
	return nil
}

// anchor returns the folders that a pattern starts from, and the pattern below them.
func (r *Rule) anchor(pattern string, base Base) (anchors []string, rest string) {
	switch {
	case strings.HasPrefix(pattern, "//"):
		return []string{"/"}, pattern[2:]
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		return []string{base.Home}, strings.TrimPrefix(pattern[1:], "/")
	case strings.HasPrefix(pattern, "/"):
		r.paths.relative = true
		anchors = []string{base.Project}
		if r.kind != Allow && workspace.Within(base.Project, base.Dir) {
			anchors = append(anchors, base.Dir)
		}
		return anchors, pattern[1:]
	}
	r.paths.relative, r.paths.floating = true, true
	anchors = []string{base.Dir}
	if r.kind != Allow && workspace.Within(base.Project, base.Dir) {
		anchors = append(anchors, base.Project) // starting in a subfolder lifts no restriction
	}
	rest, dotted := strings.CutPrefix(pattern, "./")
	name := strings.TrimSuffix(rest, "/")
	if r.kind != Allow && !r.paths.negated {
		name, dotted = strings.TrimSuffix(name, "/**"), false
	}
	if !dotted && !strings.Contains(name, "/") && name != "." && name != ".." {
		rest = "**/" + rest
	}
	return anchors, rest
}

func (p *pathPattern) add(anchor, pattern string) {
	glob := path.Join(literal(ruleForm(anchor)), workspace.Fold(pattern))
	if !p.negated { // what is below a match is matched anyway
		glob = strings.TrimSuffix(glob, "/**")
	}
	if !slices.Contains(p.globs, glob) {
		p.globs = append(p.globs, glob)
	}
}

func literal(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(text)
}

// carveOut applies a negation to the rules before it.
func (l List) carveOut(negation Rule) {
	for i := range l {
		if l[i].tool == negation.tool && l[i].paths.floating && negation.paths.floating {
			l[i].paths.except = append(l[i].paths.except, negation.paths.globs...)
		}
	}
}

func (p *pathPattern) matches(file string) bool {
	file = ruleForm(file)
	matched := func(globs []string, below bool, file string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool {
			return doublestar.MatchUnvalidated(glob, file) ||
				below && doublestar.MatchUnvalidated(strings.TrimSuffix(glob, "/")+"/**", file)
		})
	}
	if !matched(p.globs, true, file) {
		return false
	}
	// Nothing is carved out of a folder that is matched as a whole.
	return !matched(p.except, false, file) || matched(p.globs, true, path.Dir(file))
}

func (r *Rule) names(does activity, file string) bool {
	return r.activity&does != 0 && (r.pattern == "" || r.paths.matches(file))
}

// Reads reports whether the rule names reading a file or folder, which is absolute and clean.
func (r *Rule) Reads(file string) bool { return r.names(reading, file) }

// Searches reports whether the rule names a search or listing that reaches a file or folder.
func (r *Rule) Searches(file string) bool { return r.names(reading|searching, file) }

// Edits reports whether the rule names changing a file. What may not be read may not be changed.
func (r *Rule) Edits(file string) bool {
	return r.names(editing, file) || r.kind == Deny && r.pattern != "" && r.Reads(file)
}

// Writes is [Rule.Edits] for the rules that are about changes alone.
func (r *Rule) Writes(file string) bool { return r.names(editing, file) }

// HasPath reports whether the rule is about some files, and not a whole tool.
func (r *Rule) HasPath() bool { return len(r.paths.globs) > 0 }

// LeavesProject reports whether the rule's path starts at the root or the home folder.
func (r *Rule) LeavesProject() bool { return r.HasPath() && !r.paths.relative }

// NamesEnvFile reports whether the rule spells out that it is about .env files.
func (r *Rule) NamesEnvFile() bool {
	return r.HasPath() && strings.HasPrefix(path.Base(r.pattern), ".env")
}
