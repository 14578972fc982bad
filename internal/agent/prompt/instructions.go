package prompt

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/workspace"
)

// Instructions are the text of one file: an AGENTS.md, a rule, or what one of those imports.
type Instructions struct {
	Path       string // as the model is shown it
	Text       string
	ImportedBy string // the path of the file that named it, if any
	// Ignored are the keys of a rule's front matter that mean nothing to cell.
	Ignored []string
}

func (in Instructions) String() string {
	return fmt.Sprintf("<instructions path=\"%s\">\n%s\n</instructions>",
		untrusted.Attribute(in.Path), untrusted.EscapeTag("instructions", in.Text))
}

// LeftOut is a file that the model is not given.
type LeftOut struct {
	Path string
	Why  error
	// Expected says that nothing is amiss, so that it deserves no warning.
	Expected bool
}

func (l LeftOut) String() string {
	return untrusted.Line(fmt.Sprintf("%s was not loaded: %v", l.Path, l.Why))
}

// Standing is the instructions that a session starts with.
type Standing struct {
	Loaded  []Instructions // for the system message
	Rules   []Rule         // each waits for a file that it matches
	LeftOut []LeftOut

	workspace *workspace.Workspace
	policy    Policy
	outside   map[string]bool // the paths that the policy was asked about, and its answers
	seen      map[string]bool // the resolved paths of Loaded
}

// ReadInstructions reads the user's instructions, then those of the repositories around a
// submodule, then the project's from its root down to the working directory.
func ReadInstructions(w *workspace.Workspace, policy Policy) *Standing {
	r := newReading(w, policy)
	r.userFiles()
	for _, outer := range outerRepositories(w) {
		r.folder(outer, owner{folder: outer})
	}
	for _, dir := range between(w.Root, w.Dir) {
		r.folder(dir, owner{})
	}
	r.finish()
	return &r.Standing
}

// SurveyImports asks the policy about each outside file that the standing instructions and
// their rules lead to. It looks past a refusal, so that one answer from the user covers them all.
func SurveyImports(w *workspace.Workspace, policy Policy) {
	allowAll := func(path string) bool {
		policy(path)
		return true
	}
	r := newReading(w, allowAll)
	for _, rule := range ReadInstructions(w, allowAll).Rules {
		r.load(source{path: rule.file, owner: rule.owner, kind: matchedRule})
	}
}

// Stale reports whether an import has been trusted since the files were read, or is no longer.
func (s *Standing) Stale() bool {
	for path, allowed := range s.outside {
		if s.policy(path) != allowed {
			return true
		}
	}
	return false
}

// Deeper returns a message for each file that governs the resolved path, and is in neither
// the system message nor history. The outermost folder is first, and rules with paths are last.
func (s *Standing) Deeper(path string, history []*chat.Message) (due []*chat.Message, leftOut []LeftOut) {
	w := s.workspace
	roots := w.Roots()
	root := slices.IndexFunc(roots, func(root string) bool { return workspace.Within(root, path) })
	if root < 0 {
		return nil, nil
	}
	r := newReading(w, s.policy)
	r.inSystem = s.seen
	for _, m := range history {
		if isDelivery(m) {
			r.delivered[m.Ref] = true
			r.total += len(m.Content)
		}
	}
	deliver := func(scope string) {
		for _, in := range r.Loaded[len(due):] {
			m := chat.Note("Follow these for the files " + untrusted.Attribute(scope) + ":\n" +
				untrusted.EscapeTag("cell-note", in.String()))
			m.Kind, m.Ref = chat.KindInstructions, in.Path
			due = append(due, m)
		}
	}

	folder := path
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		folder = filepath.Dir(path)
	}
	for _, dir := range between(roots[root], folder) {
		atStart := dir == w.DataRoot || workspace.Within(w.Root, dir) && workspace.Within(dir, w.Dir)
		if !atStart && !inSkill(roots[root], dir) {
			r.folder(dir, owner{})
			deliver("under " + w.Show(dir))
		}
	}
	for _, rule := range slices.Concat(s.Rules, r.Rules) {
		if folder != path && rule.matches(path) {
			r.load(source{path: rule.file, owner: rule.owner, kind: matchedRule})
			deliver("that match " + strings.Join(rule.Globs, ", "))
		}
	}
	r.finish()
	return due, r.LeftOut
}

// Delivered returns the instructions that [Standing.Deeper] has added to a conversation.
func Delivered(history []*chat.Message) (all []Instructions) {
	for _, m := range history {
		if isDelivery(m) {
			_, body, _ := strings.Cut(m.Content, "\">\n")
			body, _, _ = strings.Cut(body, "\n</instructions>")
			all = append(all, Instructions{Path: m.Ref, Text: body})
		}
	}
	return all
}

// isDelivery tells a file's instructions from a child's briefing, which is of the same kind.
func isDelivery(m *chat.Message) bool { return m.Kind == chat.KindInstructions && m.Ref != "" }

// userFiles reads what the user has written for every project. cell's own come last, and so win.
func (r *reading) userFiles() {
	w := r.workspace
	if w.Home != "" {
		codex, claude := filepath.Join(w.Home, ".codex"), filepath.Join(w.Home, ".claude")
		if !absent(codex) {
			r.firstOf(codex, userOf(codex), "AGENTS.override.md", "AGENTS.md")
		}
		if !absent(claude) {
			r.firstOf(claude, userOf(claude), "CLAUDE.md")
			r.rules(filepath.Join(claude, "rules"), w.Root, userOf(claude))
		}
	}
	if w.DataRoot != "" {
		r.firstOf(w.DataRoot, userOf(w.DataRoot), "AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
	}
}

// folder reads the instructions of one folder of a project.
func (r *reading) folder(dir string, by owner) {
	r.firstOf(dir, by, "AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
	claude := filepath.Join(dir, ".claude")
	if dir != r.workspace.Home && !absent(claude) { // the home folder's is the user's
		r.firstOf(claude, by, "CLAUDE.md")
		r.rules(filepath.Join(claude, "rules"), dir, by)
	}
	r.firstOf(dir, by, "CLAUDE.local.md")
}

// firstOf loads the first of these files that is there and not empty. They are one file under
// different agents' names, so the rest are left out.
func (r *reading) firstOf(dir string, by owner, names ...string) {
	used := ""
	for _, name := range names {
		path := filepath.Join(dir, name)
		switch {
		case absent(path):
		case used != "":
			r.leaveOut(path, fmt.Errorf("%s is used instead; write @%s in it to load both", used, name), true)
		case r.load(source{path: path, owner: by}):
			used = name
		}
	}
}

// outerRepositories returns those that the workspace is a submodule of, outermost first.
func outerRepositories(w *workspace.Workspace) (outer []string) {
	for inner := w.Root; ; {
		git := workspace.GitFolder(inner)
		if workspace.Within(inner, git) {
			return outer
		}
		inner = workspace.RepositoryOf(filepath.Dir(inner))
		if inner == "" || inner == w.Home || !workspace.Within(filepath.Join(workspace.GitFolder(inner), "modules"), git) {
			return outer
		}
		outer = slices.Insert(outer, 0, inner)
	}
}

// between returns the folders from top down to dir, both included.
func between(top, dir string) (dirs []string) {
	for ; workspace.Within(top, dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if dir == filepath.Dir(dir) {
			break
		}
	}
	slices.Reverse(dirs)
	return dirs
}
