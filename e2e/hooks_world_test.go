package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/config"
)

type (
	hookHandler struct {
		Type    string   `json:"type"`
		Command string   `json:"command"`
		Args    []string `json:"args,omitempty"`
		If      string   `json:"if,omitempty"`
		Timeout float64  `json:"timeout,omitempty"`
		Jail    bool     `json:"jail,omitempty"`
	}
	hookGroup struct {
		Matcher string        `json:"matcher"`
		Hooks   []hookHandler `json:"hooks"`
	}
	hookEvents map[string][]hookGroup
)

func hookOn(matcher, command string) hookGroup {
	return hookGroup{matcher, []hookHandler{{Type: "command", Command: command}}}
}

func (g hookGroup) only(rule string) hookGroup { g.Hooks[0].If = rule; return g }
func (g hookGroup) jailed() hookGroup          { g.Hooks[0].Jail = true; return g }

// hookSays is a command that prints a hookSpecificOutput with these members.
func hookSays(members string) string { return `echo '{"hookSpecificOutput":{` + members + `}}'` }

const (
	hookLogs   = `cat >>~/hooks.log`
	hookAllows = `"permissionDecision":"allow"`
)

func logEveryEvent(w *celltest.World) {
	events := hookEvents{}
	for name := range strings.FieldsSeq("PreToolUse PostToolUse UserPromptSubmit Stop SubagentStop " +
		"SessionStart SessionEnd PreCompact Notification") {
		events[name] = []hookGroup{hookOn("", hookLogs), hookOn("*", hookLogs)} // the same command runs once
	}
	w.Write("~/hooks.log", "")
	w.Set("hooks", events)
}

// wantHookLog checks the events logged so far. Nobody waits for a notification, so those have no order.
func wantHookLog(t *testing.T, w *celltest.World, want string) {
	t.Helper()
	var events []string
	for line := range strings.Lines(w.Read("~/hooks.log")) {
		var in struct {
			Event                   string `json:"hook_event_name"`
			Tool                    string `json:"tool_name"`
			Source, Reason, Trigger string
		}
		if err := json.Unmarshal([]byte(line), &in); err != nil {
			t.Fatal(err, line)
		}
		if in.Event != "Notification" {
			events = append(events, strings.TrimSuffix(in.Event+":"+in.Tool+in.Source+in.Reason+in.Trigger, ":"))
		}
	}
	if got := strings.Join(events, " "); got != want {
		t.Errorf("the hooks ran as\n%s\nwant\n%s", got, want)
	}
}

func hookExec(line string) llmtest.Reply {
	return llmtest.Call("exec", fmt.Sprintf(`{"cmd":%q}`, line))
}

func useExampleHooks(t *testing.T, w *celltest.World, name string) {
	t.Helper()
	data, err := os.ReadFile("../examples/hooks/" + name)
	if err == nil {
		data, err = config.Standardize(name, data)
	}
	var example struct{ Hooks json.RawMessage }
	if err != nil || json.Unmarshal(data, &example) != nil {
		t.Fatal(name, err)
	}
	w.Set("hooks", example.Hooks)
}
