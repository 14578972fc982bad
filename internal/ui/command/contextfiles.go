package command

import (
	"fmt"
	"slices"
	"strings"

	"cell/internal/agent/prompt"
	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// listContextFiles prints the instructions and agents with their sizes, and then the files that were left out.
func (c *call) listContextFiles() {
	s := c.app.Session()
	var rows [][]string
	row := func(path, content, how string, ignored []string) {
		if len(ignored) > 0 {
			how += "; not honoured: " + strings.Join(ignored, ", ")
		}
		rows = append(rows, []string{untrusted.Line(path), fmt.Sprintf("%6d bytes", len(content)), untrusted.Line(how)})
	}

	standing, delivered := s.Instructions.Standing(), prompt.Delivered(s.Stored.History())
	isDelivered := func(path string) bool {
		return slices.ContainsFunc(delivered, func(in prompt.Instructions) bool { return in.Path == path })
	}
	for _, in := range standing.Loaded {
		how := "in the system message"
		if in.ImportedBy != "" {
			how = "imported by " + in.ImportedBy
		}
		row(in.Path, in.Text, how, in.Ignored)
	}
	for _, in := range delivered {
		row(in.Path, in.Text, "added when a path was touched", nil)
	}
	for _, rule := range standing.Rules {
		if !isDelivered(rule.Path) {
			row(rule.Path, rule.Text, "waits for "+strings.Join(rule.Globs, ", "), rule.Ignored)
		}
	}
	for _, m := range s.Stored.History() {
		if m.Kind == chat.KindSkill {
			row(m.Ref, m.Content, "a skill that you loaded", nil)
		}
	}
	for _, a := range s.Instructions.Agents() {
		row(a.Path, a.Body, "the agent "+a.Name, a.Ignored)
	}

	leftOut := slices.DeleteFunc(s.Instructions.LeftOut(), func(l prompt.LeftOut) bool { return isDelivered(l.Path) })
	if len(rows)+len(leftOut) > 0 {
		c.printf("")
	}
	c.table(rows)
	for _, l := range leftOut {
		c.printf("%s", l)
	}
	unread := prompt.Unread(s.Workspace)
	if len(unread) > 0 {
		c.printf("cell has no feature that reads %s", untrusted.Line(text.Excerpt(strings.Join(unread, ", "), 1000)))
	}
}
