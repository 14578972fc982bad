package config

import (
	"reflect"
	"strings"
	"testing"
)

func TestParseSharedNamesWhatItIgnores(t *testing.T) {
	const clean = `{"hooks": {
"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "guard", "args": [], "timeout": 1.5, "if": "Bash(git *)", "jail": true},
  {"type": "prompt", "prompt": "Is it safe?"},
  {"type": "command", "command": "log", "async": true, "once": true}]}],
"PermissionRequest": [],
"Stop": [{"command": "flat"}]}}`
	want := Hooks{
		{Event: PreToolUse, Matcher: "Bash", Command: "guard", Args: []string{}, Timeout: 1.5, If: "Bash(git *)", Jail: true},
		{Event: PreToolUse, Matcher: "Bash", Command: "log"},
	}
	saved := "\uFEFF" + strings.NewReplacer("\n", " // note\r\n", "}]", "},]").Replace(clean)
	for _, text := range []string{clean, saved} {
		file, err := ParseShared("s.json", []byte(text), false)
		if err != nil || !reflect.DeepEqual(file.Hooks, want) || len(file.Ignored) != 5 {
			t.Fatalf("%+v, %v", file, err)
		}
		for i, part := range []string{`"prompt"`, ".async", ".once", "PermissionRequest", "Stop[0]"} {
			if !strings.Contains(file.Ignored[i], part) {
				t.Errorf("%q does not name %s", file.Ignored[i], part)
			}
		}
	}
}
