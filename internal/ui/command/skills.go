package command

import (
	"slices"
	"strings"

	"cell/internal/agent/prompt"
	"cell/internal/app"
	"cell/internal/sys/text"
)

func skillCommands() []Command {
	return []Command{
		{Name: "/skills", Summary: "list the skills and command files", run: listSkills},
		{
			Name: "/skill", Usage: "NAME", Summary: "add a skill to the conversation",
			run: loadSkill, complete: skillNames,
		},
	}
}

func listSkills(c *call) error {
	skills, problems := c.app.Session().Guide.Skills()
	if len(skills) == 0 {
		c.printf("no skills; put Markdown files with front matter in .agents/skills or ~/.agents/skills")
	}
	var rows [][]string
	var unheeded []string
	for _, s := range skills {
		rows = append(rows, []string{s.Name, text.Excerpt(s.Description, 120) + audience(s), s.Path})
		unheeded = append(unheeded, s.Unheeded())
	}
	files, unloaded := prompt.FindCommands(c.app.Session().Workspace, skills)
	custom, shadowed := fromFiles(files)
	for i, f := range files {
		if !slices.ContainsFunc(skills, func(s prompt.Skill) bool { return s.Path == f.Path }) {
			rows = append(rows, []string{custom[i].Name, text.Excerpt(f.Description, 120), f.Path})
			unheeded = append(unheeded, f.Unheeded())
		}
	}
	c.table(rows)

	_, tooMany := prompt.Offered(skills)
	c.report(slices.Concat(problems, unloaded, shadowed, []error{tooMany}))
	for _, line := range unheeded {
		if line != "" {
			c.printf("%s", line)
		}
	}
	return nil
}

func audience(s prompt.Skill) string {
	switch {
	case !s.ForModel:
		return " (not offered to the model)"
	case !s.ForUser:
		return " (not a command)"
	}
	return ""
}

// report prints a line for each problem that is not nil.
func (c *call) report(problems []error) {
	for _, err := range problems {
		if err != nil {
			c.printf("%v", err)
		}
	}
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
