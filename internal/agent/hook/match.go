package hook

import (
	"regexp"
	"slices"
	"strings"

	"cell/internal/state/trust"
)

// matches reports whether a hook's matcher takes any of the names.
func (r *Runner) matches(h trust.Hook, names ...string) bool {
	takes, err := matcher(h.Matcher)
	if err != nil {
		r.voice.warn(h, "is ignored, as cell cannot read its matcher: "+shown(err.Error(), 200))
		return false
	}
	return slices.ContainsFunc(names, takes)
}

// matcher reads names joined by "|" or ",", which match exactly, or else a regular expression.
func matcher(pattern string) (takes func(name string) bool, err error) {
	if pattern == "" || pattern == "*" {
		return func(string) bool { return true }, nil
	}
	if isExpression(pattern) {
		expression, err := regexp.Compile(pattern)
		if err != nil {
			return nil, err
		}
		return expression.MatchString, nil
	}
	names := alternatives(pattern)
	return func(name string) bool { return slices.Contains(names, name) }, nil
}

func isExpression(pattern string) bool { return strings.ContainsAny(pattern, `.*+?^$()[]{}\`) }

func alternatives(pattern string) []string {
	return strings.FieldsFunc(pattern, func(r rune) bool { return r == '|' || r == ',' || r == ' ' })
}

// nearMiss says why a matcher that was plainly meant for a tool does not take it, or else "".
func nearMiss(pattern, tool string) string {
	for _, written := range alternatives(pattern) {
		switch {
		case strings.HasPrefix(written, tool+"("):
			return `a matcher takes only a tool's name, so put the rule in "if"`
		case strings.EqualFold(written, tool) && !isExpression(pattern):
			return "its matcher spells that " + written
		}
	}
	return ""
}
