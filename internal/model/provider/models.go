package provider

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"cell/internal/model/llm"
	"cell/internal/state/config"
	"cell/internal/state/settings"
)

// Models opens the models that the settings name.
type Models struct {
	Pool     *Pool
	Settings *settings.Settings
	Warn     func(text string)

	current atomic.Pointer[opened]
	outages atomic.Pointer[outages]
	named   sync.Map // the warnings given about fallback_models
}

// opened is a model, and the settings that it was opened with.
type opened struct {
	model  llm.Model
	config *config.Config
}

// Current returns the main agent's model, and the same client for as long as the
// settings stay. It asks the server only if no model is named and the provider
// has no default.
func (m *Models) Current(ctx context.Context) (llm.Model, error) {
	cfg := m.Settings.Config()
	if last := m.current.Load(); last != nil && last.config == cfg {
		return last.model, nil
	}
	model, err := m.open(ctx, cfg, "", "")
	if err == nil {
		m.current.Store(&opened{model, cfg})
	}
	return model, err
}

// Open returns a new client. An empty provider or model is the current one.
func (m *Models) Open(ctx context.Context, provider, model string) (llm.Model, error) {
	return m.open(ctx, m.Settings.Config(), provider, model)
}

func (m *Models) open(ctx context.Context, cfg *config.Config, provider, model string) (_ llm.Model, err error) {
	p := cfg.Current()
	if provider != "" {
		p = cfg.Provider(provider)
	}
	switch {
	case p == nil && provider != "":
		return nil, fmt.Errorf("there is no provider %q; /provides lists them", provider)
	case p == nil:
		return nil, ErrNone
	case p == cfg.Current():
		model = cmp.Or(model, cfg.CurrentModel)
	}
	if model == "" {
		model, err = m.Pool.DefaultModel(ctx, *p)
		if err != nil {
			return nil, err
		}
	}
	first, err := m.openAt(cfg, *p, model)
	if err != nil {
		return nil, err
	}
	return m.withFallbacks(cfg, first), nil
}

func (m *Models) openAt(cfg *config.Config, p config.Provider, model string) (llm.Model, error) {
	p.RequestTimeout = cmp.Or(p.RequestTimeout, cfg.RequestTimeout)
	return m.Pool.Open(p, model, m.Warn)
}
