package openaichat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

type message struct {
	Role    chat.Role `json:"role"`
	Content any       `json:"content"` // a string, or parts
	Calls   []call    `json:"tool_calls,omitempty"`
	CallID  string    `json:"tool_call_id,omitempty"`

	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningText    string          `json:"reasoning_text,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
}

type call struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function chat.Function   `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type part struct {
	Type  string          `json:"type"`
	Text  string          `json:"text,omitempty"`
	Image attachment      `json:"image_url,omitzero"`
	File  attachment      `json:"file,omitzero"`
	Audio *audio          `json:"input_audio,omitempty"`
	Cache json.RawMessage `json:"cache_control,omitempty"`
}

type attachment struct {
	URL  string `json:"url,omitempty"`
	Name string `json:"filename,omitempty"`
	Data string `json:"file_data,omitempty"`
}

type audio struct {
	Data   []byte `json:"data"`
	Format string `json:"format"`
}

// skipSignature is Gemini's placeholder signature, which makes it accept a call that
// another model made.
const skipSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func (d *dialect) Tool(t chat.ToolSpec) any {
	type function struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
	}
	return struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}{"function", function{t.Name, t.Description, t.Schema}}
}

func (d *dialect) Items(x llm.Exchange) (items []any) {
	var last *message
	add := func(m message) { items, last = append(items, &m), &m }
	if x.System != "" {
		add(message{Role: chat.System, Content: x.System})
		d.markCache(last)
	}
	calls, results := x.Paired(d.ids, d.Made(x.Reply, llm.OpenAIChat))
	if x.Reply != nil {
		add(d.reply(x.Reply, calls))
	}
	for _, r := range results {
		add(message{Role: chat.Tool, CallID: r.CallID, Content: r.Content})
	}
	said := append(llm.Attachments(results), x.Said...)
	switch {
	case len(said) > 0:
		if d.alternates && len(results) > 0 {
			add(message{Role: chat.Assistant, Content: "I have the results."})
		}
		add(message{Role: chat.User, Content: d.merge(said)})
	case len(results) == 0 && !x.Last: // servers want a user message before every reply
		add(message{Role: chat.User, Content: "Continue."})
	}
	if x.Recent && last != nil && last.Role != chat.Assistant {
		d.markCache(last)
	}
	return items
}

func (d *dialect) reply(m *chat.Message, calls []chat.Call) message {
	out := message{Role: chat.Assistant, Content: m.Content}
	own := m.Service == d.service
	signed := d.Made(m, llm.OpenAIChat)
	for _, c := range calls {
		if !signed {
			c.Signed = nil
		}
		out.Calls = append(out.Calls, call{c.ID, "function", c.Function, c.Signed})
	}
	if d.signsCalls && len(calls) > 0 && out.Calls[0].Extra == nil {
		out.Calls[0].Extra = json.RawMessage(skipSignature)
	}

	// Tags go back if they led to calls, unless a signature or a required field stands for them.
	tagsBack := signed && len(calls) > 0 && !d.signsCalls && (d.replay == asReceived || d.replay == never)
	var text, field string
	for _, r := range m.Reasoning {
		if tagsBack && llm.Tagged(r) != "" {
			out.Content = llm.Tagged(r) + "\n\n" + m.Content
			continue
		}
		text, field = text+r.Text, cmp.Or(field, r.Field)
		if signed && d.replay != never && r.Signed != nil {
			out.ReasoningDetails = r.Signed
		}
	}
	switch {
	case d.replay == always:
		out.ReasoningContent = &text
	case d.replay == neverEmpty:
		out.ReasoningContent = new(cmp.Or(text, "(none)"))
	case d.replay == never, !own, text == "", out.ReasoningDetails != nil:
	case field == "reasoning_content":
		out.ReasoningContent = &text
	case field == "reasoning":
		out.Reasoning = text
	case field == "reasoning_text":
		out.ReasoningText = text
	}
	return out
}

// merge joins neighbouring user messages into one content: a plain string, which every
// server takes, or a list of parts if there is media.
func (d *dialect) merge(said []*chat.Message) any {
	var parts []part
	for _, m := range said {
		if !llm.Blank(m.Content) {
			parts = append(parts, part{Type: "text", Text: m.Content})
		}
		for _, media := range m.Media {
			parts = append(parts, d.mediaPart(media))
		}
	}
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p.Text
	}
	if slices.Contains(texts, "") {
		return parts
	}
	return strings.Join(texts, "\n\n")
}

func (d *dialect) mediaPart(m chat.Media) part {
	switch {
	case llm.Takes(m), llm.Takes(m, llm.PDF) && d.On("googleapis.com"): // Gemini rejects a file part
		return part{Type: "image_url", Image: attachment{URL: llm.DataURL(m)}}
	case llm.Takes(m, llm.PDF):
		return part{Type: "file", File: attachment{Name: cmp.Or(m.Name, "document.pdf"), Data: llm.DataURL(m)}}
	case llm.Takes(m, "audio/wav", "audio/wave", "audio/x-wav"):
		return part{Type: "input_audio", Audio: &audio{m.Data, "wav"}}
	case llm.Takes(m, "audio/mpeg", "audio/mp3"):
		return part{Type: "input_audio", Audio: &audio{m.Data, "mp3"}}
	}
	return part{Type: "text", Text: llm.Placeholder(m)}
}

// markCache puts a breakpoint on the message's last text, if the server needs one.
func (d *dialect) markCache(m *message) {
	if !d.cache.On {
		return
	}
	parts, _ := m.Content.([]part)
	if text, ok := m.Content.(string); ok {
		parts = []part{{Type: "text", Text: text}}
	}
	for i, p := range slices.Backward(parts) {
		if p.Type == "text" {
			parts[i].Cache = d.cache.Mark()
			break
		}
	}
	m.Content = parts
}
