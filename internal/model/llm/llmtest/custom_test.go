package llmtest

import (
	"net/http"
	"strings"
	"testing"
)

func TestCustomToolsAreChecked(t *testing.T) {
	items := user + `,{"type":"custom_tool_call","id":"ctc_1","call_id":"c1","name":"p","input":"text"},
		{"type":"custom_tool_call_output","call_id":"c1","output":"result"}`
	tools := `,"tools":[{"type":"custom","name":"p"}]`
	for _, c := range []struct{ old, now, want string }{
		{},
		{"ctc_1", "fc_1", "begins with"},
		{`"input":"text"`, `"arguments":"{}"`, "needs input"},
		{"custom_tool_call_output", "function_call_output", "is answered by"},
		{`"type":"custom",`, `"type":"custom","parameters":{},`, "neither parameters"},
		{`"type":"custom",`, "", "unknown type"},
	} {
		change := func(s string) string { return strings.Replace(s, c.old, c.now, 1) }
		status, body := request{Responses, change(items), change(tools)}.send(t, start(t, Always(Say("ok")), Options{}))
		if (status == http.StatusOK) != (c.want == "") || !strings.Contains(body, c.want) {
			t.Errorf("%q as %q: %d %s", c.old, c.now, status, body)
		}
	}
}
