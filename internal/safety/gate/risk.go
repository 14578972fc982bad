package gate

import (
	"slices"
	"strings"

	"cell/internal/safety/gate/script"
)

// risk says why a command is high-risk, if it is, and gives the index of the
// word that makes it so. Only a rule that reaches that word waives the question.
func (g *Gate) risk(c script.Command) (why string, at int) {
	argument := func(match func(string) bool) int {
		return c.Start + 1 + slices.IndexFunc(c.Args(), func(w script.Word) bool { return match(strings.ToLower(w.Text)) })
	}
	switch c.Program() {
	case "sudo", "doas", "su", "pkexec", "runas", "gsudo":
		return "it runs as another user", c.Start
	case "chmod", "chown", "chgrp", "chattr", "setfacl", "icacls", "cacls", "takeown", "attrib", "set-acl":
		return "it changes permissions or owners", c.Start
	case "rm", "rmdir", "rd", "del", "erase", "remove-item", "ri":
		at = argument(forcesDeletion)
		if at > c.Start {
			return "it deletes recursively or by force", at
		}
	case "find":
		at = argument(func(text string) bool { return text == "-delete" })
		if at > c.Start {
			return "it deletes recursively", at
		}
	case "git":
		at = c.Subcommand()
		if at < len(c.Words) && (c.Words[at].Computed || gitChanges(c.Words[at].Text) && !c.GitOnlyLooks()) {
			return "this git command can change history, discard work or run hooks", at
		}
	}
	for _, at := range written(c) {
		if w := c.Words[at]; !w.Computed && g.Workspace.Climbs(c.Dir, strings.TrimPrefix(w.Text, "of=")) {
			return climbs, at
		}
	}
	return "", c.Start
}

const climbs = "it writes to a path that climbs out of the workspace"

// deletes reports whether deleting files is what c is for.
func deletes(c script.Command) bool {
	switch c.Program() {
	case "rm", "rmdir", "unlink", "shred", "rd", "del", "erase", "remove-item", "ri":
		return true
	case "find":
		return slices.ContainsFunc(c.Args(), func(w script.Word) bool { return w.Text == "-delete" })
	case "git":
		return subcommand(c) == "rm" || subcommand(c) == "clean" && !c.GitOnlyLooks()
	}
	return false
}

func subcommand(c script.Command) string {
	if c.Subcommand() >= len(c.Words) {
		return ""
	}
	return c.Words[c.Subcommand()].Text
}

// forcesDeletion knows the flags of rm, of cmd's del and rd, and of PowerShell.
func forcesDeletion(flag string) bool {
	if long, ok := strings.CutPrefix(flag, "--"); ok {
		return strings.HasPrefix(long, "r") || strings.HasPrefix(long, "f") // rm takes any abbreviation
	}
	return strings.HasPrefix(flag, "-") && strings.ContainsAny(flag, "rf") || flag == "/s" || flag == "/f" || flag == "/q"
}

func gitChanges(subcommand string) bool {
	return slices.Contains([]string{
		"commit", "merge", "rebase", "cherry-pick", "am", "apply", "checkout", "switch", "stash", "clean", "reset", "restore",
		"push",
	}, subcommand)
}

// written returns the indexes of the words that name what a common file
// command would change.
func written(c script.Command) (indexes []int) {
	inPlace := slices.ContainsFunc(c.Args(), func(w script.Word) bool {
		return strings.HasPrefix(w.Text, "-i") || strings.HasPrefix(w.Text, "--in-place")
	})
	name := c.Program()
	for i := c.Start + 1; i < len(c.Words); i++ {
		var writes bool
		switch name {
		case "rm", "rmdir", "unlink", "shred", "mv", "tee", "touch", "mkdir", "truncate":
			writes = true
		case "cp", "ln", "install", "rsync":
			writes = i == len(c.Words)-1 || c.Words[i-1].Text == "-t"
		case "sed":
			writes = inPlace && i > c.Operand("")
		case "dd":
			writes = strings.HasPrefix(c.Words[i].Text, "of=")
		case "curl", "wget", "tar", "unzip":
			writes = slices.Contains([]string{"-o", "--output", "-O", "-C", "-d"}, c.Words[i-1].Text)
		}
		if writes {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
