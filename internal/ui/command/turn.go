package command

import (
	"slices"

	"cell/internal/chat"
)

func turnCommands() []Command {
	return []Command{
		{Name: "/ins", Usage: "TEXT", Summary: "send a message; it steers a running turn", run: insert},
		{Name: "/reload", Summary: "continue an interrupted turn", run: reload},
	}
}

func insert(c *call) error {
	if c.rest == "" {
		return errUsage
	}
	steered, err := c.app.Session().Steer(c.ctx, c.rest)
	if steered {
		return err
	}
	return c.ran(c.app.Session().Submit(c.ctx, c.rest))
}

// reload continues a turn. If a command file began it, that file's tool rules and model still hold.
func reload(c *call) error {
	s := c.app.Session()
	name, _ := cutName(s.Commands.Interrupted())
	if name != "" {
		files, _ := s.Commands.List()
		custom, _ := fromFiles(files)
		at := slices.IndexFunc(custom, func(command Command) bool { return command.Name == name })
		if at >= 0 {
			return c.ran(s.Commands.Reload(c.ctx, files[at]))
		}
	}
	return c.ran(s.Reload(c.ctx))
}

func (c *call) ran(outcome chat.Outcome, err error) error {
	if err == nil {
		c.Outcome = &outcome
	}
	return err
}
