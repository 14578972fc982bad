package session

import (
	"encoding/json"
	"fmt"
	"testing"

	"cell/internal/safety/untrusted"
)

func TestLoadedResultHasItsExitCode(t *testing.T) {
	for _, c := range []struct{ tool, content, field, want string }{
		{"exec", untrusted.Wrap("exec", "make", "no rule\nexitcode=2"), "", "2"},
		{"exec", untrusted.Wrap("exec", "make", "exitcode=1\nexitcode=0"), "", "0"},
		{"exec", "exitcode=-1\n", "", "-1"},
		{"exec", "exitcode=1", `,"exit_code":7`, "7"},
		{"exec", "exitcode=1 is what it printed", "", "null"},
		{"read", untrusted.Wrap("read", "log", "exitcode=1"), "", "null"},
	} {
		const call = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":%q,"arguments":"{}"}}]}`
		messages, warnings := Import([]json.RawMessage{
			[]byte(`{"role":"user","content":"go"}`),
			fmt.Appendf(nil, call, c.tool),
			fmt.Appendf(nil, `{"role":"tool","tool_call_id":"a","content":%q%s}`, c.content, c.field),
		})
		if len(warnings) > 0 || len(messages) != 3 {
			t.Fatalf("%q: %d messages, warnings %q", c.content, len(messages), warnings)
		}
		got, _ := json.Marshal(messages[2].ExitCode)
		if string(got) != c.want {
			t.Errorf("%s %q: exit code %s, want %s", c.tool, c.content, got, c.want)
		}
	}
}
