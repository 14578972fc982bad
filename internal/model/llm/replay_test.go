package llm_test

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// sent returns the body with which a new client sends the request.
func sent(t *testing.T, style llm.Style, host, model string, req llm.Request) gjson.Result {
	t.Helper()
	var body []byte
	e := endpoint(host, func(w http.ResponseWriter, r *http.Request) {
		body, _ = io.ReadAll(r.Body)
		serving(200, emptyReply)(w, r)
	})
	e.Model = model
	mustStream(t, styles[style](e), req)
	return gjson.ParseBytes(body)
}

// TestReplay follows a reply from its stream, through storage, into the next request.
func TestReplay(t *testing.T) {
	t.Parallel()
	const (
		google     = "generativelanguage.googleapis.com"
		signatures = "messages.2.tool_calls.#.extra_content.google.thought_signature"
		reasonings = "messages.2.[reasoning_content,reasoning,reasoning_text,reasoning_details]"
		done       = `{"type":"response.output_item.done","item":`
		completed  = `{"type":"response.completed"}`
		fc         = done + `{"type":"function_call","id":"fc_1","call_id":"c","name":"ls","arguments":"{}"}}` + "\n"
		commentary = done + `{"type":"message","phase":"commentary","content":[{"text":"a"}]}}` + "\n"
		answer     = done + `{"type":"message","phase":"final_answer","content":[{"text":"b"}]}}` + "\n"
		encrypted  = done + `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"e"}}` + "\n"
		thinking   = `{"type":"content_block_start","index":0,"content_block":{"type":"thinking","signature":"s"}}
{"type":"content_block_stop","index":0}
{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"a"}}
{"type":"content_block_start","index":2,"content_block":{"type":"redacted_thinking","data":"d"}}
{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"c","name":"ls"}}
{"type":"message_stop"}`
		blocks = "messages.1.content.#.type"
	)
	ls := fragment(`"id":"a",`, "ls", "{}")
	detail := func(members string) string { return `"reasoning_details":[{` + members + `}]` }
	text := func(members string) string { return detail(`"type":"reasoning.text",` + members) }
	opaque := func(data string) string {
		return detail(`"type":"reasoning.encrypted","index":0,"data":"` + data + `"`)
	}
	details := deltas("stop", `"reasoning":"r",`+text(`"index":0,"text":"r","signature":""`),
		text(`"index":0,"signature":"s"`), ls)
	signed := deltas("stop", ls,
		`"tool_calls":[{"extra_content":{"google":{"thought_signature":"s"}}}]`, fragment(`"id":"b",`, "ls", "{}"))

	for _, c := range []struct {
		name             string
		style            llm.Style
		host, nextHost   string // the next ones are set for a switch
		model, nextModel string
		stream           string
		path, want       string
	}{
		{
			name:   "details",
			style:  llm.OpenAIChat,
			stream: details,
			path:   reasonings,
			want:   `[[{"index":0,"signature":"s","text":"r","type":"reasoning.text"}]]`,
		},
		{
			name:      "details of another model",
			style:     llm.OpenAIChat,
			nextModel: "other",
			stream:    details,
			path:      reasonings,
			want:      `["r"]`,
		},
		{
			name:     "details of another service",
			style:    llm.OpenAIChat,
			nextHost: "other.test",
			stream:   details,
			path:     reasonings,
			want:     `[]`,
		},
		{name: "interleaved details", style: llm.OpenAIChat, stream: deltas("stop", text(`"index":0,"text":"a"`),
			text(`"index":1,"text":"c"`), text(`"index":0,"text":"b"`), opaque("x"), text(`"index":0,"signature":"s"`), ls),
			path: "messages.2.reasoning_details.#.[text,signature,data]", want: `[["ab","s"],["c"],["x"]]`},
		{name: "details that share an index", style: llm.OpenAIChat,
			stream: deltas("stop", text(`"index":0,"text":"a"`), opaque("x"), opaque("y"),
				text(`"index":0,"text":"b","signature":"s"`), text(`"index":0,"text":"c","signature":"t"`), ls),
			path: "messages.2.reasoning_details.#.[text,signature,data]", want: `[["a"],["x"],["y"],["b","s"],["c","t"]]`},
		{name: "thought signature", style: llm.OpenAIChat, host: google, stream: signed, path: signatures, want: `["s"]`},
		{
			name:      "thought signature of another model",
			style:     llm.OpenAIChat,
			host:      google,
			nextModel: "other",
			stream:    signed,
			path:      signatures,
			want:      `["skip_thought_signature_validator"]`,
		},
		{
			name:     "thought signature of another service",
			style:    llm.OpenAIChat,
			host:     google,
			nextHost: "other.test",
			stream:   signed,
			path:     signatures,
			want:     `[]`,
		},
		{
			name:   "reasoning",
			style:  llm.OpenAIChat,
			stream: deltas("stop", `"reasoning_content":"","reasoning":"r"`, ls),
			path:   "messages.2.{reasoning,reasoning_content}",
			want:   `{"reasoning":"r"}`,
		},
		{
			name:   "reasoning_text",
			style:  llm.OpenAIChat,
			stream: deltas("stop", `"reasoning_text":"r"`, ls),
			path:   "messages.2.reasoning_text",
			want:   "r",
		},
		{name: "Groq takes none", style: llm.OpenAIChat, host: "api.groq.com", stream: details, path: reasonings, want: `[]`},
		{
			name:   "Mistral takes none",
			style:  llm.OpenAIChat,
			host:   "api.mistral.ai",
			stream: deltas("stop", `"reasoning_content":"r"`, ls),
			path:   reasonings,
			want:   `[]`,
		},
		{
			name:   "Mistral's own id",
			style:  llm.OpenAIChat,
			host:   "api.mistral.ai",
			stream: deltas("stop", fragment(`"id":"D681PevKs",`, "ls", "{}")),
			path:   "messages.3.tool_call_id",
			want:   "D681PevKs",
		},

		{
			name:   "commentary",
			style:  llm.OpenAIResponses,
			stream: encrypted + commentary + fc + completed,
			path:   "input.#.[encrypted_content,summary,phase,id]",
			want:   `[[],["e",[],"rs_1"],["commentary"],["fc_1"],[],[]]`,
		},
		{
			name:   "final answer",
			style:  llm.OpenAIResponses,
			stream: answer + completed,
			path:   "input.1.phase",
			want:   "final_answer",
		},
		{
			name:   "two messages",
			style:  llm.OpenAIResponses,
			stream: commentary + answer + completed,
			path:   "input.1.[phase,content]",
			want:   `["final_answer","a\n\nb"]`,
		},
		{
			name:   "nothing follows",
			style:  llm.OpenAIResponses,
			stream: commentary + encrypted + completed,
			path:   "input.#.id",
			want:   `[]`,
		},
		{
			name:   "not encrypted",
			style:  llm.OpenAIResponses,
			stream: done + `{"type":"reasoning","id":"rs_1"}}` + "\n" + fc + completed,
			path:   "input.#.id",
			want:   `[]`,
		},
		{
			name:      "another model",
			style:     llm.OpenAIResponses,
			nextModel: "other",
			stream:    encrypted + fc + completed,
			path:      "input.#.id",
			want:      `[]`,
		},
		{
			name:     "another service",
			style:    llm.OpenAIResponses,
			nextHost: "other.test",
			stream:   encrypted + fc + completed,
			path:     "input.#.id",
			want:     `[]`,
		},

		{
			name:   "in order",
			style:  llm.Anthropic,
			stream: thinking,
			path:   blocks,
			want:   `["thinking","text","redacted_thinking","tool_use"]`,
		},
		{
			name:      "another Claude",
			style:     llm.Anthropic,
			model:     "claude-opus-5",
			nextModel: "claude-sonnet-5",
			stream:    thinking,
			path:      "messages.1.content.0",
			want:      `{"type":"thinking","thinking":"","signature":"s"}`,
		},
		{
			name:      "another maker",
			style:     llm.Anthropic,
			model:     "glm-5",
			nextModel: "claude-sonnet-5",
			stream:    thinking,
			path:      blocks,
			want:      `["text","tool_use"]`,
		},
		{
			name:     "another service",
			style:    llm.Anthropic,
			nextHost: "other.test",
			stream:   thinking,
			path:     blocks,
			want:     `["text","tool_use"]`,
		},
	} {
		t.Run(string(c.style)+"/"+c.name, func(t *testing.T) {
			e := endpoint(c.host, serving(200, events(c.stream)))
			e.Model = cmp.Or(c.model, e.Model)
			stored, err := json.Marshal(mustStream(t, styles[c.style](e), llm.Request{Messages: opening()}))
			m := new(chat.Message)
			if err := cmp.Or(err, json.Unmarshal(stored, m)); err != nil {
				t.Fatal(err)
			}
			messages := append(opening(), m)
			for _, call := range m.Calls {
				messages = append(messages, result(call, "ok"))
			}
			body := sent(t, c.style, cmp.Or(c.nextHost, c.host), cmp.Or(c.nextModel, e.Model),
				llm.Request{Messages: append(messages, user("More"))})
			got := body.Get(c.path).String()
			if got != c.want {
				t.Errorf("got %s, want %s in %s", got, c.want, body)
			}
		})
	}
}
