package command

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"cell/internal/agent"
	"cell/internal/app"
	"cell/internal/state/config"
)

func compactCommands() []Command {
	return []Command{
		{
			Name:     "/compact",
			Usage:    "[auto [on|off] | model [P:M|inherit]]",
			Summary:  "summarise the conversation to free context",
			run:      compact,
			complete: completeCompact,
		},
		{
			Name:     "/saved",
			Usage:    "[list | show NAME | rm NAME]",
			Summary:  "the archives that /compact and /clear made",
			run:      saved,
			complete: completeSaved,
		},
	}
}

func compact(c *call) error {
	switch {
	case len(c.args) == 0:
		report, err := c.app.Session().Compact(c.ctx)
		if errors.Is(err, agent.ErrSmall) {
			report, err = err.Error(), nil
		}
		if err == nil {
			c.printf("%s", report)
		}
		return err
	case len(c.args) > 2:
	case c.arg(0) == "auto":
		return c.toggle("compact auto", c.arg(1), func(cfg *config.Config) *bool { return &cfg.CompactAuto })
	case c.arg(0) == "model":
		return compactModel(c, c.arg(1))
	}
	return errUsage
}

func compactModel(c *call, choice string) error {
	if choice != "" {
		provider, model, _ := strings.Cut(choice, ":")
		if choice == "inherit" {
			provider = ""
		} else if c.app.Config().Provider(provider) == nil || model == "" {
			return fmt.Errorf("%q is not PROVIDER:MODEL with a provider that /provides lists", choice)
		}
		if err := c.app.Settings.Change(func(cfg *config.Config) error {
			cfg.CompactProvider, cfg.CompactModel = provider, model
			return nil
		}); err != nil {
			return err
		}
	}
	cfg := c.app.Config()
	c.printf("compact model: %s", cmp.Or(strings.Trim(cfg.CompactProvider+":"+cfg.CompactModel, ":"), "inherit"))
	return nil
}

func completeCompact(_ *app.App, args []string) []string {
	return map[string][]string{"": {"auto", "model"}, "auto": {"on", "off"}, "model": {"inherit"}}[strings.Join(args, " ")]
}
