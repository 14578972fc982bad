package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"cell/internal/chat"
	"cell/internal/state/config"
	"cell/internal/sys/text"
)

// showStatus says where the person is. What cannot be found out gets its reason in its row.
func showStatus(c *call) error {
	s, cfg := c.app.Session(), c.app.Config()
	mode := string(cfg.Mode)
	if cfg.Mode == chat.Plan {
		mode += ", then " + string(cfg.AfterPlan())
	}
	running := append(s.Backgrounds.Running(), s.Team.Running()...)
	model, filled := c.modelAndContext()
	c.table([][]string{
		{"directory", s.Dir},
		{"session", s.ID},
		{"model", model},
		{"think", fmt.Sprint(cfg.Think)},
		{"mode", mode},
		{"autoallow", onOff(cfg.Autoallow)},
		{"jail", c.app.Jail().Text},
		{"context", filled},
		{"used", c.used()},
		{"jobs", cmp.Or(strings.Join(running, ", "), "none running")},
	})
	return nil
}

func (c *call) modelAndContext() (model, filled string) {
	ctx, cancel := context.WithTimeout(c.ctx, optionalWait)
	defer cancel()
	tokens := c.app.Session().Main.Fill().Total
	filled = "about " + text.Short(tokens) + " tokens"
	p, name, err := c.model(ctx)
	if err != nil {
		return err.Error(), filled
	}
	window, _, err := c.app.Providers.Window(ctx, p, name)
	if err == nil {
		filled += fmt.Sprintf(", %d%% of %s", 100*tokens/window, text.Short(window))
	}
	return p.Name + ":" + name, filled
}

func (c *call) used() string {
	totals, err := c.app.Usage.Read()
	if err != nil {
		return err.Error()
	}
	r := totals.Session(c.app.Session().ID)
	used := fmt.Sprintf("%s in, %s out", text.Short(r.Input), text.Short(r.Output))
	if r.Cost > 0 {
		used += fmt.Sprintf(", $%.3f", r.Cost)
	}
	return used
}

// plan switches to plan mode or back. With text, it only switches to it, and sends the text.
func plan(c *call) error {
	if c.rest == "" {
		c.app.Settings.Use((*config.Config).TogglePlan)
		cfg := c.app.Config()
		if cfg.Mode == chat.Plan {
			c.printf("mode: plan, for this session; /plan goes back to %s", cfg.AfterPlan())
		} else {
			c.printf("mode: %s", cfg.Mode)
		}
		return nil
	}
	return c.app.Session().Hold("/plan", func() error {
		c.app.Settings.Use(func(cfg *config.Config) {
			if cfg.Mode != chat.Plan {
				cfg.TogglePlan()
			}
		})
		c.Words = c.rest
		return nil
	})
}
