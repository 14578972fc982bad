package llm_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

func deltas(finish string, members ...string) (lines string) {
	for _, m := range members {
		lines += `{"choices":[{"delta":{` + m + `},"finish_reason":""}]}` + "\n"
	}
	return lines + `{"choices":[{"delta":{},"finish_reason":"` + finish + `"}]}`
}

func fragment(head, name, arguments string) string {
	return fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]`, head, name, arguments)
}

type streamCase struct{ name, stream, want string }

func streamCases() map[llm.Style][]streamCase {
	const (
		call  = `{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","name":"ls",`
		start = `{"type":"content_block_start","index":0,"content_block":`
		delta = `{"type":"content_block_delta","index":0,"delta":`
		stop  = `{"type":"content_block_stop","index":0}`
	)
	ending := func(reason string) string {
		return "\n" + `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"}}`
	}
	return map[llm.Style][]streamCase{
		llm.OpenAIChat: {
			{
				"usage after the finish", deltas("stop", `"content":"a"`, `"content":"b"`) + "\n\n" +
					`{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_cache_hit_tokens":4}}`, "ab usage=9/2/4",
			},
			{
				"interleaved calls", deltas("stop", fragment(`"index":0,"id":"a",`, "ls", "{"),
					fragment(`"index":1,"id":"b",`, "rg", ""), fragment(`"index":0,"id":"",`, "", "}")), " ls{} rg{}",
			},
			{
				"index always zero", deltas("stop", fragment(`"index":0,"id":"a",`, "ls", `{"a":1}`),
					fragment(`"index":0,"id":"b",`, "ls", "{"), fragment(`"index":0,`, "", "}")), ` ls{"a":1} ls{}`,
			},
			{
				"no index or id", deltas("stop", fragment("", "ls", `{"a":1}`), fragment("", "ls", `{"a":2}`)),
				` ls{"a":1} ls{"a":2}`,
			},
			{
				"one id for two", deltas("stop", fragment(`"index":0,"id":"a",`, "ls", ""),
					fragment(`"index":1,"id":"a",`, "rg", "")), " ls{} rg{}",
			},
			{
				"arguments as an object",
				deltas("tool_calls", `"tool_calls":[{"function":{"name":"ls","arguments":{"a":1}}}]`), ` ls{"a":1}`,
			},
			{"malformed arguments", deltas("tool_calls", fragment("", "ls", "{oops")), " ls{oops"},
			{
				"cut in a call", deltas("model_length", fragment(`"id":"a",`, "ls", "{}"), fragment(`"id":"b",`, "rg", `{"a`)),
				" ls{} stop=1",
			},
			{"refusal", deltas("stop", `"refusal":"no"`, fragment("", "ls", "{}")), "no stop=2"},
			{"reasoning sent twice", deltas("stop", `"reasoning_content":"r","reasoning":"r"`, `"content":"a"`), "[r]a"},
			{
				"content as parts", deltas("stop",
					`"content":[{"type":"thinking","thinking":[{"type":"text","text":"r"}]},{"type":"text","text":"a"}]`), "[r]a",
			},
			{
				"details", deltas("stop", `"reasoning_details":[{"type":"t","index":0,"text":"a"}]`,
					`"reasoning_details":[{"type":"t","index":0,"text":"b","signature":"s"}]`),
				`[[{"index":0,"signature":"s","text":"ab","type":"t"}]]`,
			},
			{
				"split tags", deltas("stop", `"content":"\n<th"`, `"content":"ink>a<b</thi"`,
					`"content":"nk>\n"`, `"content":"\nc"`), "[a<b]c",
			},
			{"no opening tag", deltas("stop", `"content":"r\n</think>\n\na"`), "[r]a"},
			{"tags in the answer", deltas("stop", `"content":"use <think>x</think>"`), "use <think>x</think>"},
			{"almost a tag", deltas("stop", `"content":"<th"`), "<th"},
			{"no finish", deltas("", `"content":"a"`, fragment("", "ls", "{}")), "a fault=1"},
			{"damaged event", `{"choices":[`, " fault=1"},
			{"error within", deltas("", `"content":"a"`) + "\n" + `{"error":{"code":502,"message":"gone"}}`, "a fault=1"},
			{"network error", deltas("network_error"), " fault=1"},
			{"out of resources", deltas("insufficient_system_resource"), " fault=1"},
			{"finished by an error", deltas("error", `"content":"a"`), "a fault=1"},
			{"filtered", deltas("content_filter", fragment("", "ls", "{}")), " stop=2"},
			{"cut in the text", deltas("length", `"content":"a"`), "a stop=1"},
			{
				"usage in the choice",
				`{"choices":[{"finish_reason":"stop","usage":{"prompt_tokens":9,"completion_tokens":2,"cached_tokens":4}}]}`,
				" usage=9/2/4",
			},
			{
				"usage in both places", `{"choices":[{"finish_reason":"stop","usage":{"prompt_tokens":9,"cached_tokens":4}}]}` +
					"\n" + `{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2}}`, " usage=9/2/4",
			},
			{"no choices at first", `{"choices":[],"error":null}` + "\n" + deltas("", `"content":"a"`) + "\n[DONE] ", "a"},
			{
				"null id and name", deltas("stop", fragment(`"id":"a",`, "ls", "{"),
					`"tool_calls":[{"id":null,"function":{"name":null,"arguments":"}"}}]`), " ls{}",
			},
			{
				"overflow upstream", `{"choices":[],"error":{"code":400,"message":"x","metadata":{"raw":"Prompt is too long"}}}`,
				" fault=5",
			},
			{"no room", deltas("model_context_window_exceeded"), " fault=5"},
		},
		llm.OpenAIResponses: {
			{"reasoning and a call", `{"type":"response.reasoning_summary_text.delta","delta":"r"}
{"type":"keepalive"}
{"type":"response.output_item.done","item":{"type":"reasoning","id":"rs","status":"completed","encrypted_content":"e"}}
` + call + `"arguments":"{}"}}
{"type":"response.completed","response":{"usage":{"input_tokens":9,"output_tokens":2,"input_tokens_details":{"cached_tokens":4}}}}`,
				`[r{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"e"}] ls{} usage=9/2/4`},
			{"completed in mid-call", call + `"arguments":"{\"a"}}` + "\n" + `{"type":"response.completed"}`, " stop=1"},
			{
				"malformed arguments", call + `"id":"fc_1","arguments":"{\"a"}}` + "\n" + `{"type":"response.completed"}`, ` ls{"a`,
			},
			{
				"items only at the end",
				`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"a"}]}]}}`, "a",
			},
			{
				"filtered", `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`,
				" stop=2",
			},
			{
				"overflow", `{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"x"}}}`,
				" fault=5",
			},
			{
				"cut in the text",
				`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`, " stop=1",
			},
			{
				"refusal",
				`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"type":"refusal","refusal":"no"}]}]}}`, "no stop=2",
			},
			{"no finish", call + `"arguments":"{}"}}`, " fault=1"},
			{
				"server error", `{"type":"response.failed","response":{"error":{"code":"server_error","message":"x"}}}`, " fault=1",
			},
			{"flat error", `{"type":"error","code":"rate_limit_exceeded","message":"x"}`, " fault=2"},
			{"nested error", `{"type":"error","error":{"code":"server_is_overloaded","message":"x"}}`, " fault=1"},
		},
		llm.Anthropic: {
			{"usage",
				`{"type":"message_start","message":{"usage":{"input_tokens":3,"cache_read_input_tokens":4,"cache_creation_input_tokens":2,"output_tokens":1}}}
{"type":"ping"}
{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":2,"input_tokens":null}}`,
				" usage=9/2/4"},
			{
				"omitted thinking", start + `{"type":"thinking"}}` + "\n" + delta + `{"signature":"s"}}` +
					"\n" + stop + ending("end_turn"), `[{"type":"thinking","thinking":"","signature":"s"}]`,
			},
			{
				"redacted thinking", start + `{"type":"redacted_thinking","data":"d"}}` + ending("pause_turn"),
				`[{"type":"redacted_thinking","data":"d"}] stop=3`,
			},
			{"no input", start + `{"type":"tool_use","name":"ls"}}` + "\n" + stop + ending("tool_use"), " ls{}"},
			{"refusal", start + `{"type":"tool_use","name":"ls"}}` + ending("refusal"), " stop=2"},
			{
				"cut in a call", start + `{"type":"tool_use","name":"ls"}}` + "\n" + delta +
					`{"partial_json":"{"}}` + ending("max_tokens"), " stop=1",
			},
			{"window full", delta + `{"type":"text_delta","text":"a"}}` + ending("model_context_window_exceeded"), "a stop=1"},
			{"stop sequence", `{"type":"unheard_of"}` + ending("stop_sequence"), ""},
			{"API error", `{"type":"error","error":{"type":"api_error"}}`, " fault=1"},
			{
				"overloaded", delta + `{"type":"text_delta","text":"a"}}` + "\n" +
					`{"type":"error","error":{"type":"overloaded_error"}}`, "a fault=1",
			},
		},
	}
}

