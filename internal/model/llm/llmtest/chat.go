package llmtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// chatWire is OpenAI's Chat Completions.
type chatWire struct{ openAIErrors }

type chatRequest struct {
	envelope
	Messages []chatMessage `json:"messages"`
	Tools    []struct {
		Function function `json:"function"`
	} `json:"tools"`
}

// function is a tool's definition in the OpenAI styles.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

type chatMessage struct {
	Role      string  `json:"role"`
	Content   content `json:"content"`
	Reasoning *string `json:"reasoning_content"`
	CallID    string  `json:"tool_call_id"`
	Calls     []struct {
		ID       string                           `json:"id"`
		Function struct{ Name, Arguments string } `json:"function"`
	} `json:"tool_calls"`
}

func (chatWire) parse(r *Request) error {
	var body chatRequest
	if err := decode(r, &body); err != nil {
		return err
	}
	if body.Tools != nil && len(body.Tools) == 0 {
		return errors.New("tools must not be an empty list")
	}
	for _, t := range body.Tools {
		r.addTool(t.Function.Name, t.Function.Description, t.Function.Parameters)
	}
	for _, in := range body.Messages {
		m := Message{Role: in.Role, CallID: in.CallID}
		if in.Reasoning != nil {
			m.Reasoning = []Reasoning{{Text: *in.Reasoning}}
		}
		for _, c := range in.Calls {
			m.Calls = append(m.Calls, ToolCall{c.ID, c.Function.Name, c.Function.Arguments})
		}
		kinds := []string{"text"}
		if m.Role == User {
			kinds = append(kinds, "image_url", "file", "input_audio")
		}
		if err := m.fill(in.Content, kinds...); err != nil {
			return err
		}
		if err := r.add(m); err != nil {
			return err
		}
	}
	return nil
}

func (chatWire) overflow(tokens, window int) string {
	return fmt.Sprintf("This model's maximum context length is %d tokens. However, "+
		"your messages resulted in %d tokens.", window, tokens)
}

// openAIErrors is the error shape of both OpenAI styles.
type openAIErrors struct{}

func (openAIErrors) errorBody(status int, code, message string) string {
	kind := "invalid_request_error"
	switch {
	case code == "insufficient_quota":
		kind = code
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return fmt.Sprintf(`{"error":{"message":%s,"type":"%s","code":%s}}`, quote(message), kind, quote(code))
}

func (chatWire) encoder(out *stream) encoder {
	head := fmt.Sprintf(`"id":"%s","object":"chat.completion.chunk","model":%s`,
		out.newID("chatcmpl"), quote(out.request.Model))
	return &chatEncoder{stream: out, head: head}
}

type chatEncoder struct {
	*stream
	head  string // the members that every chunk repeats
	calls int
}

func (e *chatEncoder) delta(members string, args ...any) {
	e.data(`{%s,"choices":[{"index":0,"delta":{%s},"finish_reason":null}]}`, e.head, fmt.Sprintf(members, args...))
}

func (e *chatEncoder) begin() { e.delta(`"role":"assistant","content":""`) }

func (e *chatEncoder) reasoning(text, _ string) {
	for word := range words(text) {
		e.delta(`"reasoning_content":%s`, quote(word))
	}
}

func (e *chatEncoder) text(text string) {
	for word := range words(text) {
		e.delta(`"content":%s`, quote(word))
	}
}

func (e *chatEncoder) call(c ToolCall) {
	e.delta(`"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":""}}]`,
		e.calls, quote(c.ID), quote(c.Name))
	for _, half := range halves(c.Arguments) {
		e.delta(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, e.calls, quote(half))
	}
	e.calls++
}

func (e *chatEncoder) end(atLimit bool) {
	reason := "stop"
	if atLimit {
		reason = "length"
	} else if e.calls > 0 {
		reason = "tool_calls"
	}
	e.data(`{%s,"choices":[{"index":0,"delta":{},"finish_reason":"%s"}]}`, e.head, reason)
	e.data(`{%s,"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d}}}`,
		e.head, e.request.Tokens, e.output, e.request.Tokens+e.output, e.request.cached)
	e.data("[DONE]")
}
