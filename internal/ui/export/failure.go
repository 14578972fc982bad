package export

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
	"cell/internal/ui/explain"
)

// failure is a line in the list at the top of the page.
type failure struct {
	Anchor string
	Where  string // a round, a child or a stage
	What   string // the call or the check
	Reason string
}

const (
	reasonLines = 4
	reasonWidth = 300 // bytes of one line
)

var closing = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|\n)exitcode=-?\d+\s*$`) })

// firstLines is the reason in an error, which begins with its cause.
func firstLines(message string) string { return excerpt(nonBlank(message)) }

// explanation is the reason in a command's output.
func explanation(output string) string {
	lines, _ := explain.Failure(closing().ReplaceAllString(output, ""), reasonLines)
	var telling []string
	for _, line := range lines {
		telling = append(telling, line.Text)
	}
	return excerpt(telling)
}

// commandReason always says something, as a command may fail in silence.
func commandReason(output string, code int) string {
	if why := explanation(output); why != "" {
		return why
	}
	return fmt.Sprintf("exit code %d, with no output", code)
}

func nonBlank(s string) []string {
	return slices.DeleteFunc(strings.Split(s, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

func excerpt(lines []string) string {
	var kept []string
	for _, line := range lines[:min(len(lines), reasonLines)] {
		kept = append(kept, text.Excerpt(untrusted.Printable(line), reasonWidth))
	}
	return strings.Join(kept, "\n")
}
