// Package anthropic speaks Anthropic's Messages.
package anthropic

import (
	"cell/internal/chat"
	"cell/internal/model/llm"
)

// defaultOutput is sent as max_tokens, which this API requires, when the model's own
// limit is unknown. A model with a lower limit rejects it, and the client then lowers
// it.
const defaultOutput = 32000

// New returns a client for the endpoint.
func New(e llm.Endpoint) llm.Client {
	d := &dialect{Endpoint: e, eager: e.On("anthropic.com")}
	d.cache, d.ids = llm.CacheMarks{On: true, Hour: e.HourCache}, llm.IDRule{Longest: 64}
	wire := llm.Wire{Style: llm.Anthropic, Path: "/v1/messages", List: "messages", MaxOutput: defaultOutput}
	return llm.NewClient(e, wire, d)
}

type dialect struct {
	llm.Endpoint
	thinkingLessons
	cache llm.CacheMarks
	ids   llm.IDRule
	eager bool // ask for arguments as they are written, so that a long call is not a long silence
}

func (d *dialect) Fields(req llm.Request) []llm.Field {
	fields := []llm.Field{llm.Must("max_tokens", req.MaxOutput)}
	if len(req.Messages) > 0 && req.Messages[0].Role == chat.System && !llm.Blank(req.Messages[0].Content) {
		fields = append(fields, llm.Must("system", d.markCache([]block{{Type: "text", Text: req.Messages[0].Content}})))
	}
	return append(fields, d.thinking(req)...)
}

func lastOf(req llm.Request) *chat.Message {
	if len(req.Messages) == 0 {
		return nil
	}
	return req.Messages[len(req.Messages)-1]
}

func (d *dialect) Adapt(req llm.Request, e *llm.Error) bool {
	switch {
	case e.Mentions("cache_control"):
		return d.cache.Lessen()
	case d.ids.Tighten(e):
		return true
	case e.Mentions("eager_input_streaming"):
		return llm.Learn(&d.eager, false)
	}
	return d.adaptThinking(req, e)
}
