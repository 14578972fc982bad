// Package anthropic speaks Anthropic's Messages.
package anthropic

import (
	"strconv"
	"strings"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// defaultOutput is sent as max_tokens, which this API requires, when the model's own
// limit is unknown. A model with a lower limit rejects it, and the client then lowers
// it.
const defaultOutput = 32000

// New returns a client for the endpoint.
func New(e llm.Endpoint) llm.Client {
	d := &dialect{Endpoint: e, highest: "max", marksCache: true, eager: e.On("anthropic.com")}
	wire := llm.Wire{Style: llm.Anthropic, Path: "/v1/messages", List: "messages", MaxOutput: defaultOutput}
	return llm.NewClient(e, wire, d)
}

type dialect struct {
	llm.Endpoint
	highest    string // the effort for the highest think level
	marksCache bool
	eager      bool                 // ask for arguments as they are written, so that a long call is not a long silence
	learnt     *llm.ThinkingSupport // set once the server has rejected the first choice
	// thinkingOffAt identifies, by its last message, a request that must go without
	// thinking: the server refuses thinking when the calls being answered were made
	// without it.
	thinkingOffAt *chat.Message
}

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

func (d *dialect) Fields(req llm.Request) []llm.Field {
	fields := []llm.Field{llm.Must("max_tokens", req.MaxOutput)}
	if len(req.Messages) > 0 && req.Messages[0].Role == chat.System && !llm.Blank(req.Messages[0].Content) {
		fields = append(fields, llm.Must("system", d.markCache([]block{{Type: "text", Text: req.Messages[0].Content}})))
	}
	if req.Think == chat.ThinkOff || d.thinkingOffAt == lastOf(req) {
		return fields
	}
	support := d.support()
	budget := min(llm.Budget(req.Think), req.MaxOutput*3/4)
	if support.Adaptive {
		// Unless asked, newer models send no text of their thinking.
		fields = append(fields, llm.Want("thinking", thinking{Type: "adaptive", Display: "summarized"}))
	} else if support.Budget && budget >= 1024 {
		fields = append(fields, llm.Want("thinking", thinking{Type: "enabled", Budget: budget}))
	}
	if support.Adaptive && support.Effort {
		fields = append(fields, llm.Want("output_config", map[string]string{"effort": llm.Effort(req.Think, d.highest)}))
	}
	return fields
}

func lastOf(req llm.Request) *chat.Message {
	if len(req.Messages) == 0 {
		return nil
	}
	return req.Messages[len(req.Messages)-1]
}

func (d *dialect) support() llm.ThinkingSupport {
	if d.learnt != nil {
		return *d.learnt
	}
	if d.Thinking != nil {
		if listed, ok := d.Thinking(); ok {
			return listed
		}
	}
	adaptive := adaptiveByName(d.Model)
	return llm.ThinkingSupport{Budget: !adaptive, Adaptive: adaptive, Effort: adaptive}
}

// adaptiveByName reports whether the model is a Claude from 4.6 on.
func adaptiveByName(model string) bool {
	_, name, isClaude := strings.Cut(strings.ToLower(model), "claude")
	var version []int
	for _, digits := range strings.FieldsFunc(name, func(r rune) bool { return r < '0' || r > '9' }) {
		if len(digits) > 2 { // a date
			break
		}
		n, _ := strconv.Atoi(digits)
		version = append(version, n)
	}
	return isClaude && (len(version) == 0 || version[0] > 4 || version[0] == 4 && len(version) > 1 && version[1] >= 6)
}

func (d *dialect) Adapt(req llm.Request, e *llm.Error) bool {
	switch {
	case e.Mentions("cache_control"):
		return llm.Learn(&d.marksCache, false)
	case e.Mentions("eager_input_streaming"):
		return llm.Learn(&d.eager, false)
	case req.Think == chat.ThinkOff:
	case e.Mentions("expected `thinking`", "must start with a thinking block", "reasoning_content is missing"):
		return llm.Learn(&d.thinkingOffAt, lastOf(req))
	case d.learnt == nil && e.Mentions("thinking") && e.Mentions("not supported", "adaptive"):
		adaptive := !d.support().Adaptive
		d.learnt = &llm.ThinkingSupport{Budget: !adaptive, Adaptive: adaptive, Effort: adaptive}
		return true
	case e.Mentions("effort"):
		if req.Think == chat.ThinkMax && llm.Learn(&d.highest, "high") {
			return true
		}
		d.learnt = new(d.support())
		return llm.Learn(&d.learnt.Effort, false)
	}
	return false
}
