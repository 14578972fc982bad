package provider

import (
	"context"
	"slices"
	"strings"

	"cell/internal/model/llm"
)

// Wished returns the model that a command's or an agent's file asks for, and whether it is the very
// one named. It is always of the usual model's provider, and is the usual model if that has nothing to match.
func (m *Models) Wished(ctx context.Context, usual llm.Model, wish string) (_ llm.Model, granted bool, err error) {
	provider, usualID, _ := strings.Cut(usual.Name(), ":")
	wish = strings.TrimPrefix(wish, provider+":")
	id := chooseModel(wish, usualID, func() (ids []string) {
		p := m.Settings.Config().Provider(provider)
		if p == nil {
			return nil
		}
		list, _ := m.Pool.Models(ctx, *p) // many servers have no list
		for _, info := range list {
			ids = append(ids, info.ID)
		}
		return ids
	})
	if id == usualID {
		return usual, id == wish, nil
	}
	model, err := m.Open(ctx, provider, id)
	return model, id == wish, err
}

// chooseModel returns the model that serves a wish, or else the usual one. An alias
// means something only where the usual model is one of Claude's.
func chooseModel(wish, usual string, list func() []string) string {
	has := func(id, word string) bool { return strings.Contains(strings.ToLower(id), word) }
	family, _, _ := strings.Cut(strings.ToLower(wish), "[") // as in sonnet[1m]
	family = strings.TrimSuffix(family, "plan")
	isAlias := slices.Contains([]string{"opus", "sonnet", "haiku", "fable", "default", "best"}, family)
	if wish == usual || isAlias && (!has(usual, "claude") || has(usual, family)) {
		return usual
	}
	ids := list()
	for _, id := range ids { // providers list the newest first
		if id == wish || isAlias && has(id, "claude") && has(id, family) {
			return id
		}
	}
	if len(ids) == 0 && !isAlias && has(wish, "claude") == has(usual, "claude") {
		return wish
	}
	return usual
}
