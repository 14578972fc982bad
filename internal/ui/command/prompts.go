package command

import (
	"strings"

	"cell/internal/agent/prompt"
)

const initPrompt = `Write AGENTS.md at the root of this project: the standing instructions that a coding agent ` +
	`reads before every task here.

First learn the project from its README, build files, CI configuration and a sample of its code and tests. ` +
	`Look for instructions that it already has (AGENTS.md, CLAUDE.md, .cursor/rules, .cursorrules, ` +
	`.github/copilot-instructions.md). If AGENTS.md exists, keep what is true in it and edit only what is wrong or ` +
	`missing. Otherwise carry over all that the others say, since a new AGENTS.md is read in place of CLAUDE.md.

Give the exact commands to build, lint, run all tests and run one; the layout, where it takes several files to see; ` +
	`and the conventions and pitfalls that are particular to this project. Leave out general advice, and anything ` +
	`that you did not find evidence for. Aim for under 60 lines. Change no other file, and end by saying which of ` +
	`the commands you did not run.`

const reviewPrompt = `Review code changes, and change no file.

Review the diff that comes with this message, or the commit, range, branch or paths that the arguments name; ` +
	`other arguments say what to look for. Otherwise review the uncommitted changes, untracked files included, or ` +
	`if there are none, this branch since it left the default branch. If that leaves nothing, say so and stop.

Read the code around each change, and its callers. Look for faults that the change brings in: wrong results, ` +
	`unhandled errors and edge cases, races, security holes, broken compatibility, missing tests, and breaches of ` +
	`the project's instructions. Check each suspicion against the code, and leave out matters of taste.

List the findings, worst first. Give each its file:line, the input or situation that shows it, and a fix. ` +
	`If there are none, say so. End with what you did not check.`

// promptCommands are the built-in commands that stand for a message.
func promptCommands() []Command {
	return []Command{
		{Name: "/init", Usage: "[NOTES]", Summary: "draft or update AGENTS.md", run: sending("init", initPrompt)},
		{
			Name: "/review", Usage: "[WHAT]", Summary: "review the uncommitted changes, or what you name",
			run: sending("review", reviewPrompt),
		},
	}
}

func sending(name, body string) func(*call) error {
	return func(c *call) error {
		files, _ := c.app.Session().Commands.List()
		for _, f := range files {
			if strings.EqualFold(f.Name, name) {
				_, shadowed := fromFiles([]prompt.Command{f})
				c.app.Session().Commands.Warn(shadowed[0].Error())
			}
		}
		return c.send("/"+name, prompt.Command{Name: name, Body: body})
	}
}
