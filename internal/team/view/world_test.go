package view

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
	"cell/internal/safety/jail"
	"cell/internal/sys/workspace"
)

// world is a workspace with one view of it, which is a copy.
type world struct {
	t       *testing.T
	root    string
	group   Group
	options Options
}

// newWorld fills the workspace by a shell script.
func newWorld(t *testing.T, script string) *world {
	t.Helper()
	ws := must(workspace.New(workspace.Options{Dir: t.TempDir(), Home: t.TempDir(), DataRoot: t.TempDir()}))(t)
	w := &world{t: t, root: ws.Root, options: Options{
		Folder: filepath.Join(ws.DataRoot, "a.view"),
		Jail:   jail.Options{Level: jail.None, Workspace: ws, Environ: os.Environ()},
	}}
	w.user(script)
	return w
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("the error is %v, want one with %q", err, part)
	}
}

// shell runs a script, in which "put FILE LINE…" writes a file and makes its folders.
func shell(t *testing.T, dir, script string) {
	t.Helper()
	if script == "" {
		return
	}
	platform.NeedFor(t, script)
	const prelude = `set -e; umask 022
put() { f=$1; shift; case $f in */*) mkdir -p "${f%/*}"; esac; printf '%b\n' "$@" >"$f"; }
`
	cmd := exec.Command("sh", "-c", prelude+script)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
}

// user runs a script in the workspace.
func (w *world) user(script string) {
	w.t.Helper()
	shell(w.t, w.root, script)
}

// child opens the view, runs a script in it, and closes it.
func (w *world) child(script string) (work *Work, conflicts string) {
	w.t.Helper()
	platform.NeedFor(w.t, script) // before the view is open, or Windows could not remove it
	v, found, err := w.group.Open(w.t.Context(), w.options)
	check(w.t, err)
	shell(w.t, v.Workspace.Root, script)
	return must(v.Close())(w.t), strings.Join(found, "\n")
}

func (w *world) plan(work *Work) *Merge {
	w.t.Helper()
	return must(work.Merge(w.t.Context()))(w.t)
}

func (w *world) merge(work *Work) {
	w.t.Helper()
	check(w.t, w.group.Apply(w.plan(work)))
}

func (w *world) recover() Recovered {
	w.t.Helper()
	return must(Recover(w.options.Folder, w.options.Jail.Workspace, os.Environ()))(w.t)
}

// want compares the workspace with what a script makes in an empty folder.
func (w *world) want(script string) {
	w.t.Helper()
	w.wantTree(treeOf(w.t, newWorld(w.t, script).root))
}

func (w *world) wantTree(want string) {
	w.t.Helper()
	if got := treeOf(w.t, w.root); got != want {
		w.t.Fatalf("the workspace is:\n%swant:\n%s", got, want)
	}
}

// treeOf describes all that is below root. It leaves out the modes of folders, which follow the umask.
func treeOf(t *testing.T, root string) string {
	t.Helper()
	var tree strings.Builder
	check(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case info.IsDir():
			fmt.Fprintf(&tree, "%q/\n", nameIn(root, path))
		case info.Mode().IsRegular():
			fmt.Fprintf(&tree, "%q %v %q\n", nameIn(root, path), info.Mode(), must(os.ReadFile(path))(t))
		default:
			fmt.Fprintf(&tree, "%q -> %s\n", nameIn(root, path), must(os.Readlink(path))(t))
		}
		return nil
	}))
	return tree.String()
}
