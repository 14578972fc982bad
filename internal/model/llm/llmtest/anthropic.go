package llmtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// anthropicWire is Anthropic's Messages.
type anthropicWire struct{}

type anthropicRequest struct {
	envelope
	MaxTokens int `json:"max_tokens"`
	Thinking  struct {
		Type   string `json:"type"`
		Budget int    `json:"budget_tokens"`
	} `json:"thinking"`
	System   content `json:"system"`
	Messages []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Name         string          `json:"name"`
		Description  string          `json:"description"`
		Schema       json.RawMessage `json:"input_schema"`
		CacheControl json.RawMessage `json:"cache_control"`
	} `json:"tools"`
}

func (anthropicWire) parse(r *Request) error {
	var body anthropicRequest
	if err := decode(r, &body); err != nil {
		return err
	}
	system := Message{Role: "system"}
	if err := errors.Join(body.checkSettings(r.Header), system.fill(body.System, "text")); err != nil {
		return err
	}
	r.System = system.Text
	for _, t := range body.Tools {
		r.addTool(t.Name, t.Description, t.Schema)
	}
	for i, m := range body.Messages {
		want, add := User, r.addUserBlocks
		if i%2 == 1 {
			want, add = Assistant, r.addAssistantBlocks
		}
		if m.Role != want {
			return fmt.Errorf("messages.%d: roles must alternate between user and assistant, but found %q", i, m.Role)
		}
		if err := add(m.Content); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	return nil
}

func (body *anthropicRequest) checkSettings(header http.Header) error {
	switch {
	case header.Get("Anthropic-Version") == "":
		return errors.New("anthropic-version: header is required")
	case body.MaxTokens < 1:
		return errors.New("max_tokens: field required")
	case body.Thinking.Type == "enabled" && (body.Thinking.Budget < 1024 || body.Thinking.Budget >= body.MaxTokens):
		return errors.New("thinking.budget_tokens must be at least 1024, and less than max_tokens")
	case body.cacheMarkers() > 4:
		return errors.New("a maximum of 4 blocks with cache_control may be provided")
	}
	return nil
}

func (body *anthropicRequest) cacheMarkers() int {
	n := body.System.cacheMarkers()
	for _, t := range body.Tools {
		n += min(len(t.CacheControl), 1)
	}
	for _, m := range body.Messages {
		n += m.Content.cacheMarkers()
	}
	return n
}

func (c content) cacheMarkers() int {
	n := 0
	for _, p := range c {
		n += min(len(p.CacheControl), 1) + p.Content.cacheMarkers()
	}
	return n
}

// addUserBlocks adds a message for each leading result, and one for the rest.
func (r *Request) addUserBlocks(blocks content) error {
	rest := blocks
	for ; len(rest) > 0 && rest[0].Type == "tool_result"; rest = rest[1:] {
		m := Message{Role: Tool, CallID: rest[0].ToolUseID, IsError: rest[0].IsError}
		if err := m.fill(rest[0].Content, "text", "image", "document"); err != nil {
			return err
		}
		if m.IsError && len(m.Media) > 0 {
			return errors.New("all content must be type `text` if `is_error` is true")
		}
		r.Messages = append(r.Messages, m)
	}
	if len(rest) == 0 && len(blocks) > 0 {
		return nil
	}
	m := Message{Role: User}
	if err := m.fill(rest, "text", "image", "document"); err != nil {
		return err
	}
	return r.add(m)
}

func (r *Request) addAssistantBlocks(blocks content) error {
	m := Message{Role: Assistant}
	for _, b := range blocks {
		switch b.Type {
		case "thinking":
			if b.Thinking == nil || b.CacheControl != nil {
				return errors.New("a thinking block needs `thinking`, and takes no `cache_control`")
			}
			m.Reasoning = append(m.Reasoning, Reasoning{*b.Thinking, b.Signature})
		case "tool_use":
			m.Calls = append(m.Calls, ToolCall{b.ID, b.Name, string(b.Input)})
		default:
			if err := m.fill(content{b}, "text"); err != nil {
				return err
			}
		}
	}
	return r.add(m)
}

func (anthropicWire) overflow(tokens, window int) string {
	return fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window)
}

func (anthropicWire) errorBody(status int, code, message string) string {
	kind, details := "invalid_request_error", ""
	switch {
	case status == http.StatusUnauthorized:
		kind = "authentication_error"
	case status == http.StatusTooManyRequests:
		kind, details = "rate_limit_error", fmt.Sprintf(`,"details":{"error_code":%s}`, quote(code))
	case status == 529:
		kind = "overloaded_error"
	case status >= http.StatusInternalServerError:
		kind = "api_error"
	}
	return fmt.Sprintf(`{"type":"error","error":{"type":"%s","message":%s%s}}`, kind, quote(message), details)
}

func (anthropicWire) encoder(out *stream) encoder { return &anthropicEncoder{stream: out, index: -1} }

type anthropicEncoder struct {
	*stream
	index  int // of the open block
	called bool
}

func (e *anthropicEncoder) start(block string, args ...any) {
	e.stop()
	e.index++
	e.event("content_block_start", `"index":%d,"content_block":%s`, e.index, fmt.Sprintf(block, args...))
}

func (e *anthropicEncoder) delta(kind, member, value string) {
	e.event("content_block_delta", `"index":%d,"delta":{"type":"%s","%s":%s}`, e.index, kind, member, quote(value))
}

func (e *anthropicEncoder) stop() {
	if e.index >= 0 {
		e.event("content_block_stop", `"index":%d`, e.index)
	}
}

func (e *anthropicEncoder) begin() {
	r := e.request
	usage := fmt.Sprintf(`{"input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":0,`+
		`"output_tokens":1}`, r.Tokens-r.cached, r.cached)
	e.event("message_start", `"message":{"id":"%s","type":"message","role":"assistant","model":%s,`+
		`"content":[],"usage":%s}`, e.newID("msg"), quote(r.Model), usage)
	e.event("ping", "")
}

func (e *anthropicEncoder) reasoning(text, signature string) {
	e.start(`{"type":"thinking","thinking":"","signature":""}`)
	for word := range words(text) {
		e.delta("thinking_delta", "thinking", word)
	}
	e.delta("signature_delta", "signature", signature)
}

func (e *anthropicEncoder) text(text string) {
	e.start(`{"type":"text","text":""}`)
	for word := range words(text) {
		e.delta("text_delta", "text", word)
	}
}

func (e *anthropicEncoder) call(c ToolCall) {
	e.called = true
	e.start(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, quote(c.ID), quote(c.Name))
	for _, half := range halves(c.Arguments) {
		e.delta("input_json_delta", "partial_json", half)
	}
}

func (e *anthropicEncoder) end(atLimit bool) {
	reason := "end_turn"
	if atLimit {
		reason = "max_tokens"
	} else if e.called {
		reason = "tool_use"
	}
	e.stop()
	e.event("message_delta", `"delta":{"stop_reason":"%s"},"usage":{"output_tokens":%d}`, reason, e.output)
	e.event("message_stop", "")
}
