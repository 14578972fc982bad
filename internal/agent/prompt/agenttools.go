package prompt

import (
	"slices"
	"strings"
)

// Fetch stands for reading a URL, which is a tool of its own to Claude, and a use of read to cell.
const Fetch = "fetch"

// AgentTools is what an agent's tools and disallowedTools leave it.
type AgentTools struct {
	// Names are cell's, with [Fetch]. Nil means every tool, and an empty list none.
	Names []string
	// Commands, if there are any, are the patterns of Bash(…), and exec runs nothing else.
	Commands []string
}

// toolsFor returns cell's tools for a name of Claude's, or of cell's own.
func toolsFor(name string) []string {
	switch name = strings.ToLower(name); name {
	case "*", "all":
		return []string{"read", Fetch, "ls", "rg", "find", "write", "edit", "exec"}
	case "read", "notebookread":
		return []string{"read"}
	case "grep":
		return []string{"rg"}
	case "glob":
		return []string{"find", "ls"}
	case "multiedit":
		return []string{"edit"}
	case "bash":
		return []string{"exec"}
	case "webfetch":
		return []string{Fetch}
	case "ls", "rg", "find", "write", "edit", "exec", Fetch:
		return []string{name}
	}
	return nil
}

// readTools errs towards fewer rights: a tool with a pattern that cell cannot hold it to is withheld.
func (a *Agent) readTools(front frontMatter) {
	allowed, denied := front.words("tools"), front.words("disallowedTools")
	if len(allowed) == 0 && front.text("tools") == "" {
		if len(denied) == 0 {
			return
		}
		allowed = []string{"*"}
	}
	names, anyCommand := []string{}, false
	var unknown []string
	for _, item := range allowed {
		name, pattern, _ := strings.Cut(strings.TrimSuffix(item, ")"), "(")
		ours := toolsFor(name)
		runs := slices.Contains(ours, "exec")
		switch {
		case ours != nil && (pattern == "" || pattern == "*"):
			names, anyCommand = append(names, ours...), anyCommand || runs
		case runs:
			names, a.Tools.Commands = append(names, "exec"), append(a.Tools.Commands, pattern)
		default:
			unknown = append(unknown, item)
		}
	}
	for _, item := range denied {
		name, pattern, _ := strings.Cut(item, "(")
		ours := toolsFor(name)
		names = slices.DeleteFunc(names, func(had string) bool { return slices.Contains(ours, had) })
		if ours != nil && pattern != "" {
			a.Ignored = append(a.Ignored, "the pattern of "+oneLine(item, 60)+" (all of the tool is withheld)")
		}
	}
	if anyCommand {
		a.Tools.Commands = nil
	}
	slices.Sort(names)
	a.Tools.Names = slices.Compact(names)
	if len(unknown) > 0 {
		a.Ignored = append(a.Ignored, "tools that a child does not have ("+oneLine(strings.Join(unknown, " "), 200)+")")
	}
}
