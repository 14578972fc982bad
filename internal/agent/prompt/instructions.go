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

// Instructions are the text of one AGENTS.md.
type Instructions struct {
	Path string // as the model is shown it
	Text string
}

// ReadInstructions returns those that belong in the system message: the user's,
// then the project's from its root down to the working directory.
func ReadInstructions(w *workspace.Workspace) (found []Instructions, problems []error) {
	for _, dir := range slices.Concat([]string{w.DataRoot}, between(w.Root, w.Dir)) {
		path := instructionsIn(dir)
		if path == "" {
			continue
		}
		in, err := readInstructions(w, path)
		if err != nil {
			problems = append(problems, err)
		} else if in.Text != "" && !slices.ContainsFunc(found, func(had Instructions) bool { return had.Text == in.Text }) {
			found = append(found, in)
		}
	}
	return found, problems
}

// Deeper returns a message for each instructions file that governs the resolved
// path, and is in neither the system message nor history. The outermost is first.
func Deeper(w *workspace.Workspace, path string, history []*chat.Message) (due []*chat.Message, problems []error) {
	roots := w.Roots()
	root := slices.IndexFunc(roots, func(root string) bool { return workspace.Within(root, path) })
	if root < 0 {
		return nil, nil
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		path = filepath.Dir(path)
	}
	for _, dir := range between(roots[root], path) {
		if dir == w.DataRoot || workspace.Within(w.Root, dir) && workspace.Within(dir, w.Dir) {
			continue
		}
		file := instructionsIn(dir)
		delivers := func(m *chat.Message) bool { return m.Kind == chat.KindInstructions && m.Ref == w.Show(file) }
		if file == "" || inSkill(roots[root], dir) || slices.ContainsFunc(history, delivers) {
			continue
		}
		if in, err := readInstructions(w, file); err != nil {
			problems = append(problems, err)
		} else if in.Text != "" {
			m := chat.Note("Follow these for the files under " +
				untrusted.Attribute(w.Show(dir)) + ":\n" + untrusted.EscapeTag("cell-note", in.String()))
			m.Kind, m.Ref = chat.KindInstructions, in.Path
			due = append(due, m)
		}
	}
	return due, problems
}

func (in Instructions) String() string {
	return fmt.Sprintf("<instructions path=\"%s\">\n%s\n</instructions>",
		untrusted.Attribute(in.Path), untrusted.EscapeTag("instructions", in.Text))
}

// instructionsIn returns the path of a folder's instructions, or "".
func instructionsIn(dir string) string {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		if path := filepath.Join(dir, name); dir != "" && !absent(path) {
			return path
		}
	}
	return ""
}

func readInstructions(w *workspace.Workspace, path string) (Instructions, error) {
	real, err := workspace.Real(path)
	// The data root is closed to tools, but the user's instructions live there.
	own := filepath.Dir(real) == w.DataRoot && filepath.Dir(path) == w.DataRoot && filepath.Ext(real) == ".md"
	if !own {
		real, err = admit(w, path)
	}
	var body string
	if err == nil {
		body, err = readText(real)
	}
	if err != nil {
		return Instructions{}, notLoaded(w, path, err)
	}
	return Instructions{Path: w.Show(path), Text: strings.TrimSpace(body)}, nil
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
