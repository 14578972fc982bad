package llm

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"cell/internal/chat"
)

// Authorize sets the headers that every request to the service carries. With
// no key there is no header for one. The endpoint's own headers come last, and
// an empty one removes the header of that name.
func (e Endpoint) Authorize(req *http.Request, style Style) error {
	var key string
	if e.Key != nil {
		var err error
		key, err = e.Key()
		if err != nil {
			return err
		}
	}
	h := req.Header
	h.Set("User-Agent", "cell")
	if style == Anthropic {
		h.Set("Anthropic-Version", "2023-06-01")
	}
	key = strings.TrimSpace(key)
	choices := e.KeyHeaderChoices(style)
	switch {
	case key == "":
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }):
		return &Error{
			Message: "the API key of " + e.Provider + " has a line break or another stray character",
			Hint:    "set the key again",
		}
	case len(choices) > 0:
		SetKey(h, choices[0], key)
	}
	for name, value := range e.Headers {
		h.Set(name, value)
		if value == "" {
			h.Del(name)
		}
	}
	return nil
}

// WithoutKey masks the key in err, for servers that quote the one they refuse.
func (e Endpoint) WithoutKey(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok && e.Key != nil {
		key, _ := e.Key()
		secrets := []string{key}
		if e.Secrets != nil {
			secrets = append(secrets, e.Secrets()...)
		}
		for _, secret := range secrets {
			if len(secret) > len("ollama") { // a short key is a placeholder, and may be an ordinary word
				failure.Message = strings.ReplaceAll(failure.Message, secret, "***")
			}
		}
	}
	return err
}

// On reports whether the endpoint's host is in one of the domains.
func (e Endpoint) On(domains ...string) bool {
	host := "." + strings.ToLower(e.url().Hostname())
	return slices.ContainsFunc(domains, func(d string) bool { return strings.HasSuffix(host, "."+d) })
}

// Name is "provider:model".
func (e Endpoint) Name() string { return e.Provider + ":" + e.Model }

// Service names the maker of a reply, as [chat.Message.Service] records it.
func (e Endpoint) Service(style Style) string { return string(style) + " " + e.url().Host }

// Made reports whether m, which may be nil, came from this service and model, so that
// its signed parts can be sent back. The host alone is not enough, since a gateway
// serves models of many makers. Claude models accept each other's signatures.
func (e Endpoint) Made(m *chat.Message, style Style) bool {
	if m == nil || m.Service != e.Service(style) {
		return false
	}
	_, model, _ := strings.Cut(m.Model, ":")
	return model == e.Model || style == Anthropic && isClaude(model) && isClaude(e.Model)
}

func isClaude(model string) bool { return strings.Contains(strings.ToLower(model), "claude") }

func (e Endpoint) url() *url.URL {
	u, err := url.Parse(e.Base)
	if err != nil {
		return new(url.URL) // sending reports it
	}
	return u
}
