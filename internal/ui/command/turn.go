package command

import "cell/internal/chat"

func turnCommands() []Command {
	return []Command{
		{Name: "/ins", Usage: "TEXT", Summary: "send a message; it steers a running turn", run: insert},
		{
			Name:    "/reload",
			Summary: "continue an interrupted turn",
			run:     func(c *call) error { return c.ran(c.app.Session().Reload(c.ctx)) },
		},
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

func (c *call) ran(outcome chat.Outcome, err error) error {
	if err == nil {
		c.Outcome = &outcome
	}
	return err
}
