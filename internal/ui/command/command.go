// Package command is the slash commands. One table defines them for /help,
// completion and every front end; a command only calls the app and prints.
package command

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"cell/internal/app"
	"cell/internal/app/input"
)

// Command is a row of the table.
type Command struct {
	Name    string // with its slash
	Usage   string // its arguments
	Summary string
	// File is where a custom command comes from, and empty for a built-in one.
	File string

	aliases []string // other names of a custom command
	run     func(*call) error
	// complete returns what may follow the given arguments. It must be quick.
	complete func(a *app.App, args []string) []string
}

// All returns the built-in commands, in the order for /help.
func All() []Command {
	return slices.Concat(
		providerCommands(),
		modelCommands(),
		settingsCommands(),
		statusCommands(),

		turnCommands(),
		sessionCommands(),

		compactCommands(),
		exportCommands(),
		undoCommands(),
		storageCommands(),
		skillCommands(),
		promptCommands(),
		mcpCommands(),
		trustCommands(),
		noticeCommands(),
		teamworkCommands(),

		[]Command{
			{Name: "/cost", Summary: "the same as /usages", run: showUsage},
			{Name: "/help", Summary: "list the commands", run: help},
			{Name: "/exit", Summary: "save and leave", run: leave},
			{Name: "/quit", Summary: "the same as /exit", run: leave},
		},
	)
}

// Available returns the commands that a's session has: the built-in ones, then those from files.
func Available(a *app.App) []Command {
	custom, _ := fromFiles(a.Session().Commands.Recent())
	return append(All(), custom...)
}

// call is one run of a command.
type call struct {
	input.Result
	ctx  context.Context
	app  *app.App
	out  io.Writer
	args []string // split at spaces, minding quotes
	rest string   // all that follows the name, as typed
}

// errUsage makes [Run] show how the command is used.
var errUsage = errors.New("usage")

func cutName(line string) (name, rest string) {
	line = strings.TrimSpace(line)
	at := strings.IndexFunc(line, unicode.IsSpace)
	if at >= 0 {
		return line[:at], strings.TrimSpace(line[at:])
	}
	return line, ""
}

// Run runs a command, and is an [input.Commands]. It may be called while a turn runs.
func Run(ctx context.Context, a *app.App, line string) (input.Result, error) {
	name, rest := cutName(line)
	command, err := find(a, name)
	if err != nil {
		return input.Result{}, err
	}
	a.Log.Infof("cmd", "%s", command.Name) // the arguments may hold a key
	var printed strings.Builder
	c := &call{ctx: ctx, app: a, out: &printed, args: split(rest), rest: rest}
	if command.Usage == "" && command.File == "" && rest != "" {
		err = errUsage
	} else {
		err = command.run(c)
	}
	if errors.Is(err, errUsage) {
		err = errors.New(strings.TrimSpace("usage: " + command.Name + " " + command.Usage))
	}
	c.Printed = printed.String()
	return c.Result, err
}

// find reads the command files only for a name that is not built in.
func find(a *app.App, name string) (Command, error) {
	command, found := named(All(), name)
	if found {
		return command, nil
	}
	return findCustom(a, name)
}

func named(commands []Command, name string) (_ Command, found bool) {
	at := slices.IndexFunc(commands, func(c Command) bool { return strings.EqualFold(c.Name, name) })
	if at < 0 {
		return Command{}, false
	}
	return commands[at], true
}

// Complete returns the words that could take the place of line's last, which
// is empty after a space.
func Complete(a *app.App, line string) (words []string) {
	name, rest := cutName(line)
	args, partial := split(rest), ""
	if len(args) > 0 && !strings.HasSuffix(line, " ") {
		args, partial = args[:len(args)-1], args[len(args)-1]
	}
	for _, c := range Available(a) {
		switch {
		case line == name:
			words, partial = append(words, c.Name), name
		case c.Name == name && c.complete != nil:
			words = c.complete(a, args)
		}
	}
	id, _, colon := strings.Cut(partial, ":")
	for i, word := range words { // a child is JOB/NAME or JOB:NAME
		if colon && strings.HasPrefix(id, "tw-") && strings.HasPrefix(word, id+"/") {
			words[i] = id + ":" + word[len(id)+1:]
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, partial) })
}

// oneOf completes a first argument from a fixed list.
func oneOf(words ...string) func(*app.App, []string) []string {
	return func(_ *app.App, args []string) []string {
		if len(args) > 0 {
			return nil
		}
		return slices.Clone(words)
	}
}

func help(c *call) error {
	c.describe(All())
	files, problems := c.app.Session().Commands.List()
	custom, shadowed := fromFiles(files)
	if len(custom) > 0 {
		c.printf("\nFrom your command files and skills:")
		c.describe(custom)
	}
	c.report(append(problems, shadowed...))
	return nil
}

func (c *call) describe(commands []Command) {
	for _, command := range commands {
		form := strings.TrimSpace(command.Name + " " + command.Usage)
		if len(form) > 28 {
			c.printf("%s", form)
			form = ""
		}
		c.printf("%-28s  %s", form, command.Summary)
	}
}

func leave(c *call) error {
	c.Exit = true
	return nil
}
