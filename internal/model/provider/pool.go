package provider

import (
	"maps"
	"net/http"
	"sync"

	"cell/internal/model/llm"
	"cell/internal/state/config"
	"cell/internal/state/vault"
)

// Pool is what the sessions and agents of one process share of their providers:
// connections, cool-downs, and what is known of models. It is safe for
// concurrent use.
type Pool struct {
	vault  *vault.Vault
	getenv func(string) string

	mu       sync.Mutex
	runKeys  map[string]runKey       // by provider name
	clients  map[string]*http.Client // by proxy setting
	services map[serviceID]*service
}

// NewPool returns a pool. It touches neither the vault nor the network.
func NewPool(v *vault.Vault, getenv func(string) string) *Pool {
	return &Pool{
		vault: v, getenv: getenv,
		runKeys:  map[string]runKey{},
		clients:  map[string]*http.Client{},
		services: map[serviceID]*service{},
	}
}

// serviceID includes the base, so that a provider that moves starts afresh.
type serviceID struct{ name, base string }

// link is a service together with a snapshot of the provider's settings: all that is
// needed to send it a request.
type link struct {
	*service
	endpoint llm.Endpoint
	style    llm.Style
	host     string
}

func (pool *Pool) link(p config.Provider) (link, error) {
	base := Base(p)
	if _, _, err := parseBase(base); err != nil {
		return link{}, err
	}
	client, err := pool.client(p.Proxy)
	if err != nil {
		return link{}, err
	}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	id := serviceID{p.Name, base}
	if pool.services[id] == nil {
		pool.services[id] = &service{models: map[string]*knowledge{}}
	}
	return link{
		service: pool.services[id], style: llm.Style(p.APIStyle), host: hostname(base),
		endpoint: llm.Endpoint{
			Provider: p.Name, Base: base, Headers: maps.Clone(p.Headers), ExtraBody: p.ExtraBody, HTTP: client,
			Key: func() (string, error) { return pool.key(p) },
		},
	}, nil
}
