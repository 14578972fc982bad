package llmtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// content is a string or a list of parts. The styles' parts overlap so much that
// one type reads them all, and each style says which kinds it takes.
type content []part

type part struct {
	Type string `json:"type"`
	Text string `json:"text"`

	// The OpenAI styles.
	ImageURL json.RawMessage `json:"image_url"` // Chat: an object; Responses: a string
	FileData string          `json:"file_data"`
	File     struct {
		Data string `json:"file_data"`
	} `json:"file"`
	Audio struct{ Data, Format string } `json:"input_audio"`

	// The Anthropic style.
	Source struct {
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
	} `json:"source"`
	Thinking     *string         `json:"thinking"`
	Signature    string          `json:"signature"`
	ID           string          `json:"id"`
	Name         string          `json:"name"`
	Input        json.RawMessage `json:"input"`
	ToolUseID    string          `json:"tool_use_id"`
	Content      content         `json:"content"`
	IsError      bool            `json:"is_error"`
	CacheControl json.RawMessage `json:"cache_control"`
}

// plain is the type of the one part that a string stands for.
const plain = "(string)"

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	var text string
	if err := json.Unmarshal(data, &text); err != nil || text == "" {
		return err
	}
	*c = content{{Type: plain, Text: text}}
	return nil
}

// fill adds text and media to m. The parts must be of the given kinds.
func (m *Message) fill(c content, kinds ...string) error {
	for _, p := range c {
		if p.Type != plain && !slices.Contains(kinds, p.Type) {
			return fmt.Errorf("a %s message cannot hold a part of type %q", m.Role, p.Type)
		}
		if err := m.addPart(p); err != nil {
			return err
		}
	}
	return nil
}

func (m *Message) addPart(p part) error {
	if p.Type == plain || strings.HasSuffix(p.Type, "text") {
		if p.Text == "" {
			return errors.New("text content blocks must be non-empty")
		}
		if m.Text != "" {
			m.Text += "\n"
		}
		m.Text += p.Text
		return nil
	}
	mime, encoded := p.media()
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) == 0 || mime == "" {
		return fmt.Errorf("a part of type %q needs a media type and base64 data", p.Type)
	}
	m.Media = append(m.Media, Media{mime, data})
	return nil
}

// media returns the part's MIME type and base64, or nothing if it is ill-formed.
func (p part) media() (mime, encoded string) {
	url := cmp.Or(p.FileData, p.File.Data)
	switch p.Type {
	case "image", "document":
		return p.Source.MediaType, p.Source.Data
	case "input_audio":
		return "audio/" + p.Audio.Format, p.Audio.Data
	case "input_image":
		_ = json.Unmarshal(p.ImageURL, &url)
	case "image_url":
		var image struct{ URL string }
		_ = json.Unmarshal(p.ImageURL, &image)
		url = image.URL
	}
	mime, encoded, _ = strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	return mime, encoded
}

// envelope is what the three styles' requests have in common.
type envelope struct {
	Model  string `json:"model"`
	Stream bool   `json:"stream"`
}

func (e *envelope) open(r *Request) error {
	r.Model = e.Model
	switch {
	case e.Model == "":
		return errors.New("model is required")
	case !e.Stream:
		return errors.New("this server only streams")
	}
	return nil
}

// decode reads r's body into a style's request type, which embeds an envelope.
func decode(r *Request, body interface{ open(*Request) error }) error {
	if err := json.Unmarshal(r.Body, body); err != nil {
		return fmt.Errorf("malformed body: %w", err)
	}
	return body.open(r)
}