// assemble outlines the reply to a stream, and checks what holds for every reply.
func assemble(t *testing.T, style llm.Style, stream string) (outline string) {
	t.Helper()
	c := styles[style](endpoint("", serving(200, stream)))
	reply, err := c.Stream(t.Context(), llm.Request{Messages: opening()}, ignore)
	m := reply.Message
	if m == nil && err != nil {
		m = new(chat.Message)
	}
	if _, err := json.Marshal(m); err != nil {
		t.Errorf("the reply cannot be stored: %v", err)
	}
	for _, r := range m.Reasoning {
		outline += "[" + r.Text + string(r.Signed) + "]"
	}
	outline += m.Content
	ids := map[string]bool{"": true}
	for _, call := range m.Calls {
		if ids[call.ID] || err != nil {
			t.Errorf("call %+v has no id of its own, or came with an error: %v", call, err)
		}
		ids[call.ID] = true
		outline += " " + call.Name + call.Arguments
	}
	u := m.Usage
	if u.Input > 0 {
		outline += fmt.Sprintf(" usage=%d/%d/%d", u.Input, u.Output, u.Cached)
	}
	if reply.Stop != llm.StopDone {
		outline += fmt.Sprint(" stop=", reply.Stop)
	}
	if e, ok := errors.AsType[*llm.Error](err); ok {
		return outline + fmt.Sprint(" fault=", e.Fault)
	}
	mustStream(t, c, llm.Request{Messages: append(opening(), m, user("More"))})
	return outline
}

