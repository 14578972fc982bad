package atif

import (
	"errors"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/team/job"
	"cell/internal/ui/export/record"
)

func want(t *testing.T, s record.Session, values map[string]string) {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, s, "v1"); err != nil {
		t.Fatal(err)
	}
	for path, value := range values {
		if got := gjson.Get(out.String(), path+"|@ugly").Raw; got != value {
			t.Errorf("%s is %s, want %s", path, got, value)
		}
	}
}

func said(messages ...*chat.Message) record.Conversation {
	return record.Conversation{Current: messages}
}

func calling(arguments string) *chat.Message {
	return &chat.Message{Role: chat.Assistant, Calls: []chat.Call{chat.NewCall("same", "exec", arguments)}}
}

func answer(id, content string) *chat.Message {
	return &chat.Message{Role: chat.Tool, CallID: id, Content: content}
}

func TestArgumentsAreAlwaysAnObject(t *testing.T) {
	for _, raw := range []string{`{"cmd":`, `[1]`, `null`, `{} {}`} {
		want(t, record.Session{Main: said(calling(raw))}, map[string]string{
			"steps.0.tool_calls.0.arguments": "{}", "steps.0.tool_calls.0.extra.raw_arguments": `"` +
				strings.ReplaceAll(raw, `"`, `\"`) + `"`,
		})
	}
	want(t, record.Session{Main: said(calling(`{"n": 12345678901234567890, "s": "\ud800<"}`))}, map[string]string{
		"steps.0.tool_calls.0.arguments": "{\"n\":12345678901234567890,\"s\":\"\ufffd<\"}",
	})
}

func TestAResultGoesWithItsOwnCall(t *testing.T) {
	main := said(calling("{}"), answer("same", "one"), calling("{}"), answer("same", "two"), answer("lost", "three"))
	want(t, record.Session{Main: main}, map[string]string{
		"steps.#.observation.results.#.content": `[["one"],["two"]]`,
		"steps.#.source":                        `["agent","agent","system"]`,
		"steps.2.message":                       `"three"`,
	})
}

func TestEachJobIsLinkedOnce(t *testing.T) {
	newJob := func(id string) record.Job {
		return record.Job{
			Job: &job.Job{ID: id, List: []job.Child{{Name: "a"}, {Name: "idle"}, {Name: "gone"}}},
			Children: map[string]*record.Child{
				"a": {Conversation: said(calling("{}"))}, "idle": {},
				"gone": {Conversation: record.Conversation{Problem: errors.New("deleted")}},
			},
		}
	}
	s := record.Session{
		Main: said(calling("{}"), answer("same", "tw-1-2/a ok"), calling("{}"), answer("same", "tw-1-2, tw-1.")),
		Jobs: []record.Job{newJob("tw-1"), newJob("tw-1-2"), newJob("tw-3")},
	}
	want(t, s, map[string]string{
		"steps.#.observation.results.0.subagent_trajectory_ref.#.trajectory_id": `[["tw-1-2/a"],["tw-1/a"],["tw-3/a"]]`,
		"subagent_trajectories.#.trajectory_id":                                 `["tw-1/a","tw-1-2/a","tw-3/a"]`,
		"extra.missing.0":                                                       `"tw-1/gone: deleted"`,
		"final_metrics.total_steps":                                             "3",
	})
}

func TestAnEmptySessionIsRefused(t *testing.T) {
	var out strings.Builder
	if err := Write(&out, record.Session{}, "v1"); err == nil || out.Len() > 0 {
		t.Errorf("got %v, and %q", err, out.String())
	}
}
