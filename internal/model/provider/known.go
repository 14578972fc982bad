package provider

import (
	"context"
	"maps"
	"slices"

	"cell/internal/state/config"
)

// KnownModels returns the names that config or this process has met at p,
// sorted. It asks no server.
func (pool *Pool) KnownModels(p config.Provider) []string {
	names := slices.Collect(maps.Keys(p.ModelContextWindows))
	if preset, ok := vendorAt(Base(p)); ok {
		names = append(names, preset.Model)
	}
	if l, err := pool.link(p); err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		names = slices.AppendSeq(names, maps.Keys(l.models))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Window returns a model's context window, and says where the figure is from.
// It asks the server if that could change the answer.
func (pool *Pool) Window(ctx context.Context, p config.Provider, name string) (tokens int, source string, err error) {
	l, err := pool.link(p)
	if err != nil {
		return 0, "", err
	}
	m := &model{link: l, name: name, configured: configured(p, name), catalogued: lookUp(l.host, name)}
	if m.configured.or(l.reported(name)).Window == 0 {
		l.inquire(ctx, name, beforeReply)
	}
	tokens = m.Window()
	switch tokens {
	case m.configured.Window:
		source = "config"
	case l.reported(name).Window:
		source = "the server"
	case m.catalogued.Window:
		source = "the built-in catalogue"
	default:
		source = "a default"
	}
	return tokens, source, nil
}