func TestAssembly(t *testing.T) {
	t.Parallel()
	for style, cases := range streamCases() {
		for _, c := range cases {
			t.Run(string(style)+"/"+c.name, func(t *testing.T) {
				plain := events(c.stream)
				odd := ": ping\r\n\r\n" + strings.NewReplacer("\n", "\r\n", "data: ", "data:").Replace(plain)
				for _, stream := range []string{plain, odd} {
					got := assemble(t, style, stream)
					if got != c.want {
						t.Errorf("got %q, want %q", got, c.want)
					}
				}
			})
		}
	}
}

func TestReplySize(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", 2<<20)
	got := assemble(t, llm.OpenAIChat, events(deltas("stop", `"content":"`+large+`"`)))
	if got != large {
		t.Errorf("a long line came to %d bytes, want %d", len(got), len(large))
	}
	c := styles[llm.OpenAIChat](endpoint("", serving(200, "data: "+strings.Repeat(large, 17))))
	_, err := c.Stream(t.Context(), llm.Request{Messages: opening()}, ignore)
	if !strings.Contains(fmt.Sprint(err), "32 MiB") {
		t.Errorf("got %v, want the limit named", err)
	}
}

func fuzzStream(f *testing.F, style llm.Style) {
	for _, c := range streamCases()[style] {
		f.Add(c.stream)
	}
	f.Fuzz(func(t *testing.T, lines string) { assemble(t, style, events(lines)) })
}

func FuzzChatStream(f *testing.F)      { fuzzStream(f, llm.OpenAIChat) }
func FuzzResponsesStream(f *testing.F) { fuzzStream(f, llm.OpenAIResponses) }
func FuzzMessagesStream(f *testing.F)  { fuzzStream(f, llm.Anthropic) }
