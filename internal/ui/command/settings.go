package command

import (
	"slices"
	"strings"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/state/config"
)

func settingsCommands() []Command {
	return []Command{
		{
			Name:     "/think",
			Usage:    "[auto|off|low|med|high|max]",
			Summary:  "how hard the model reasons",
			run:      think,
			complete: oneOf("auto", "off", "low", "med", "high", "max"),
		},
		switchCommand("/tool", "whether the model is offered tools", "tools", func(cfg *config.Config) *bool {
			return &cfg.Tools
		}),
		{
			Name:     "/sandbox",
			Usage:    "[auto|plan|read-only|edit-only|full-access]",
			Summary:  "the mode, and the jail in force",
			run:      sandbox,
			complete: oneOf("auto", "plan", "read-only", "edit-only", "full-access"),
		},
		switchCommand("/autoallow", "whether commands run unasked", "autoallow", func(cfg *config.Config) *bool {
			return &cfg.Autoallow
		}),
		{
			Name:     "/allow",
			Usage:    "[RULE | rm RULE]",
			Summary:  "the commands that run unasked",
			run:      allow,
			complete: completeAllow,
		},
	}
}

func switchCommand(name, summary, label string, field func(*config.Config) *bool) Command {
	return Command{Name: name, Usage: "[on|off]", Summary: summary, complete: oneOf("on", "off"),
		run: func(c *call) error {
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
	return c.app.Settings.Change(func(cfg *config.Config) error { apply(cfg, value); return nil })
}

func think(c *call) error {
	pickArgument(c, "Think", c.app.Config().Think.String(), thinkChoices())
	err := set(c, chat.ParseThink, func(cfg *config.Config, level chat.Think) { cfg.Think = level })
	if err == nil {
		c.printf("think: %s", c.app.Config().Think)
	}
	return err
}

func sandbox(c *call) error {
	pickArgument(c, "Sandbox", string(c.app.Config().Mode), modeChoices())
	if err := set(c, chat.ParseMode, (*config.Config).SetMode); err != nil {
		return err
	}
	cfg := c.app.Config()
	c.printf("sandbox: %s\nautoallow: %s\njail: %s", cfg.Mode, onOff(cfg.Autoallow), c.app.Jail().Text)
	if cfg.Mode == chat.FullAccess {
		c.printf("commands run unconfined; /sandbox auto puts them in the jail")
	}
	return nil
}

func allow(c *call) error {
	switch {
	case len(c.args) == 0:
		rules, err := c.app.Session().Approvals.List()
		var rows [][]string
		for _, r := range rules {
			rows = append(rows, []string{r.Text, r.From})
		}
		c.table(rows)
		if len(rows) == 0 && err == nil {
			c.printf("no rules")
		}
		return err
	case c.rest == "rm":
		return errUsage
	case c.arg(0) == "rm":
		_, rest := cutName(c.rest)
		rule := unquoted(rest)
		err := c.app.Session().Approvals.Remove(rule)
		if err == nil {
			c.printf("removed %s", rule)
		}
		return err
	}
	rule, err := c.app.Session().Approvals.Add(unquoted(c.rest))
	if err == nil {
		c.printf("allowed %s (%s)", rule.Text, rule.From)
	}
	return err
}

// unquoted takes off quotes around the whole rule. Those within it are the shell's.
func unquoted(typed string) string {
	words := split(typed)
	if len(words) == 1 {
		return words[0]
	}
	return typed
}

// completeAllow completes a rule to remove a word at a time.
func completeAllow(a *app.App, args []string) (words []string) {
	if len(args) == 0 {
		return []string{"rm"}
	}
	rules, _ := a.Session().Approvals.List()
	for _, r := range rules {
		line := strings.Fields("rm " + r.Text)
		if len(line) > len(args) && slices.Equal(line[:len(args)], args) {
			words = append(words, line[len(args)])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// toggle shows a setting, after setting and saving it if word is not empty.
func (c *call) toggle(name, word string, field func(*config.Config) *bool) error {
	if word != "" {
		on, err := parseSwitch(word)
		if err == nil {
			err = c.app.Settings.Change(func(cfg *config.Config) error { *field(cfg) = on; return nil })
		}
		if err != nil {
			return err
		}
	}
	c.printf("%s: %s", name, onOff(*field(c.app.Config())))
	return nil
}

func parseSwitch(word string) (bool, error) {
	switch strings.ToLower(word) {
	case "on", "true", "yes", "1":
		return true, nil
	case "off", "false", "no", "0":
		return false, nil
	}
	return false, errUsage
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
