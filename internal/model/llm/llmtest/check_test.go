package llmtest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const (
	user      = `{"role":"user","content":"hi"}`
	assistant = `{"role":"assistant","content":"ok"}`
)

// A valid request in each style, with one of everything.
var (
	validChat = request{Chat, `{"role":"system","content":"Be brief."},` + user + `,
		{"role":"assistant","reasoning_content":"hm","tool_calls":[{"id":"c1","function":{"name":"read","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"c1","content":"result"},
		{"role":"user","content":[{"type":"text","text":"see"},{"type":"image_url","image_url":{"url":"data:image/png;base64,UE5H"}}]}`,
		`,"tools":[{"function":{"name":"ls","parameters":{}}}]`}

	validResponses = request{Responses, user + `,
		{"type":"message","role":"assistant","content":[{"type":"output_text","text":"ok"}]},
		{"type":"function_call","id":"fc_1","call_id":"c1","name":"read","arguments":"{}"},
		{"type":"function_call_output","call_id":"c1","output":"result"},
		{"role":"user","content":[{"type":"input_text","text":"see"},{"type":"input_image","image_url":"data:image/png;base64,UE5H"}]}`,
		`,"instructions":"Be brief.","max_output_tokens":16,"tools":[{"type":"function","name":"ls","parameters":{}}]`}

	validAnthropic = request{Anthropic, user + `,
		{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"read","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"result"},
			{"type":"text","text":"see"},{"type":"image","source":{"media_type":"image/png","data":"UE5H"}}]}`,
		`,"system":"Be brief.","thinking":{"type":"enabled","budget_tokens":1024},"tools":[{"name":"ls","input_schema":{}}]`}
)

func TestValidRequestsReadAlike(t *testing.T) {
	for _, valid := range []request{validChat, validResponses, validAnthropic} {
		s := start(t, Always(Say("ok")), Options{})
		status, body := valid.send(t, s)
		if status != http.StatusOK {
			t.Fatalf("%s: %d %s", valid.style, status, body)
		}
		r := s.Requests()[0]
		got := fmt.Sprintf("%s %s %d %s %s %s %s",
			r.System, r.Tools, r.Round(), r.Messages[1].Calls, r.LastResult(), r.Last().Text, r.Last().Media)
		want := "Be brief. [ls] 1 [{c1 read {}}] result see [{image/png PNG}]"
		if got != want {
			t.Errorf("%s: got %s, want %s", valid.style, got, want)
		}
	}
}

func TestViolations(t *testing.T) {
	all := []request{validChat, validResponses, validAnthropic}
	chat, responses, anthropic, openAI := all[:1], all[1:2], all[2:], all[:2]
	const marked = `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}},`
	for _, test := range []struct {
		in                []request
		old, broken, want string
	}{
		{all, `"hi"`, `"hi`, "malformed body"},
		{all, `"hi"`, `""`, "is empty"},
		{all, `"see"`, `""`, "must be non-empty"},
		{all, `"result"`, `""`, "is empty"},
		{all, `"ls"`, `"l s"`, "well-formed name"},
		{all, `"read"`, `""`, "has no name"},
		{all, `"c1"`, `"c:1"`, "ill-formed call id"},
		{all, `UE5H`, `!`, "base64"},
		{all, `,"tools"`, `,"stream":false,"tools"`, "only streams"},
		{all, `,"tools"`, `,"model":"","tools"`, "model is required"},
		{openAI, `"arguments":"{}"`, `"arguments":"{"`, "malformed arguments"},
		{openAI, `"arguments":"{}"`, `"arguments":""`, "malformed arguments"},
		{openAI, `"parameters":{}`, `"x":{}`, "a schema"},
		{openAI, user, user + `,{"role":"system","content":"late"}`, "only one, and first"},
		{openAI, user, `{"role":"robot","content":"hi"}`, "unknown role"},
		{[]request{{Chat, user, ""}}, user, assistant, "no user message"},

		{chat, `"tool_call_id":"c1"`, `"tool_call_id":"c2"`, `result "c2" has no call`},
		{chat, `{"role":"tool"`, user + `,{"role":"tool"`, `call "c1" has no result`},
		{chat, `"tool_calls":[`, `"tool_calls":[{"id":"c1","function":{"name":"ls","arguments":"{}"}},`, "duplicate call id"},
		{chat, `"c1"`, `"` + strings.Repeat("c", 41) + `"`, "ill-formed call id"},
		{chat, `"result"`, `[{"type":"image_url"}]`, "a tool message cannot hold"},
		{chat, validChat.extras, `,"tools":[]`, "empty list"},

		{responses, `"c1","output"`, `"c2","output"`, `result "c2" has no call`},
		{responses, `{"type":"function_call_output"`, user + `,{"type":"function_call_output"`, `call "c1" has no result`},
		{responses, user, `{"role":"developer","content":"too"},` + user, "only one, and first"},
		{responses, `"type":"message",`, ``, `needs "type":"message"`},
		{responses, `output_text`, `input_text`, "cannot hold"},
		{responses, `fc_1`, `call_1`, "begins with 'fc'"},
		{responses, `:16`, `:15`, "at least 16"},
		{responses, user, `{"type":"reasoning","id":"rs_1"},` + user, "required following item"},
		{responses, user, user + `,{"type":"reasoning","id":"rs_1","summary":[]}`, "encrypted_content"},

		{anthropic, `"tool_use_id":"c1"`, `"tool_use_id":"c2"`, `result "c2" has no call`},
		{anthropic, `{"type":"tool_result","tool_use_id":"c1","content":"result"},`, ``, `call "c1" has no result`},
		{anthropic, `{"type":"tool_result"`, marked + `{"type":"tool_result"`, "cannot hold"},
		{anthropic, user, user + "," + user, "must alternate"},
		{anthropic, `"input":{}`, `"input":"{}"`, "malformed arguments"},
		{anthropic, `1024`, `1023`, "budget_tokens"},
		{anthropic, `1024`, `2000`, "budget_tokens"},
		{anthropic, `,"tools"`, `,"max_tokens":0,"tools"`, "max_tokens"},
		{anthropic, `{"type":"image"`, strings.Repeat(marked, 5) + `{"type":"image"`, "maximum of 4"},
	} {
		for _, r := range test.in {
			r.messages = strings.ReplaceAll(r.messages, test.old, test.broken)
			r.extras = strings.ReplaceAll(r.extras, test.old, test.broken)
			s := start(t, Always(Say("ok")), Options{})
			status, body := r.send(t, s)
			if status != http.StatusBadRequest || !strings.Contains(gjson.Get(body, "error.message").Str, test.want) ||
				len(s.Violations()) != 1 || len(s.Requests()) != 0 {
				t.Errorf("%s with %s: want a violation about %q, got %d %.200s", r.style, test.broken, test.want, status, body)
			}
		}
	}
}

