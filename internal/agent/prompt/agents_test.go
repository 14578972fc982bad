package prompt

import (
	"slices"
	"strings"
	"testing"
)

func TestAgentTools(t *testing.T) {
	for front, want := range map[string]string{
		"name: a":                               "all",
		"tools:":                                "all",
		"tools: # none yet":                     "all",
		"tools: []":                             "",
		"tools: mcp__x__y":                      "",
		"tools: Read Grep # just these":         "read rg",
		"tools: [\"Glob\", MultiEdit,]":         "edit find ls",
		"tools:\n- Read\n- Edit(docs/**)":       "read",
		"tools: Bash(git log:*), Bash(ls)":      "exec git log:* ls",
		"tools: Bash(ls), Bash":                 "exec",
		"disallowedTools: Write, Edit, Bash":    "fetch find ls read rg",
		"tools: Bash\ndisallowedTools: Bash(a)": "",
	} {
		a, err := parseAgent("a.md", "<!-- Licence -->\n---\n"+front+"\n---\nBody.")
		got := strings.Join(slices.Concat(a.Tools.Names, a.Tools.Commands), " ")
		if a.Tools.Names == nil {
			got = "all"
		}
		if err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", front, got, err, want)
		}
	}
}
