package session

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"cell/internal/chat"
)

// looseLine is a line in any of the shapes that cell.cpp stores, which are those
// of the three wire styles. Its fields hide the stricter ones of line.
type looseLine struct {
	line
	Content parts `json:"content"`
	// Reasoning is cell's list of blocks, or a Chat server's text.
	Reasoning        json.RawMessage `json:"reasoning"`
	ReasoningContent string          `json:"reasoning_content"`

	// A Responses result has these, and no role.
	Type   string `json:"type"`
	Call   string `json:"call_id"`
	Output parts  `json:"output"`
}

// parts is content: a list of parts, or a string, which counts as one.
type parts []part

// part has the fields of every type of part.
type part struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	Reasoning string `json:"reasoning"`
	Thinking  string `json:"thinking"`

	// tool_use
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`

	// tool_result
	CallID  string `json:"tool_use_id"`
	Content parts  `json:"content"`
	IsError bool   `json:"is_error"`

	ImageURL   imageURL `json:"image_url"`
	Source     inline   `json:"source"`      // Anthropic
	InputAudio inline   `json:"input_audio"` // Chat
	inline              // Responses audio
}

// inline is an attachment in base64.
type inline struct {
	MediaType string `json:"media_type"`
	Format    string `json:"format"` // of audio
	Data      string `json:"data"`
}

// imageURL is a string in the Responses style, and an object in Chat.
type imageURL struct {
	URL string `json:"url"`
}

func isString(data []byte) bool { return bytes.HasPrefix(data, []byte(`"`)) }

func (p *parts) UnmarshalJSON(data []byte) error {
	if isString(data) {
		*p = parts{{Type: "text"}}
		return json.Unmarshal(data, &(*p)[0].Text)
	}
	return json.Unmarshal(data, (*[]part)(p))
}

func (u *imageURL) UnmarshalJSON(data []byte) error {
	if isString(data) {
		return json.Unmarshal(data, &u.URL)
	}
	type object imageURL
	return json.Unmarshal(data, (*object)(u))
}

// decodeLoose reads a line that is not exactly in cell's shape.
func decodeLoose(data []byte) (messages []*chat.Message, version int, err error) {
	m := new(chat.Message)
	l := looseLine{line: line{Message: m}}
	if err := json.Unmarshal(data, &l); err != nil {
		// The version may lie beyond the field that failed.
		var v struct{ Version int }
		_ = json.Unmarshal(data, &v)
		return nil, v.Version, err
	}
	if m.Role == "" && l.Type == "function_call_output" {
		m.Role, m.CallID, l.Content = chat.Tool, l.Call, l.Output
	} else {
		m.Unknown, err = unknownFields(data)
	}
	if err != nil {
		return nil, l.Version, err
	}

	var thought string
	if isString(l.Reasoning) {
		err = json.Unmarshal(l.Reasoning, &thought)
	} else if l.Reasoning != nil {
		err = json.Unmarshal(l.Reasoning, &m.Reasoning)
	}
	if len(m.Reasoning) == 0 {
		addReasoning(m, cmp.Or(thought, l.ReasoningContent))
	}

	messages = l.Content.fill(m)
	if len(messages) == 0 || m.Content != "" || len(m.Media) > 0 {
		messages = append(messages, m)
	}
	return messages, l.Version, err
}

// fill puts the parts in m, and returns the tool results as messages of their own.
// Reasoning's signatures are dropped: cell replaces the system message, after which no
// service would accept them.
func (ps parts) fill(m *chat.Message) (results []*chat.Message) {
	var texts []string
	for _, p := range ps {
		switch p.Type {
		case "reasoning", "thinking", "redacted_thinking":
			addReasoning(m, cmp.Or(p.Reasoning, p.Thinking))
		case "tool_use":
			m.Calls = append(m.Calls, chat.NewCall(p.ID, p.Name, cmp.Or(string(p.Input), "{}")))
		case "tool_result":
			result := &chat.Message{Role: chat.Tool, CallID: p.CallID, IsError: p.IsError}
			p.Content.fill(result)
			results = append(results, result)
		case "text", "input_text", "output_text":
			texts = append(texts, p.Text)
		default:
			if media, ok := p.media(); ok {
				m.Media = append(m.Media, media)
			} else {
				texts = append(texts, fmt.Sprintf("[a part of type %q could not be read]", p.Type))
			}
		}
	}
	m.Content = strings.Join(texts, "\n")
	return results
}

func addReasoning(m *chat.Message, text string) {
	if text != "" {
		m.Reasoning = append(m.Reasoning, chat.Reasoning{Text: text})
	}
}

func (p part) media() (chat.Media, bool) {
	in := cmp.Or(p.Source, p.InputAudio, p.inline)
	if rest, ok := strings.CutPrefix(p.ImageURL.URL, "data:"); ok {
		in.MediaType, in.Data, _ = strings.Cut(rest, ";base64,")
	}
	if in.Format == "mp3" {
		in.Format = "mpeg"
	}
	data, err := base64.StdEncoding.DecodeString(in.Data)
	return chat.Media{Type: cmp.Or(in.MediaType, "audio/"+in.Format), Data: data}, err == nil && len(data) > 0
}
