package llm

import (
	"net/http"
	"slices"
)

// The headers that carry a key.
const (
	BearerHeader    = "Authorization"
	AnthropicHeader = "X-Api-Key"
	AzureHeader     = "Api-Key"
)

// KeyHeaderChoices returns the headers in which the service may want its key, the
// likeliest first. A request carries only one, since Bedrock refuses two. So there is no
// choice left if the endpoint's own headers already hold a key.
func (e Endpoint) KeyHeaderChoices(style Style) []string {
	choices := slices.Clone(e.KeyHeaders)
	switch {
	case len(choices) > 0:
	case style == Anthropic && e.On("anthropic.com"):
		choices = []string{AnthropicHeader}
	case style == Anthropic: // gateways differ in which they want
		choices = []string{AnthropicHeader, BearerHeader}
	case e.On("azure.com"):
		choices = []string{AzureHeader, BearerHeader}
	default:
		choices = []string{BearerHeader}
	}
	for name, value := range e.Headers {
		name = http.CanonicalHeaderKey(name)
		if value != "" && slices.Contains([]string{BearerHeader, AnthropicHeader, AzureHeader}, name) {
			return nil
		}
		choices = slices.DeleteFunc(choices, func(choice string) bool { return choice == name })
	}
	return choices
}

// SetKey puts a key in the named header.
func SetKey(h http.Header, name, key string) {
	if name == BearerHeader {
		key = "Bearer " + key
	}
	h.Set(name, key)
}
