package command

import (
	"fmt"
	"slices"
	"strings"

	"cell/internal/sys/text"
)

// Destructive reports whether the command, with no arguments, throws work away or ends the
// session. Such a command is never suggested, and runs only when its whole name is given.
func (c Command) Destructive() bool {
	names := []string{"/clear", "/new", "/undo", "/redo", "/rewind", "/compact", "/exit", "/quit"}
	return slices.Contains(names, c.Name)
}

// NeedsArguments reports whether the command's usage starts with one that is not optional.
func (c Command) NeedsArguments() bool { return c.Usage != "" && c.Usage[0] != '[' }

// Knows reports whether name means something as it stands: it calls one of
// commands, or is another agent's name for something that cell explains.
func Knows(commands []Command, name string) bool {
	return instead(name) != "" || slices.ContainsFunc(commands, func(c Command) bool { return c.answersTo(name) })
}

func (c Command) answersTo(name string) bool {
	same := func(own string) bool { return strings.EqualFold(own, name) }
	return same(c.Name) || slices.ContainsFunc(c.aliases, same)
}

// unknown is the error for a name that calls none of commands. It ends with where to look.
func unknown(name string, commands []Command, where string) error {
	advice := instead(name)
	if advice != "" {
		return fmt.Errorf("unknown command %s; %s", name, advice)
	}
	near, found := nearest(name, commands)
	if found && !near.Destructive() {
		return fmt.Errorf("unknown command %.40s; did you mean %s? %s", name, near.Name, where)
	}
	return fmt.Errorf("unknown command %.40s; %s", name, where)
}

// nearest returns the command that name is a slip for, or the start of.
func nearest(name string, commands []Command) (near Command, found bool) {
	name = strings.ToLower(text.Head(name, 100))
	most := 1 // slips
	if len(name) > len("/session") {
		most = 2
	}
	if len(name) < len("/mcp") {
		return Command{}, false
	}
	best := most + 1
	for _, c := range commands {
		n := slips(name, strings.ToLower(c.Name))
		if n > most && strings.HasPrefix(strings.ToLower(c.Name), name) {
			n = most
		}
		if n < best {
			near, best = c, n
		}
	}
	return near, best <= most
}

// slips is the edit distance, but a swap of two neighbouring letters counts as one.
func slips(typed, name string) int {
	n := text.Distance(typed, name)
	for i := 1; i < len(typed); i++ {
		swapped := []byte(typed)
		swapped[i-1], swapped[i] = swapped[i], swapped[i-1]
		n = min(n, 1+text.Distance(string(swapped), name))
	}
	return n
}

// instead says what cell has in the place of a command of Claude Code or Codex.
func instead(name string) string {
	switch strings.ToLower(name) {
	case "/login":
		return "/provide NAME selects a service, and `cell --login` stores its key"
	case "/logout":
		return "/provides lists the services, and says where each key comes from"
	case "/permissions", "/approvals", "/allowed-tools":
		return "/sandbox sets the mode, and /allow the commands that run unasked"
	case "/config", "/settings":
		return "/model, /think and /sandbox change the main settings, and the rest are in ~/.cell/config.json"
	case "/memory":
		return "cell reads AGENTS.md: /init drafts it, and /context lists the files in use"
	case "/agents", "/agent":
		return "an agent is a file in .cell/agents, and /teamworks lists the jobs of child agents"
	case "/hooks":
		return "hooks are set in config.json, and /trust show lists the project's"
	case "/usage", "/stats":
		return "/cost shows tokens and cost"
	case "/effort", "/reasoning":
		return "/think sets how hard the model reasons"
	case "/tasks", "/bashes", "/ps":
		return "/jobs lists the background commands"
	case "/checkpoint":
		return "/rewind picks a turn to go back to"
	case "/continue":
		return "/resume picks a session, and /reload continues an interrupted turn"
	case "/branch":
		return "/fork continues in a copy of this session"
	case "/add-dir":
		return "start cell with --add-dir PATH"
	case "/mention":
		return "type @ and part of a file's name"
	case "/doctor":
		return "`cell --selftest` checks the installation, and /sandbox shows the jail in force"
	case "/theme":
		return "cell uses the terminal's own colours, and --no-color turns them off"
	case "/vim":
		return "Ctrl+G opens the draft in your own editor"
	case "/terminal-setup":
		return "Alt+Enter and Ctrl+J add a line, with nothing to set up"
	case "/plugin", "/plugins", "/prompts":
		return "/skills lists the skills and command files, and /mcp the servers"
	}
	return ""
}
