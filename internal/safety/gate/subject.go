package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate/permit"
	"cell/internal/safety/gate/script"
	"cell/internal/sys/workspace"
)

// subject is a call as ask and deny rules see it. A file is listed both as it
// was given and where that leads, since a rule for either holds.
type subject struct {
	ws      *workspace.Workspace
	effects *effect.Set
	script  script.Script

	read, searched, edited []string // by a tool
	printed, redirected    []string // by a command: what it reads, and what its shell writes
	changed                []string // what a file command deletes or writes
}

func newSubject(ws *workspace.Workspace, about chat.Question, effects *effect.Set) *subject {
	s := &subject{ws: ws, effects: effects}
	reads := &s.read
	if about.Kind == chat.SearchTool {
		reads = &s.searched
	}
	for _, path := range effects.Reads {
		*reads = append(*reads, ws.Original(path))
	}
	for _, w := range effects.Writes {
		s.edited = append(s.edited, ws.Original(w.Path))
		if w.Given != "" {
			s.edited = append(s.edited, givenPath(ws, w.Given))
		}
	}
	if about.Subject != "" && len(effects.Reads) == 1 && len(effects.Writes) == 0 {
		*reads = append(*reads, givenPath(ws, about.Subject))
	}
	if about.Subject != "" && len(effects.Writes) == 1 {
		s.edited = append(s.edited, givenPath(ws, about.Subject))
	}
	if effects.Command != nil {
		s.script = Read(ws, effects.Command)
		s.findFiles()
	}
	return s
}

// findFiles lists the files that the command line names to the shell and to the common file commands.
func (s *subject) findFiles() {
	for _, r := range s.script.Redirects {
		if r.Writes {
			s.redirected = append(s.redirected, s.paths(r.Word, r.Dir)...)
		} else {
			s.printed = append(s.printed, s.paths(r.Word, r.Dir)...)
		}
	}
	for _, c := range s.script.Commands {
		for _, at := range written(c) {
			w := c.Words[at]
			w.Text = strings.TrimPrefix(w.Text, "of=")
			s.changed = append(s.changed, s.paths(w, c.Dir)...)
		}
		if !readsOperands(c) {
			continue
		}
		for _, w := range c.WithoutExclusions() {
			w.Text = strings.TrimPrefix(w.Text, "if=")
			s.printed = append(s.printed, slices.DeleteFunc(s.paths(w, c.Dir), func(path string) bool {
				_, err := os.Lstat(path) // or it is a pattern to search for, say
				return err != nil
			})...)
		}
	}
}

func readsOperands(c script.Command) bool {
	return slices.Contains([]string{
		"cat", "tac", "head", "tail", "less", "more", "nl", "sed", "awk", "grep", "egrep", "fgrep", "rg", "jq", "cut",
		"sort", "uniq", "wc", "paste", "column", "tr", "diff", "cmp", "od", "xxd", "hexdump", "strings", "base64", "file",
		"stat", "md5sum", "sha1sum", "sha256sum", "ls", "find", "cp", "mv", "dd", "source", ".", "type", "get-content",
	}, c.Program())
}

// paths returns what a word may name: itself, the files that it matches, and where those lead.
func (s *subject) paths(w script.Word, dir string) (paths []string) {
	if w.Computed || w.Text == "" || strings.HasPrefix(w.Text, "-") {
		return nil
	}
	path := filepath.Clean(s.ws.Abs(dir, workspace.ShellPath(w.Text)))
	matches, _ := filepath.Glob(path) // a bad pattern matches nothing
	for _, given := range slices.Compact(append([]string{path}, matches...)) {
		paths = append(paths, s.ws.Original(given))
		if target, err := workspace.Real(given); err == nil {
			paths = append(paths, s.ws.Original(target))
		}
	}
	return paths
}

func (s *subject) namedBy(r *permit.Rule) bool {
	some := slices.ContainsFunc[[]string]
	switch {
	case some(s.read, r.Reads), some(s.searched, r.Searches), some(s.edited, r.Edits):
		return true
	case slices.ContainsFunc(s.effects.Actions, func(a effect.Action) bool { return namesAction(r, a) }):
		return true
	case s.effects.Command == nil:
		return false
	case r.HasPath():
		return some(s.printed, r.Reads) || some(s.redirected, r.Edits) || some(s.changed, r.Writes)
	}
	return r.Restricts(s.effects.Command.Line, s.script)
}
