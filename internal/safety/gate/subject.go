package gate

import (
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
	texts   []string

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
		s.script, s.texts = Read(ws, effects.Command), permit.Texts(effects.Command.Line)
		s.findFiles()
	}
	return s
}

// findFiles lists the files that the command line names to the shell and to the common file commands.
func (s *subject) findFiles() {
	expand := s.script.Globber()
	paths := func(dir string, words ...script.Word) []string { return s.paths(dir, expand(words, dir)) }
	for _, r := range s.script.Redirects {
		if r.Writes {
			s.redirected = append(s.redirected, paths(r.Dir, r.Word)...)
		} else {
			s.printed = append(s.printed, paths(r.Dir, r.Word)...)
		}
	}
	absent := func(path string) bool { return !exists(path) } // such as a pattern to search for
	for _, c := range s.script.Commands {
		for _, at := range written(c) {
			s.changed = append(s.changed, paths(c.Dir, c.Words[at])...)
		}
		if readsOperands(c) {
			s.printed = append(s.printed, slices.DeleteFunc(paths(c.Dir, c.WithoutExclusions()[1:]...), absent)...)
		}
	}
}

func readsOperands(c script.Command) bool {
	return slices.Contains([]string{
		"cat", "tac", "head", "tail", "less", "more", "nl", "sed", "awk", "grep", "egrep", "fgrep", "rg", "jq", "cut",
		"sort", "uniq", "wc", "paste", "column", "tr", "diff", "cmp", "od", "xxd", "hexdump", "strings", "base64", "file",
		"stat", "md5sum", "sha1sum", "sha256sum", "cp", "mv", "dd", "source", ".", "type", "get-content",
	}, c.Program())
}

// paths returns the files that words name, and where those lead.
func (s *subject) paths(dir string, words []script.Word) (paths []string) {
	for _, w := range words {
		if w.Computed || w.Text == "" || strings.HasPrefix(w.Text, "-") {
			continue
		}
		name := strings.TrimPrefix(strings.TrimPrefix(w.Text, "if="), "of=") // as dd takes them
		given := s.ws.Abs(dir, name)
		paths = append(paths, s.ws.Original(filepath.Clean(given)))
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
	return r.Restricts(s.texts, s.script)
}
