package command

import (
	"fmt"
	"os"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/state/session"
	"cell/internal/sys/text"
)

func saved(c *call) error {
	s := c.app.Session().Stored
	if len(c.args) == 0 || c.rest == "list" {
		var rows [][]string
		for _, name := range s.Archives() {
			if info, err := os.Stat(s.ArchivePath(name)); err == nil {
				rows = append(rows, []string{name, fmt.Sprintf("%d bytes", info.Size()), age(info.ModTime())})
			}
		}
		c.table(rows)
		if len(rows) == 0 {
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
		if err = s.RemoveArchive(name); err == nil {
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
		return a.Session().Stored.Archives()
	}
	return nil
}
