package hook

import (
	"slices"
	"strings"
	"testing"

	"cell/internal/state/config"
	"cell/internal/tool/shell"
)

func TestRead(t *testing.T) {
	const allows = `{"hookSpecificOutput":{"permissionDecision":"allow"}}`
	for name, c := range map[string]struct {
		ran                         shell.Ran
		objection, permission, fail string
		ignored                     []string
	}{
		"plain text":              {ran: shell.Ran{Stdout: "hello"}},
		"exit 2":                  {ran: shell.Ran{Code: 2, Stdout: "out", Stderr: "no\n"}, objection: "no"},
		"exit 2, only stdout":     {ran: shell.Ran{Code: 2, Stdout: "out"}, objection: "out"},
		"exit 2 beats JSON":       {ran: shell.Ran{Code: 2, Stdout: allows, Stderr: "no"}, objection: "no", permission: allow},
		"exit 2, broken JSON":     {ran: shell.Ran{Code: 2, Stdout: "{", Stderr: "no"}, objection: "no"},
		"exit 1":                  {ran: shell.Ran{Code: 1, Stderr: "oops"}, fail: "exit code 1: oops"},
		"exit 1 with JSON":        {ran: shell.Ran{Code: 1, Stdout: `{"decision":"block","reason":"r"}`}, objection: "r"},
		"broken JSON":             {ran: shell.Ran{Stdout: `{"a"`}, fail: "not the JSON"},
		"a log before JSON":       {ran: shell.Ran{Stdout: "checking\n{\n  \"decision\": \"block\"\n}"}, fail: "before its JSON"},
		"a log that ends in data": {ran: shell.Ran{Stdout: "checking\n{\"files\":1}"}},
		"the older approve":       {ran: shell.Ran{Stdout: `{"decision":"approve"}`}, permission: allow},
		"a wrong type beside a refusal": {
			ran: shell.Ran{Stdout: `{"continue":"yes","decision":"block","reason":"r"}`}, objection: "r", fail: "not the JSON",
		},
		"defer": {
			ran:        shell.Ran{Stdout: `{"hookSpecificOutput":{"permissionDecision":"defer"}}`},
			permission: ask, ignored: []string{"the permissionDecision defer (taken as ask)"},
		},
		"fields that mean nothing here": {
			ran:     shell.Ran{Stdout: `{"colour":1,"hookSpecificOutput":{"updatedToolOutput":"x"}}`},
			ignored: []string{"colour", "updatedToolOutput"},
		},
	} {
		a, ignored, err := read(config.PreToolUse, c.ran)
		objection := strings.Join(answers{a}.objections(), "")
		if objection != c.objection || a.Specific.Permission != c.permission || !slices.Equal(ignored, c.ignored) {
			t.Errorf("%s: objection %q, permission %q, ignored %q", name, objection, a.Specific.Permission, ignored)
		}
		if (err != nil) != (c.fail != "") || err != nil && !strings.Contains(err.Error(), c.fail) {
			t.Errorf("%s: the error is %v, want %q", name, err, c.fail)
		}
	}
}

func TestMatcher(t *testing.T) {
	names := []string{"Edit", "NotebookEdit", "Write", "mcp__my-db__query"}
	for pattern, want := range map[string]string{
		"": strings.Join(names, " "), "*": strings.Join(names, " "),
		"Edit": "Edit", "edit": "", "Edit|Write": "Edit Write", "Edit, Write": "Edit Write",
		"Edit$": "Edit NotebookEdit", "mcp__my-db__.*": "mcp__my-db__query", "mcp__my-db": "",
	} {
		takes, err := matcher(pattern)
		if err != nil {
			t.Fatal(err)
		}
		taken := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !takes(name) })
		if got := strings.Join(taken, " "); got != want {
			t.Errorf("%q takes %q, want %q", pattern, got, want)
		}
	}
	if _, err := matcher("^(?!Read)"); err == nil {
		t.Error("a lookahead was read")
	}
}

func TestOnlyFalseEndsATurn(t *testing.T) {
	for value, want := range map[string]bool{
		`false`: true, `"false"`: true, `true`: false, `"true"`: false, `1`: false, `null`: false,
	} {
		a, _, _ := read(config.PreToolUse, shell.Ran{Stdout: `{"continue": ` + value + ` }`})
		if _, halted := (answers{a}).halt(); halted != want {
			t.Errorf("with continue %s, halted is %v", value, halted)
		}
	}
}

func TestNearMiss(t *testing.T) {
	for pattern, want := range map[string]bool{
		"bash": true, "Edit|BASH": true, "Bash(git *)": true, "Edit|Bash(rm:*)": true,
		"Edit": false, "BashOutput": false, "mcp__.*(sh|bash|zsh)": false,
	} {
		if why := nearMiss(pattern, "Bash"); (why != "") != want {
			t.Errorf("%q: %q", pattern, why)
		}
	}
}
