package anthropic

import (
	"encoding/json"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

type message struct {
	Role    chat.Role `json:"role"`
	Content any       `json:"content"`
}

type block struct {
	Type   string  `json:"type"`
	Text   string  `json:"text,omitempty"`
	Source *source `json:"source,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	CallID  string  `json:"tool_use_id,omitempty"`
	Content []block `json:"content,omitempty"`
	IsError bool    `json:"is_error,omitempty"`

	Cache json.RawMessage `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (d *dialect) Tool(t chat.ToolSpec) any {
	return struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Schema      json.RawMessage `json:"input_schema"`
		Eager       bool            `json:"eager_input_streaming,omitempty"`
	}{t.Name, t.Description, t.Schema, d.eager}
}

func (d *dialect) Items(x llm.Exchange) (items []any) {
	own := d.Made(x.Reply, llm.Anthropic)
	calls, results := x.Paired(d.ids, own)
	var reply []any
	for _, p := range x.Parts(calls, own) {
		switch {
		case p.Signed != nil:
			reply = append(reply, p.Signed)
		case p.Call != nil:
			reply = append(reply, block{
				Type: "tool_use", ID: p.Call.ID, Name: p.Call.Name, Input: json.RawMessage(p.Call.Arguments),
			})
		default:
			reply = append(reply, block{Type: "text", Text: p.Text})
		}
	}
	if len(reply) > 0 {
		items = append(items, message{chat.Assistant, reply})
	}

	// All results come first in one user message.
	var user []block
	var failed []chat.Message
	for _, r := range results {
		if r.IsError { // an error result may hold only text, so its media is sent after the results
			failed, r.Media = append(failed, r), nil
		}
		user = append(user, block{Type: "tool_result", CallID: r.CallID, Content: content(&r), IsError: r.IsError})
	}
	for _, m := range append(llm.Attachments(failed), x.Said...) {
		user = append(user, content(m)...)
	}
	if len(user) == 0 {
		return items
	}
	if x.Recent {
		user = d.markCache(user)
	}
	return append(items, message{chat.User, user})
}

func content(m *chat.Message) (blocks []block) {
	if !llm.Blank(m.Content) {
		blocks = append(blocks, block{Type: "text", Text: m.Content})
	}
	for _, media := range m.Media {
		data := &source{"base64", media.Type, media.Data}
		switch {
		case llm.Takes(media):
			blocks = append(blocks, block{Type: "image", Source: data})
		case llm.Takes(media, llm.PDF):
			blocks = append(blocks, block{Type: "document", Source: data})
		default:
			blocks = append(blocks, block{Type: "text", Text: llm.Placeholder(media)})
		}
	}
	return blocks
}

// markCache makes the last block a prompt-cache breakpoint, unless the server rejects
// those.
func (d *dialect) markCache(blocks []block) []block {
	blocks[len(blocks)-1].Cache = d.cache.Mark()
	return blocks
}
