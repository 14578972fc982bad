package command

import (
	"fmt"
	"slices"
	"strings"

	"cell/internal/agent/prompt"
	"cell/internal/app"
	"cell/internal/sys/text"
)

// fromFiles returns a command for each file, and names those that a built-in one displaces.
func fromFiles(files []prompt.Command) (commands []Command, shadowed []error) {
	builtIn := All()
	for _, f := range files {
		name := "/" + f.Name
		_, taken := named(builtIn, name)
		if taken {
			name = qualified(f)
			shadowed = append(shadowed, fmt.Errorf("/%s is built in, so %s is %s", f.Name, f.Path, name))
		}
		aliases := []string{qualified(f)}
		if f.Alias != "" {
			aliases = append(aliases, "/"+f.Alias)
		}
		commands = append(commands, Command{
			Name: name, Usage: f.Hint, Summary: text.Excerpt(f.Description, 120), File: f.Path,
			aliases: aliases, run: func(c *call) error { return c.send(name, f) },
		})
	}
	return commands, shadowed
}

// qualified is a name for a file that no built-in command has.
func qualified(f prompt.Command) string {
	if f.Repository {
		return "/project:" + f.Name
	}
	return "/user:" + f.Name
}

// send makes the command stand for a message.
func (c *call) send(name string, f prompt.Command) error {
	c.Send = &app.Invocation{Command: f, Name: name, Typed: c.rest}
	return nil
}

// findCustom finds a file by its name, or else by its qualified name or its skill's folder.
func findCustom(a *app.App, name string) (Command, error) {
	files, problems := a.Session().Commands.List()
	custom, _ := fromFiles(files)
	command, found := named(custom, name)
	if found {
		return command, nil
	}
	at := slices.IndexFunc(custom, func(c Command) bool { return c.answersTo(name) })
	if at >= 0 {
		return custom[at], nil
	}

	skills, unloaded := a.Session().Guide.Skills()
	if slices.ContainsFunc(skills, func(s prompt.Skill) bool { return strings.EqualFold(s.Name, name[1:]) }) {
		return Command{}, fmt.Errorf("the skill %s has user-invocable: false; /skill %[1]s loads it", name[1:])
	}
	where := "/help lists them"
	if len(problems)+len(unloaded) > 0 {
		where += ", and /skills says which files were not loaded"
	}
	return Command{}, unknown(name, append(All(), custom...), where)
}

// Sends reports whether the command in line may stand for a message, and so has a use for piped text.
func Sends(line string) bool {
	name, rest := cutName(line)
	_, builtIn := named(All(), name)
	_, sends := named(promptCommands(), name)
	return sends || !builtIn || strings.EqualFold(name, "/plan") && rest != ""
}
