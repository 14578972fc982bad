package undo

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cell/dev/celltest/platform"
	"cell/internal/chat"
	"cell/internal/safety/gate/script"
	"cell/internal/sys/workspace"
)

var first = Turn{Number: 1, Began: 1}

type world struct {
	testing.TB
	*Store
	root     string
	warnings []string
	onMove   func() error
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t testing.TB, setup string) *world {
	root, err := workspace.Real(t.TempDir())
	must(t, err)
	w := &world{TB: t, root: root, onMove: func() error { return nil }}
	must(t, os.Mkdir(w.at(""), 0o755))
	w.sh("mkdir ../added ../home; " + setup)
	w.reopen("added")
	return w
}

// reopen forgets all that is not on disk, as a restart does.
func (w *world) reopen(added ...string) {
	for i := range added {
		added[i] = filepath.Join(w.root, added[i])
	}
	ws, err := workspace.New(workspace.Options{Dir: w.at(""), Added: added, Home: w.at("../home"), DataRoot: w.at("../data"),
		Globs: []string{"**/*.secret"}})
	must(w, err)
	if w.Store != nil {
		w.archive.letGo()
	}
	w.Store = New(Options{Dir: w.at("../undo"), Workspace: ws, Conversation: w, Warn: func(s string) { w.warnings = append(w.warnings, s) }})
	must(w, w.Recover(w.Context()))
}

func (w *world) TakeBack(Turn, string) error { return w.onMove() }
func (w *world) PutBack(Turn, string) error  { return w.onMove() }
func (w *world) at(name string) string       { return filepath.Join(w.root, "work", name) }

func (w *world) sh(line string) {
	w.Helper()
	platform.NeedFor(w, line)
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = w.at("")
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%s: %v: %s", line, err, out)
	}
}

func (w *world) exec(t Turn, line string) {
	w.Helper()
	must(w, w.Command(w.Context(), t, line, script.Parse(line, w.at(""), nil).Files(), func() { w.sh(line) }))
}

// unseen runs a command whose text says nothing of what it does.
func (w *world) unseen(t Turn, line string) {
	w.Helper()
	must(w, w.Command(w.Context(), t, "", script.Files{}, func() { w.sh(line) }))
}

func (w *world) change(name, content string) []*chat.Change {
	old, err := os.ReadFile(w.at(name))
	return []*chat.Change{{Path: w.at(name), Old: old, New: []byte(content), Create: err != nil}}
}

func (w *world) redo() Report {
	w.Helper()
	report, err := w.Redo(w.Context(), Refuse)
	must(w, err)
	return report
}

func (w *world) wantLeft(r Report, want ...string) {
	w.Helper()
	var got []string
	for _, line := range r.Left {
		path, _, _ := strings.Cut(line, " (")
		got = append(got, path)
	}
	if !slices.Equal(got, want) {
		w.Errorf("left %q, want %q", r.Left, want)
	}
}

func (w *world) put(t Turn, name, content string) {
	must(w, w.Write(w.Context(), t, w.change(name, content), func() {
		must(w, os.MkdirAll(filepath.Dir(w.at(name)), 0o755))
		must(w, os.WriteFile(w.at(name), []byte(content), 0o644))
	}))
}

func (w *world) undo(t Turn) Report {
	w.Helper()
	report, err := w.Undo(w.Context(), t, Refuse)
	must(w, err)
	return report
}

// tree describes every path of the workspace.
func (w *world) tree() map[string]string {
	tree := map[string]string{}
	for _, dir := range []string{"", "../added", "../home"} {
		must(w, filepath.Walk(w.at(dir), func(path string, info fs.FileInfo, err error) error {
			content, _ := os.Readlink(path)
			if err == nil && info.Mode().IsRegular() {
				data, _ := os.ReadFile(path)
				content = string(data)
			}
			tree[path] = fmt.Sprint(info.Mode(), " ", content)
			return err
		}))
	}
	return tree
}

func (w *world) want(tree map[string]string) {
	w.Helper()
	if diff := cmp.Diff(tree, w.tree()); diff != "" {
		w.Errorf("-want +got:\n%s", diff)
	}
}

func (w *world) wantFile(name, want string) {
	w.Helper()
	if got, err := os.ReadFile(w.at(name)); err != nil || string(got) != want {
		w.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}
