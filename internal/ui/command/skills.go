package command

import (
	"strings"

	"cell/internal/app"
	"cell/internal/sys/text"
)

func skillCommands() []Command {
	return []Command{
		{Name: "/skills", Summary: "list the skills", run: listSkills},
		{Name: "/skill", Usage: "NAME", Summary: "add a skill to the conversation", run: loadSkill, complete: skillNames},
	}
}

func listSkills(c *call) error {
	skills, problems := c.app.Session().Guide.Skills()
	if len(skills) == 0 {
		c.printf("no skills; put Markdown files with front matter in .agents/skills or ~/.agents/skills")
	}
	var rows [][]string
	for _, s := range skills {
		rows = append(rows, []string{s.Name, text.Excerpt(s.Description, 120), s.Path})
	}
	c.table(rows)
	for _, err := range problems {
		c.printf("%v", err)
	}
	return nil
}

func loadSkill(c *call) error {
	name := strings.Join(c.args, " ")
	if name == "" {
		return errUsage
	}
	added, err := c.app.Session().Guide.LoadSkill(c.ctx, name)
	switch {
	case err != nil:
		return err
	case added:
		c.printf("loaded the skill %s", name)
	default:
		c.printf("the skill %s is already loaded", name)
	}
	return nil
}

func skillNames(a *app.App, args []string) (names []string) {
	if len(args) > 0 {
		return nil
	}
	skills, _ := a.Session().Guide.Skills()
	for _, s := range skills {
		names = append(names, s.Name)
	}
	return names
}
