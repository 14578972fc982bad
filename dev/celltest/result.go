package celltest

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"cell/internal/chat"
)

// Result is how a process ended. Its Want methods return it, so that they chain.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 if a signal killed it
	State          *os.ProcessState

	t    testing.TB
	args []string
}

func (r Result) String() string {
	return fmt.Sprintf("%.200q exited with %d\n-- stdout --\n%.4000s\n-- stderr --\n%.4000s", r.args, r.Code, r.Stdout, r.Stderr)
}

// WantCode ends the test unless the exit code is this one.
func (r Result) WantCode(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit code %d, but %s", code, r)
	}
	return r
}

// WantAnswer ends the test unless the run succeeded and printed only this text.
func (r Result) WantAnswer(text string) Result {
	r.t.Helper()
	if r.Code != 0 || strings.TrimSuffix(r.Stdout, "\n") != text {
		r.t.Fatalf("want the answer %q, but %s", text, r)
	}
	return r
}

// WantStdout fails the test unless stdout has all the parts.
func (r Result) WantStdout(parts ...string) Result {
	r.t.Helper()
	Contains(r.t, r.Stdout, parts...)
	return r
}

// WantStderr fails the test unless stderr has all the parts.
func (r Result) WantStderr(parts ...string) Result {
	r.t.Helper()
	Contains(r.t, r.Stderr, parts...)
	return r
}

// Events returns the --json events of the given types, or all of them.
func (r Result) Events(types ...string) []Event {
	r.t.Helper()
	return events(r.t, r.Stdout, types)
}

// End returns the last --json event, which must be "end".
func (r Result) End() Event {
	r.t.Helper()
	all := r.Events()
	if len(all) == 0 || all[len(all)-1].Type != "end" {
		r.t.Fatalf("want an end event last, but %s", r)
	}
	return all[len(all)-1]
}

// Event is a line of --json output, of any type. It shares no code with what
// prints it, so that a renamed field fails a test.
type Event struct {
	Type      string `json:"type"`
	Agent     string `json:"agent"`
	ID        string `json:"id"`
	Cwd       string `json:"cwd"`
	Model     string `json:"model"`
	Delta     string `json:"delta"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Content   string `json:"content"`
	IsError   bool   `json:"is_error"`
	Reason    string `json:"reason"`
	Text      string `json:"text"`
	Denied    int    `json:"denied"`
	Error     string `json:"error"`
	chat.Usage

	Line string `json:"-"` // as printed, for the fields that are not above
}

func events(t testing.TB, output string, types []string) []Event {
	t.Helper()
	all := decodeLines[Event](t, output)
	for i, line := range slices.Collect(strings.Lines(output)) {
		all[i].Line = line
	}
	return slices.DeleteFunc(all, func(e Event) bool { return len(types) > 0 && !slices.Contains(types, e.Type) })
}

func decodeLines[T any](t testing.TB, text string) []T {
	t.Helper()
	var all []T
	for line := range strings.Lines(text) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			t.Fatalf("%v, in the line %.500q", err, line)
		}
		all = append(all, value)
	}
	return all
}
