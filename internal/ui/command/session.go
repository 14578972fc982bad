package command

import (
	"cmp"
	"maps"
	"slices"

	"cell/internal/app"
	"cell/internal/state/session"
	"cell/internal/sys/text"
)

func sessionCommands() []Command {
	return []Command{
		{
			Name:    "/new",
			Summary: "start a new session",
			run:     func(c *call) error { return c.entered("new session", c.app.NewSession(c.ctx)) },
		},
		{Name: "/clear", Summary: "archive this conversation and empty it", run: clearSession},
		{
			Name:    "/fork",
			Summary: "continue in a copy of this session",
			run:     func(c *call) error { return c.entered("continuing in the copy", c.app.Fork(c.ctx)) },
		},
		{
			Name:    "/save",
			Summary: "sync the session to disk",
			run:     func(c *call) error { return c.entered("saved", c.app.Session().Stored.Sync()) },
		},
		{Name: "/resume", Usage: "[ID]", Summary: "pick an earlier session to continue", run: resume},
		{Name: "/rename", Usage: "[TITLE]", Summary: "give this session a title", run: rename},
		{Name: "/sessions", Summary: "list sessions by directory", run: listSessions},
		{
			Name:     "/session",
			Usage:    "ID | rm ID",
			Summary:  "switch to a session, or delete it",
			run:      switchSession,
			complete: completeSession,
		},
	}
}

func (c *call) entered(what string, err error) error {
	if err == nil {
		c.printf("%s %s", what, c.app.Session().ID)
	}
	return err
}

func clearSession(c *call) error {
	archive, err := c.app.Session().Clear()
	if err == nil && archive != "" {
		c.printf("cleared; the conversation is in the archive %s", archive)
	} else if err == nil {
		c.printf("already empty")
	}
	return err
}

func listSessions(c *call) error {
	dirs, err := c.app.Sessions.Directories()
	if err != nil {
		return err
	}
	open := c.app.Session()
	byKey := map[string][]session.Summary{}
	for _, s := range c.app.Sessions.Summaries("") {
		byKey[session.KeyOf(s.ID)] = append(byKey[session.KeyOf(s.ID)], s)
	}
	// The most recent come last, next to the prompt.
	latest := func(a, b string) int { return byKey[a][len(byKey[a])-1].Used.Compare(byKey[b][len(byKey[b])-1].Used) }
	for _, key := range slices.SortedFunc(maps.Keys(byKey), latest) {
		c.printf("%s %s", mark(key == session.KeyOf(open.ID), ">"), cmp.Or(dirs[key], key))
		var rows [][]string
		for _, s := range byKey[key] {
			rows = append(rows, []string{
				"  " + mark(s.ID == open.ID, "*") + " " + s.ID, age(s.Used), cmp.Or(text.Excerpt(s.Name(), 60), "(empty)"),
			})
		}
		c.table(rows)
	}
	return nil
}

func switchSession(c *call) error {
	switch {
	case len(c.args) == 0:
		c.printf("%s in %s", c.app.Session().ID, c.app.Session().Dir)
		return nil
	case len(c.args) == 2 && c.arg(0) == "rm":
		id, err := c.app.RemoveSession(c.ctx, c.arg(1))
		if err == nil {
			c.printf("deleted %s", id)
		}
		return err
	case len(c.args) > 1 || c.arg(0) == "rm":
		return errUsage
	}
	return switchTo(c, c.arg(0))
}

func switchTo(c *call, id string) error {
	if err := c.app.Switch(c.ctx, id); err != nil {
		return err
	}
	c.Resumed = true
	c.printf("now in %s, in %s", c.app.Session().ID, c.app.Session().Dir)
	return nil
}

func completeSession(a *app.App, args []string) []string {
	ids := a.Sessions.IDs("")
	switch {
	case len(args) == 0:
		return append(ids, "rm")
	case len(args) == 1 && args[0] == "rm":
		return ids
	}
	return nil
}
