package app

import (
	"context"

	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/model/provider"
	"cell/internal/state/config"
)

// Config returns the settings in force. They must not be changed: see [App.Change].
func (a *App) Config() *config.Config {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.config
}

// Change applies change to the settings in force, and again to those on disk,
// which other processes may have changed meanwhile.
func (a *App) Change(change func(*config.Config) error) error {
	return a.changeWith(change, func() error { return nil })
}

// UseMode changes the mode of this session alone, and saves nothing.
func (a *App) UseMode(mode chat.Mode) {
	a.mu.Lock()
	defer a.mu.Unlock()
	next := a.config.Clone()
	next.SetMode(mode)
	a.adopt(next)
}

// adopt puts settings in force, and logs what changed. The caller holds a.mu.
func (a *App) adopt(next *config.Config) {
	old := a.config
	if next.CurrentProvider != old.CurrentProvider {
		a.Log.Infof("provider", "name=%s", next.CurrentProvider)
	}
	if next.CurrentModel != old.CurrentModel {
		a.Log.Infof("model", "name=%s", next.CurrentModel)
	}
	if next.Think != old.Think {
		a.Log.Infof("think", "level=%s", next.Think)
	}
	if next.Mode != old.Mode || next.Autoallow != old.Autoallow {
		a.Log.Infof("sandbox", "mode=%s autoallow=%t", next.Mode, next.Autoallow)
	}
	a.config = next
}

// changeWith calls alongside just before the settings are written, if they are
// to be, so that when either fails neither happens.
func (a *App) changeWith(change func(*config.Config) error, alongside func() error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	next := a.config.Clone()
	if err := change(next); err != nil {
		return err
	}
	if !a.options.NoSave {
		err := config.Update(a.Root, func(stored *config.Config) error {
			if err := change(stored); err != nil {
				return err
			}
			return alongside()
		})
		if err != nil {
			return err
		}
	}
	a.adopt(next)
	return nil
}

// openModel is a model, and the settings that it was opened with.
type openModel struct {
	llm.Model
	config *config.Config
}

// Model returns the main agent's model. It asks the server only if no model is
// named and the provider has no default.
func (a *App) Model(ctx context.Context) (llm.Model, error) {
	a.mu.Lock()
	cfg, open := a.config, a.model
	a.mu.Unlock()

	p := cfg.Current()
	if p == nil {
		return nil, provider.ErrNone
	}
	if open.Model != nil && open.config == cfg {
		return open.Model, nil
	}
	model, err := a.openModel(ctx, *p, cfg.CurrentModel)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.model = openModel{model, cfg}
	return model, nil
}

// openModel returns a client of its own for one agent.
func (a *App) openModel(ctx context.Context, p config.Provider, name string) (llm.Model, error) {
	if name == "" {
		var err error
		if name, err = a.Providers.DefaultModel(ctx, p); err != nil {
			return nil, err
		}
	}
	return a.Providers.Open(p, name, a.Warn)
}
