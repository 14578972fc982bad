package provider

import (
	"net/http"
	"strings"
	"sync"

	"cell/internal/model/llm"
	"cell/internal/state/config"
	"cell/internal/state/vault"
)

// Pool is what the sessions and agents of one process share of their providers:
// connections, cool-downs, and what is known of models. It is safe for
// concurrent use.
type Pool struct {
	// Place is for key commands. It is set before the pool is first used.
	Place Place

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
	cloud    cloud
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
	address, query := cutQuery(base)
	l := link{
		service: pool.serviceAt(serviceID{p.Name, base}), style: llm.Style(p.APIStyle), host: hostname(base),
		endpoint: llm.Endpoint{
			Provider: p.Name, Base: address, ExtraBody: p.ExtraBody, HTTP: client,
			HourCache: p.CacheTTL == "1h",
			Key:       func() (string, error) { return pool.key(p) },
		},
	}
	err = pool.connect(&l, p, strings.TrimPrefix(query, "?"))
	return l, err
}

func (pool *Pool) serviceAt(id serviceID) *service {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if pool.services[id] == nil {
		pool.services[id] = &service{models: map[string]*knowledge{}}
	}
	return pool.services[id]
}
