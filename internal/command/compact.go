package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"cell/internal/agent"
	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/config"
	"cell/internal/session"
	"cell/internal/text"
)

func compactCommands() []Command {
	return []Command{
		{Name: "/compact", Usage: "[auto [on|off] | model [P:M|inherit]]", Summary: "summarise the conversation to free context", run: compact, complete: completeCompact},
		{Name: "/saved", Usage: "[list | show NAME | rm NAME]", Summary: "the archives that /compact and /clear made", run: saved, complete: completeSaved},
	}
}

func compact(c *call) error {
	switch {
	case len(c.args) == 0:
		report, err := c.app.Compact(c.ctx)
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

// toggle shows a setting, after setting and saving it if word is not empty.
func (c *call) toggle(name, word string, field func(*config.Config) *bool) error {
	if word != "" {
		on, err := parseSwitch(word)
		if err == nil {
			err = c.app.Change(func(cfg *config.Config) error { *field(cfg) = on; return nil })
		}
		if err != nil {
			return err
		}
	}
	c.printf("%s: %s", name, onOff(*field(c.app.Config())))
	return nil
}

func compactModel(c *call, choice string) error {
	if choice != "" {
		provider, model, _ := strings.Cut(choice, ":")
		if choice == "inherit" {
			provider = ""
		} else if c.app.Config().Provider(provider) == nil || model == "" {
			return fmt.Errorf("%q is not PROVIDER:MODEL with a provider that /provides lists", choice)
		}
		if err := c.app.Change(func(cfg *config.Config) error {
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

func saved(c *call) error {
	s := c.app.Session()
	if len(c.args) == 0 || c.rest == "list" {
		var rows [][]string
		for _, name := range s.Archives() {
			if info, err := os.Stat(s.ArchivePath(name)); err == nil {
				rows = append(rows, []string{name, fmt.Sprintf("%d bytes", info.Size()), age(info.ModTime())})
			}
		}
		if c.table(rows); len(rows) == 0 {
			c.printf("no archives")
		}
		return nil
	}
	if len(c.args) != 2 || c.arg(0) != "show" && c.arg(0) != "rm" {
		return errUsage
	}
	name, err := s.FindArchive(c.arg(1))
	if err != nil {
		return err
	}
	if c.arg(0) == "rm" {
		if err = os.Remove(s.ArchivePath(name)); err == nil {
			c.printf("deleted %s", name)
		}
		return err
	}
	messages, err := session.Read(s.ArchivePath(name))
	c.showMessages(messages)
	return err
}

// showMessages prints what was said in full, and calls and results in brief.
func (c *call) showMessages(messages []*chat.Message) {
	for _, m := range messages {
		if m.Role == chat.System || m.Role == chat.Tool {
			c.printf("[%s] %s", m.Role, text.Excerpt(m.Content, 200))
		} else if m.Content != "" {
			c.printf("[%s] %s", m.Role, m.Content)
		}
		for _, call := range m.Calls {
			c.printf("[call] %s %s", call.Name, text.Excerpt(call.Arguments, 200))
		}
	}
}

func completeSaved(a *app.App, args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"list", "show", "rm"}
	case len(args) == 1 && args[0] != "list":
		return a.Session().Archives()
	}
	return nil
}
