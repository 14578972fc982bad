package main

import (
	"fmt"
	"strings"
)

// A reply is a call of a tool or, without one, the text "hi". Its usage is small
// and constant, so that no program starts to compact.
type reply struct {
	id         int
	tool, args string
}

// encoder returns the wire format of the endpoint whose path ends in name, or nil.
func encoder(name string) func(reply) string {
	switch name {
	case "completions":
		return reply.chat
	case "responses":
		return reply.responses
	case "messages":
		return reply.anthropic
	}
	return nil
}

func (r reply) chat() string {
	delta, finish := `"content":"hi"`, "stop"
	if r.tool != "" {
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%q,`+
			`"arguments":%q}}]`, r.id, r.tool, r.args)
		finish = "tool_calls"
	}
	head := fmt.Sprintf(`data: {"id":"c%d","object":"chat.completion.chunk","created":1,"model":"mock",`+
		`"choices":[{"index":0,`, r.id)
	return head + `"delta":{"role":"assistant",` + delta + `},"finish_reason":null}]}` + "\n\n" +
		head + `"delta":{},"finish_reason":"` + finish +
		`"}],"usage":{"prompt_tokens":100,"completion_tokens":5,"total_tokens":105}}` + "\n\n" +
		"data: [DONE]\n\n"
}

func (r reply) responses() string {
	id, kind, delta := fmt.Sprint("msg_", r.id), "output_text", "hi"
	item := fmt.Sprintf(`"type":"message","id":%q,"role":"assistant"`, id)
	empty, full := `"content":[]`, `"content":[{"type":"output_text","text":"hi","annotations":[]}]`
	if r.tool != "" {
		id, kind, delta = fmt.Sprint("fc_", r.id), "function_call_arguments", r.args
		item = fmt.Sprintf(`"type":"function_call","id":%q,"call_id":"call_%d","name":%q`, id, r.id, r.tool)
		empty, full = `"arguments":""`, fmt.Sprintf(`"arguments":%q`, r.args)
	}
	done := fmt.Sprintf(`{%s,%s,"status":"completed"}`, item, full)
	head := fmt.Sprintf(`"id":"resp_%d","object":"response","created_at":1,"model":"mock"`, r.id)
	var s stream
	s.event("response.created", `,"response":{%s,"status":"in_progress","output":[]}`, head)
	s.event("response.output_item.added", `,"output_index":0,"item":{%s,%s}`, item, empty)
	s.event("response."+kind+".delta", `,"item_id":%q,"output_index":0,"content_index":0,"delta":%q`, id, delta)
	s.event("response.output_item.done", `,"output_index":0,"item":%s`, done)
	s.event("response.completed",
		`,"response":{%s,"status":"completed","output":[%s],"usage":{"input_tokens":100,"output_tokens":5,`+
			`"total_tokens":105}}`, head, done)
	return s.String()
}

func (r reply) anthropic() string {
	block, delta, stop := `"type":"text","text":""`, `"type":"text_delta","text":"hi"`, "end_turn"
	if r.tool != "" {
		block = fmt.Sprintf(`"type":"tool_use","id":"toolu_%d","name":%q,"input":{}`, r.id, r.tool)
		delta, stop = fmt.Sprintf(`"type":"input_json_delta","partial_json":%q`, r.args), "tool_use"
	}
	var s stream
	s.event("message_start", `,"message":{"id":"msg_%d","type":"message","role":"assistant","model":"mock",`+
		`"content":[],"stop_reason":null,"usage":{"input_tokens":100,"output_tokens":1}}`, r.id)
	s.event("content_block_start", `,"index":0,"content_block":{%s}`, block)
	s.event("content_block_delta", `,"index":0,"delta":{%s}`, delta)
	s.event("content_block_stop", `,"index":0`)
	s.event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":5}`, stop)
	s.event("message_stop", "")
	return s.String()
}

type stream struct{ strings.Builder }

// event adds a named event, whose JSON has the formatted members after its type.
func (s *stream) event(name, members string, args ...any) {
	fmt.Fprintf(s, "event: %s\ndata: {\"type\":%q%s}\n\n", name, name, fmt.Sprintf(members, args...))
}
