// Package responses speaks OpenAI's Responses. Nothing is stored on the server:
// every request carries the conversation, with its reasoning encrypted.
package responses

import (
	"cmp"
	"encoding/json"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// New returns a client for the endpoint.
func New(e llm.Endpoint) llm.Client {
	d := &dialect{Endpoint: e, summary: "auto", ids: llm.IDRule{Longest: 64}}
	return llm.NewClient(e, llm.Wire{Style: llm.OpenAIResponses, Path: "/responses", List: "input"}, d)
}

type dialect struct {
	llm.Endpoint
	effortCap   llm.EffortCap
	summary     string // empty for an account that may not have summaries
	textResults bool   // a result cannot hold media
	ids         llm.IDRule

	custom []string // the tools that have been declared as custom
}

func (d *dialect) Fields(req llm.Request) []llm.Field {
	fields := []llm.Field{llm.May("store", false), llm.May("include", []string{"reasoning.encrypted_content"})}
	if len(req.Messages) > 0 && req.Messages[0].Role == chat.System {
		fields = append(fields, llm.Must("instructions", req.Messages[0].Content))
	}
	if req.MaxOutput > 0 {
		fields = append(fields, llm.May("max_output_tokens", max(req.MaxOutput, 16)))
	}
	if req.CacheKey != "" {
		fields = append(fields, llm.May("prompt_cache_key", req.CacheKey))
	}
	effort := d.effort(req.Think)
	if effort != "" {
		fields = append(fields, llm.Want("reasoning", struct {
			Effort  string `json:"effort"`
			Summary string `json:"summary,omitempty"`
		}{effort, d.summary}))
	}
	return fields
}

func (d *dialect) effort(level chat.Think) string {
	return d.effortCap.Apply(d.Effort(level, "xhigh"))
}

func (d *dialect) Adapt(req llm.Request, e *llm.Error) bool {
	switch {
	case d.effortCap.Learn(d.effort(req.Think), e):
		return true
	case e.Mentions("reasoning.summary", "reasoning summaries"):
		return llm.Learn(&d.summary, "")
	case d.ids.Tighten(e):
		return true
	case e.Mentions("output of tool call"):
		return llm.Learn(&d.textResults, true)
	}
	return false
}

func (d *dialect) Tool(t chat.ToolSpec) any {
	if t.FreeForm && d.takesCustom() {
		return d.customTool(t)
	}
	return struct {
		Type        string          `json:"type"`
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
		Strict      bool            `json:"strict"` // if left out, the model fills in every optional argument
	}{"function", t.Name, t.Description, t.Schema, false}
}

type item struct {
	Type      string          `json:"type"`
	ID        json.RawMessage `json:"id,omitempty"`
	Role      chat.Role       `json:"role,omitempty"`
	Content   any             `json:"content,omitempty"` // a string, or parts
	Phase     string          `json:"phase,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Input     *string         `json:"input,omitempty"`
	Output    any             `json:"output,omitempty"` // a string, or parts
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
	Filename string `json:"filename,omitempty"`
	FileData string `json:"file_data,omitempty"`
}

func (d *dialect) Items(x llm.Exchange) (items []any) {
	own := d.Made(x.Reply, llm.OpenAIResponses)
	calls, results := x.Paired(d.ids, own)
	reasoned, callTypes := false, map[string]string{}
	for _, p := range x.Parts(calls, own) {
		switch {
		case p.Signed != nil:
			items, reasoned = append(items, p.Signed), true
		case p.Call != nil:
			call := d.callItem(p.Call, reasoned)
			items, callTypes[call.CallID] = append(items, call), call.Type
		default:
			// As parts, the text would need the id, status and annotations of an output item.
			items = append(items, item{Type: "message", Role: chat.Assistant, Phase: x.Reply.Phase, Content: p.Text})
		}
	}
	for _, r := range results {
		output := item{Type: callTypes[r.CallID] + "_output", CallID: r.CallID, Output: r.Content}
		if len(r.Media) > 0 && !d.textResults {
			output.Output = content(&r)
		}
		items = append(items, output)
	}
	said := x.Said
	if d.textResults {
		said = append(llm.Attachments(results), said...)
	}
	if len(said) > 0 {
		items = append(items, item{Type: "message", Role: chat.User, Content: content(said...)})
	}
	return items
}

func content(messages ...*chat.Message) (parts []part) {
	for _, m := range messages {
		if !llm.Blank(m.Content) {
			parts = append(parts, part{Type: "input_text", Text: m.Content})
		}
		for _, media := range m.Media {
			switch {
			case llm.Takes(media):
				parts = append(parts, part{Type: "input_image", ImageURL: llm.DataURL(media), Detail: "auto"})
			case llm.Takes(media, llm.PDF):
				parts = append(parts, part{
					Type:     "input_file",
					Filename: cmp.Or(media.Name, "document.pdf"),
					FileData: llm.DataURL(media),
				})
			default:
				parts = append(parts, part{Type: "input_text", Text: llm.Placeholder(media)})
			}
		}
	}
	return parts
}
