package provider

import (
	"fmt"
	"strings"
	"sync/atomic"
	"unicode"

	"cell/internal/state/config"
)

// sharedKey is the vault entry for providers that have no other key.
const sharedKey = "api_key"

// runKey is a key given for this run only. It is sent only to the host that it was
// first used for.
type runKey struct{ key, base string }

// UseKey gives a provider a key for this run only, ahead of every other. An
// empty key takes it back.
func (pool *Pool) UseKey(provider, key string) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.runKeys[provider] = runKey{key: key}
}

// CarryKey moves p's key for this run to the provider's new name. It is still sent
// only to p's host.
func (pool *Pool) CarryKey(p config.Provider, name string) {
	key := pool.runKey(p)
	pool.mu.Lock()
	defer pool.mu.Unlock()
	delete(pool.runKeys, p.Name)
	pool.runKeys[name] = runKey{key, Base(p)}
}

func (pool *Pool) runKey(p config.Provider) string {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	k := pool.runKeys[p.Name]
	if k.base == "" || k.key == "" {
		k.base = Base(p)
		pool.runKeys[p.Name] = k
	}
	if !sameHost(k.base, Base(p)) {
		return ""
	}
	return k.key
}

// keyVariable returns the one environment variable that p may take a key from.
func keyVariable(p config.Provider) string {
	preset, known := presetOf(p)
	_, atHome := vendorAt(Base(p))
	switch {
	case atHome, known && preset.Name != config.OpenAI && preset.Name != config.Anthropic:
		return preset.KeyVariable
	case p.APIStyle == config.Anthropic:
		return anthropicKey
	}
	return openAIKey
}

// KeyState says where a provider's key would come from: "this run", "key_command",
// "stored", "$VARIABLE", "stored (api_key)" or "none". It decrypts nothing.
func (pool *Pool) KeyState(p config.Provider) string {
	variable := pool.variable(p)
	switch {
	case pool.runKey(p) != "":
		return "this run"
	case p.KeyCommand != "":
		return "key_command"
	case p.Key != "" && pool.vault.Has(p.Key):
		return "stored"
	case strings.TrimSpace(pool.getenv(variable)) != "":
		return "$" + variable
	case pool.vault.Has(sharedKey):
		return "stored (" + sharedKey + ")"
	}
	return "none"
}

// key returns a provider's key, or "" if it has none.
func (pool *Pool) key(p config.Provider) (key string, err error) {
	key = pool.runKey(p)
	if key == "" && p.Key != "" {
		key, _, err = pool.vault.Get(p.Key)
		if err != nil {
			return "", err
		}
	}
	if key == "" {
		key = strings.TrimSpace(pool.getenv(pool.variable(p)))
	}
	if key == "" {
		key, _, err = pool.vault.Get(sharedKey)
		if err != nil {
			return "", err
		}
	}
	key = strings.TrimSpace(key)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return "", fmt.Errorf("the key for %s (%s) has a line break or control character in it: set it again",
			p.Name, pool.KeyState(p))
	}
	return key, nil
}

// cachedKey remembers a key, so that not every request reads the vault.
type cachedKey struct {
	atomic.Pointer[string]
	find func() (string, error)
}

func (k *cachedKey) get() (string, error) {
	cached := k.Load()
	if cached != nil {
		return *cached, nil
	}
	key, err := k.find()
	if err == nil {
		k.Store(&key)
	}
	return key, err
}
