package config_test

import (
	"testing"

	"cell/internal/chat"
	"cell/internal/state/config"
)

func TestTheWayBackFromPlanMode(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name           string
		from, to       chat.Mode
		before, during bool // autoallow
		after          bool
	}{
		{"autoallow is kept", chat.FullAccess, chat.FullAccess, true, true, true},
		{"autoallow for the jail does not leave it", chat.FullAccess, chat.FullAccess, false, true, false},
		{"plan is the stored mode", chat.Plan, chat.EditOnly, false, false, false},
	} {
		cfg := config.Config{Mode: c.from, Autoallow: c.before}
		cfg.SetMode(chat.Plan)
		cfg.Autoallow = c.during
		cfg.TogglePlan()
		if cfg.Mode != c.to || cfg.Autoallow != c.after {
			t.Errorf("%s: got %s, with autoallow %t", c.name, cfg.Mode, cfg.Autoallow)
		}
	}
}
