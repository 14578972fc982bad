package config

import (
	"cmp"

	"cell/internal/chat"
)

// Planning is the way back from plan mode. It is never stored.
type Planning struct {
	From      chat.Mode // empty if the stored mode is plan
	Autoallow bool      // as it was in that mode
	// Toggled says that [Config.TogglePlan] has left another mode in force than the one that was set.
	Toggled bool
}

// AfterPlan is the mode that plan mode goes back to. With no earlier one, it is the
// narrowest in which a plan can be carried out.
func (c *Config) AfterPlan() chat.Mode { return cmp.Or(c.Planning.From, chat.EditOnly) }

// TogglePlan switches to plan mode, or back.
func (c *Config) TogglePlan() {
	toggled := !c.Planning.Toggled
	if c.Mode == chat.Plan {
		c.Mode = c.AfterPlan()
		if c.Mode == chat.FullAccess { // what was granted in plan mode was for jailed commands
			c.Autoallow = c.Autoallow && c.Planning.Autoallow
		}
	} else {
		c.SetMode(chat.Plan)
	}
	c.Planning.Toggled = toggled
}