func TestSignatures(t *testing.T) {
	for style, test := range map[Style]struct{ path, reply string }{
		Responses: {
			`#(type=="response.output_item.done").item.encrypted_content`,
			`{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"hm"}],"encrypted_content":%q},
			{"type":"message","role":"assistant","content":"ok"}`,
		},
		Anthropic: {
			"0.delta.signature",
			`{"role":"assistant","content":[{"type":"thinking","thinking":"hm","signature":%q},{"type":"text","text":"ok"}]}`,
		},
	} {
		script := Always(Say("ok").Thinking("hm"))
		s, other := start(t, script, Options{}), start(t, script, Options{})
		_, stream := request{style, user, ""}.send(t, s)
		replay := user + "," + fmt.Sprintf(test.reply, gather(t, stream, test.path)) + "," + user
		want := func(what string, server *Server, messages string, accepted bool) {
			status, body := (request{style, messages, ""}).send(t, server)
			if (status == http.StatusOK) != accepted {
				t.Errorf("%s, %s: got %d %.200s", style, what, status, body)
			}
		}
		want("unchanged", s, replay, true)
		want("altered", s, strings.Replace(replay, `"hm"`, `"hm "`, 1), false)
		want("to another service", other, replay, false)
		want("after another history", s, strings.Replace(replay, `"hi"`, `"ho"`, 1), style == Responses)
	}
}

func TestOptionsRefuseWithNoViolation(t *testing.T) {
	unreasoned := validChat
	unreasoned.messages = strings.Replace(unreasoned.messages, `"reasoning_content":"hm",`, "", 1)
	for _, test := range []struct {
		opts              Options
		refused, accepted request
		want              string
	}{
		{Options{Window: 50}, validChat, request{Chat, user, ""}, "maximum context length is 50"},
		{Options{Window: 50}, validResponses, request{Responses, user, ""}, "exceeds the context window"},
		{Options{Window: 50}, validAnthropic, request{Anthropic, user, ""}, "prompt is too long"},
		{Options{NeedsReasoningContent: true}, unreasoned, validChat, "must be passed back"},
		{Options{RejectsReasoningContent: true}, validChat, unreasoned, "is unsupported"},
		{Options{NeedsAlternation: true}, validChat, validAnthropic, "after role 'tool'"},
		{Options{NeedsAlternation: true}, request{Chat, user + "," + user, ""}, request{Chat, user, ""}, "must alternate"},
		{Options{RejectsImages: true}, validResponses, request{Responses, user, ""}, "image input"},
	} {
		s := start(t, Always(Say("ok")), test.opts)
		_, body := test.refused.send(t, s)
		test.accepted.send(t, s)
		if !strings.Contains(body, test.want) || len(s.Rejected()) != 1 || len(s.Requests()) != 1 || len(s.Violations()) > 0 {
			t.Errorf("%+v: want one refusal about %q, got %.200s and the violations %q",
				test.opts, test.want, body, s.Violations())
		}
	}
	for key, want := range map[string]int{"dummy": http.StatusOK, "another": http.StatusUnauthorized} {
		status, _ := validChat.send(t, start(t, Always(Say("ok")), Options{Key: key}))
		if status != want {
			t.Errorf("a server with the key %q gave %d, want %d", key, status, want)
		}
	}
}
