package llm_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

func TestMediaParts(t *testing.T) {
	t.Parallel()
	const leftOut = "was left out"
	for _, c := range []struct {
		style      llm.Style
		kind, want string
	}{
		{llm.OpenAIChat, "image/png", `{"type":"image_url","image_url":{"url":"data:image/png;base64,YWJj"}}`},
		{llm.OpenAIChat, llm.PDF, `{"type":"file","file":{"filename":"f","file_data":"data:application/pdf;base64,YWJj"}}`},
		{llm.OpenAIChat, "audio/wav", `{"type":"input_audio","input_audio":{"data":"YWJj","format":"wav"}}`},
		{llm.OpenAIChat, "audio/wave", `"format":"wav"`},
		{llm.OpenAIChat, "audio/mpeg", `{"type":"input_audio","input_audio":{"data":"YWJj","format":"mp3"}}`},
		{llm.OpenAIChat, "image/bmp", leftOut},
		{llm.OpenAIResponses, "image/png", `{"type":"input_image","image_url":"data:image/png;base64,YWJj","detail":"auto"}`},
		{llm.OpenAIResponses, llm.PDF, `{"type":"input_file","filename":"f","file_data":"data:application/pdf;base64,YWJj"}`},
		{llm.OpenAIResponses, "audio/wav", leftOut},
		{llm.OpenAIResponses, "audio/mpeg", leftOut},
		{llm.Anthropic, "image/png", `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"YWJj"}`},
		{
			llm.Anthropic, llm.PDF, `{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"YWJj"}`,
		},
		{llm.Anthropic, "audio/wav", leftOut},
		{llm.Anthropic, "audio/mpeg", leftOut},
	} {
		media, call := chat.Media{Name: "f", Type: c.kind, Data: []byte("abc")}, chat.NewCall("c", "ls", "{}")
		messages := append(opening(), user("", media),
			&chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}}, result(call, "ok", media))
		body := sent(t, c.style, "", "m", llm.Request{Messages: messages})
		if strings.Count(body.Raw, c.want) != 2 {
			t.Errorf("%+v: want it from both the user and the result, got %s", c, body)
		}
	}
}

func TestFailedResultIsTextOnly(t *testing.T) {
	t.Parallel()
	failed, lost := chat.NewCall("a", "ls", "{}"), chat.NewCall("b", "ls", "{}")
	r := result(failed, "", chat.Media{Type: "image/png", Data: []byte("png")})
	r.IsError = true
	body := sent(t, llm.Anthropic, "", "m",
		llm.Request{Messages: append(opening(), &chat.Message{Role: chat.Assistant, Calls: []chat.Call{failed, lost}}, r)})
	const want = `[["tool_result",true,["text"]],["tool_result",true,["text"]],["text"],["image"]]`
	got := body.Get("messages.2.content.#.[type,is_error,content.#.type]").Raw
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCallIDs(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		style                      llm.Style
		host, rule, calls, results string
	}{
		{
			llm.OpenAIChat, "api.mistral.ai", `^[a-zA-Z0-9]{9}$`, "messages.#.tool_calls.#.id|@flatten",
			"messages.#.tool_call_id",
		},
		{llm.OpenAIChat, "api.openai.com", `^.{1,40}$`, "messages.#.tool_calls.#.id|@flatten", "messages.#.tool_call_id"},
		{
			llm.OpenAIResponses, "", `^.{1,64}$`, `input.#(type=="function_call")#.call_id`,
			`input.#(type=="function_call_output")#.call_id`,
		},
		{llm.Anthropic, "", `^[\w-]{1,64}$`, "@dig:id", "@dig:tool_use_id"},
	} {
		req := llm.Request{Messages: awkward()}
		for _, id := range []string{"call_1234", strings.Repeat("x", 41), strings.Repeat("x", 65)} {
			call := chat.NewCall(id, "ls", "{}")
			req.Messages = append(req.Messages,
				&chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}}, result(call, "ok"))
		}
		body := sent(t, c.style, c.host, "m", req)
		var ids []string
		for _, id := range body.Get(c.calls).Array() {
			if !regexp.MustCompile(c.rule).MatchString(id.Str) || slices.Contains(ids, id.Str) {
				t.Errorf("%+v: %s is malformed or used twice", c, id)
			}
			ids = append(ids, id.Str)
		}
		calls, results := body.Get(c.calls).Raw, body.Get(c.results).Raw
		if len(ids) != 6 || calls != results {
			t.Errorf("%+v: calls %s have results %s", c, calls, results)
		}
	}
}
