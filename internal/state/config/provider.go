package config

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
)

// The values of [Provider.Style] and [Provider.APIStyle].
const (
	OpenAI          = "openai" // as an API style: whichever of the two suits the host
	OpenAIChat      = "openai-chat"
	OpenAIResponses = "openai-responses"
	Anthropic       = "anthropic"
)

// Provider is one model service.
type Provider struct {
	Name       string            `json:"name"`
	Style      string            `json:"style,omitempty"`     // the family of APIStyle
	APIStyle   string            `json:"api_style,omitempty"` // the wire format
	Base       string            `json:"base,omitempty"`
	Key        string            `json:"key,omitempty"`         // a vault id, never the key itself
	KeyCommand string            `json:"key_command,omitempty"` // a shell command that prints the key
	Proxy      string            `json:"proxy,omitempty"`
	Headers    map[string]string `json:"headers,omitempty"`
	ExtraBody  json.RawMessage   `json:"extra_body,omitempty"`

	RequestTimeout int    `json:"request_timeout,omitempty"` // seconds
	CacheTTL       string `json:"cache_ttl,omitempty"`       // of Claude's prompt cache: "5m", as if empty, or "1h"

	ModelContextWindows map[string]int   `json:"model_context_windows,omitempty"`
	MaxOutputTokens     int              `json:"max_output_tokens,omitempty"`
	ModelPrices         map[string]Price `json:"model_prices,omitempty"`

	// slot is its place in the file's list, from 1, by which a save finds its
	// entry even after a rename. It is 0 for a provider that is not in the file.
	slot int
}

// Price is in US dollars for a million tokens. A cache price of zero means that
// those tokens cost the same as other input.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read,omitempty"`
	CacheWrite float64 `json:"cache_write,omitempty"`
}

// SetAPIStyle sets the wire format and its family. Plain "openai" means
// Responses if Base is OpenAI's own host, and Chat Completions otherwise.
func (p *Provider) SetAPIStyle(s string) error {
	style := strings.ToLower(strings.TrimSpace(s))
	switch style {
	case Anthropic:
		p.Style, p.APIStyle = Anthropic, Anthropic
	case OpenAIChat, OpenAIResponses:
		p.Style, p.APIStyle = OpenAI, style
	case OpenAI:
		p.Style, p.APIStyle = OpenAI, OpenAIChat
		if u, err := url.Parse(p.Base); err == nil && strings.EqualFold(u.Hostname(), "api.openai.com") {
			p.APIStyle = OpenAIResponses
		}
	default:
		return fmt.Errorf("unknown API style %q: use openai-chat, openai-responses or anthropic", s)
	}
	return nil
}

// SetWindow sets a model's context window. Zero leaves it to be found out.
func (p *Provider) SetWindow(model string, tokens int) {
	if tokens == 0 {
		delete(p.ModelContextWindows, model)
		return
	}
	if p.ModelContextWindows == nil {
		p.ModelContextWindows = map[string]int{}
	}
	p.ModelContextWindows[model] = tokens
}

// FreeName returns name, or the first of name-1, name-2, … that no provider has.
func (c *Config) FreeName(name string) string {
	free := name
	for n := 1; c.Provider(free) != nil; n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free
}
