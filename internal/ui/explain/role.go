package explain

import (
	"regexp"
	"strings"
	"sync"

	"cell/internal/sys/text"
)

// role is the part that a line plays in a failure.
type role int

const (
	ordinary role = iota
	harmless      // a success, a warning or a stack frame, whatever words it holds
	cause         // says what went wrong: "TypeError: x is null", "a.go:3: got 5"
	verdict       // says only that something did: "FAIL: TestAdd"
	detail        // compares values or quotes the source: "left: 5"
)

type rule struct {
	role    role
	pattern *regexp.Regexp
}

// rules are tried in order.
var rules = sync.OnceValue(func() []rule {
	anyOf := func(r role, patterns ...string) rule {
		return rule{r, regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))}
	}
	return []rule{
		anyOf(detail, `^[\s>]*\d* \|`), // quoted source
		anyOf(harmless,
			`^\W*(ok|pass|passed|skip|run)\s`, `^\W*pass:`, `^\s*[✓✔]`, `\s(ok|passed)(\s+\[.*)?$`,
			`(^|: )\s*(\w*warning|warn|note)\b`, `^\s+(at |\d+: \S+$)`),
		anyOf(verdict, `^\W*(fail|failed|not ok)\b`, `^\s*[✖✗✕×●]`),
		anyOf(cause,
			`(error|exception|panic|fatal)( ?\[\w+\]| [a-z]+\d+)?:(\s|$)`, `^\W*(error|fatal)\s`, `\bpanicked\b`,
			`\bassertion\b`, `^\S+\s+assert\b`, `^\s*\S+\.\w+:\d+(:\d+)?: \S`,
			`not found|no such file|permission denied|undefined reference|segmentation fault|no rule to make`),
		anyOf(detail, `^\W*(expected|actual|received|got|want|left|right)\b`, `^\s*\S+ [!=]==? \S+$`),
		anyOf(verdict, `\bfailed$`, `\b[1-9]\d* (failed|failing|errors?)\b`, `\berror \d+$`, `\bfailed (to|with)\b`),
	}
})

func classify(s string) role {
	for _, r := range rules() {
		if r.pattern.MatchString(s) {
			return r.role
		}
	}
	return ordinary
}

var (
	place   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\w\.[a-zA-Z]+(:|", line |\()\d+`) })
	library = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`node_modules|-packages/|/lib/python|/rustc/|/\.cargo/|/pkg/mod/|(runtime|testing)/`)
	})
)

// ownPlace reports whether s names a line of a file that is not a library's.
func ownPlace(s string) bool {
	s = text.Head(s, mostOfLine)
	return place().MatchString(s) && !library().MatchString(s)
}
