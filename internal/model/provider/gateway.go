package provider

import (
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"cell/internal/state/config"
)

// The variables by which Anthropic's own clients are pointed at a company's gateway.
const (
	anthropicBase    = "ANTHROPIC_BASE_URL"
	anthropicToken   = "ANTHROPIC_AUTH_TOKEN"
	anthropicHeaders = "ANTHROPIC_CUSTOM_HEADERS"
)

// atGateway reports whether p is the service that those variables are meant for: the one
// at ANTHROPIC_BASE_URL, or without that Anthropic itself.
func (pool *Pool) atGateway(p config.Provider) bool {
	meant := config.Provider{Name: config.Anthropic, Base: strings.TrimSpace(pool.getenv(anthropicBase))}
	return p.APIStyle == config.Anthropic && sameHost(Base(meant), Base(p))
}

// headers returns those of ANTHROPIC_CUSTOM_HEADERS if they are meant for p, and over
// them p's own.
func (pool *Pool) headers(p config.Provider) (map[string]string, error) {
	headers := map[string]string{}
	if pool.atGateway(p) {
		for i, line := range strings.Split(pool.getenv(anthropicHeaders), "\n") {
			if strings.TrimSpace(line) == "" {
				continue
			}
			name, value, found := strings.Cut(line, ":")
			name, value = strings.TrimSpace(name), strings.TrimSpace(value)
			if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return nil, fmt.Errorf("line %d of %s is not of the form Name: value", i+1, anthropicHeaders)
			}
			headers[http.CanonicalHeaderKey(name)] = value
		}
	}
	for name, value := range p.Headers {
		headers[http.CanonicalHeaderKey(name)] = value
	}
	return headers, nil
}

// variable returns the environment variable that p's key is read from.
func (pool *Pool) variable(p config.Provider) string {
	own := cloudOf(p.Name, Base(p), p.APIStyle).keyVariable
	switch {
	case own != "" && strings.TrimSpace(pool.getenv(own)) != "":
		return own
	case pool.atGateway(p) && strings.TrimSpace(pool.getenv(anthropicToken)) != "":
		return anthropicToken
	}
	return keyVariable(p)
}
