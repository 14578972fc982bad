package command

import (
	"cell/internal/chat"
	"cell/internal/config"
)

func settingsCommands() []Command {
	return []Command{
		{Name: "/think", Usage: "[off|low|med|high|max]", Summary: "how hard the model reasons", run: think, complete: oneOf("off", "low", "med", "high", "max")},
		switchCommand("/tool", "whether the model is offered tools", "tools", func(cfg *config.Config) *bool { return &cfg.Tools }),
		{Name: "/sandbox", Usage: "[read-only|edit-only|full-access]", Summary: "the mode, and the jail in force", run: sandbox, complete: oneOf("read-only", "edit-only", "full-access")},
		switchCommand("/autoallow", "whether commands run unasked", "autoallow", func(cfg *config.Config) *bool { return &cfg.Autoallow }),
	}
}

func switchCommand(name, summary, label string, field func(*config.Config) *bool) Command {
	return Command{Name: name, Usage: "[on|off]", Summary: summary, complete: oneOf("on", "off"), run: func(c *call) error {
		if len(c.args) > 1 {
			return errUsage
		}
		return c.toggle(label, c.arg(0), field)
	}}
}

// set parses the only argument, if there is one, and saves it.
func set[T any](c *call, parse func(string) (T, error), apply func(*config.Config, T)) error {
	switch {
	case len(c.args) == 0:
		return nil
	case len(c.args) > 1:
		return errUsage
	}
	value, err := parse(c.arg(0))
	if err != nil {
		return err
	}
	return c.app.Change(func(cfg *config.Config) error { apply(cfg, value); return nil })
}

func think(c *call) error {
	err := set(c, chat.ParseThink, func(cfg *config.Config, level chat.Think) { cfg.Think = level })
	if err == nil {
		c.printf("think: %s", c.app.Config().Think)
	}
	return err
}

func sandbox(c *call) error {
	if err := set(c, chat.ParseMode, (*config.Config).SetMode); err != nil {
		return err
	}
	cfg := c.app.Config()
	c.printf("sandbox: %s\nautoallow: %s\njail: %s", cfg.Mode, onOff(cfg.Autoallow), c.app.Jail().Text)
	if cfg.Mode == chat.FullAccess {
		c.printf("commands run unconfined; /sandbox edit-only puts them in the jail")
	}
	return nil
}
