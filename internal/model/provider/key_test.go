package provider

import (
	"testing"

	"cell/internal/state/config"
	"cell/internal/state/vault"
)

func newPool(t *testing.T, variables ...string) *Pool {
	t.Helper()
	return NewPool(vault.New(t.TempDir(), ""), env(variables...))
}

func newProvider(t *testing.T, name, base, style string) config.Provider {
	t.Helper()
	p, err := New(name, base, style)
	must(t, err)
	return p
}

func TestKeyOrder(t *testing.T) {
	t.Parallel()
	pool, p := newPool(t), newProvider(t, "work", "https://a.example", "")
	want := func(key, state string) {
		t.Helper()
		if got, err := pool.key(p); got != key || err != nil || pool.KeyState(p) != state {
			t.Errorf("got %q (%s), %v; want %q (%s)", got, pool.KeyState(p), err, key, state)
		}
	}
	want("", "none")
	must(t, pool.vault.Set("api_key", "shared"))
	want("shared", "stored (api_key)")
	pool.getenv = env("OPENAI_API_KEY=variable\r\n")
	must(t, pool.vault.Set(VaultID("work"), "own"))
	want("variable", "$OPENAI_API_KEY") // the stored one is not bound yet
	p.Key = VaultID("work")
	want("own", "stored")
	pool.UseKey("work", "run")
	want("run", "this run")
	_, err := Move(&p, "https://b.example", "")
	must(t, err)
	want("variable", "$OPENAI_API_KEY")

	pool.UseKey("work", "two\nlines")
	_, err = pool.key(p)
	wantError(t, err, "line break")
}

func TestAVendorReadsOnlyItsOwnVariable(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, base, style, want string }{
		{"deepseek", "", "", "DEEPSEEK_API_KEY"},
		{"ollama", "", "anthropic", "OLLAMA_API_KEY"},
		{"openai", "https://openrouter.ai/api/v1", "", "OPENROUTER_API_KEY"},
		{"work", "https://api.deepseek.com/anthropic", "anthropic", "DEEPSEEK_API_KEY"},
		{"work", "https://a.example", "anthropic", "ANTHROPIC_API_KEY"},
		{"work", "https://a.example", "openai-responses", "OPENAI_API_KEY"},
	} {
		got := keyVariable(newProvider(t, c.name, c.base, c.style))
		if got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}
