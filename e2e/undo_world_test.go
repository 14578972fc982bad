package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
)

// How /undo begins its report.
const (
	undidAll  = "undid the last turn; /redo brings it back"
	undidPart = "undid part of the last turn"
)

// project is a world in which a test takes turns and compares whole folders.
type project struct {
	*celltest.World
	t testing.TB
}

// newProject makes a workspace, and runs the shell lines in it.
func newProject(t testing.TB, setup string, opts ...celltest.Option) project {
	t.Helper()
	p := project{celltest.New(t, nil, append(opts, celltest.AnyBreaks())...), t}
	p.sh(setup)
	return p
}

// sh runs shell lines as the user would, and returns their output. They must succeed.
func (p project) sh(lines string) string {
	p.t.Helper()
	platform.NeedFor(p.t, lines)
	out, err := p.Program("sh", "-ec", lines).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", lines, err, out)
	}
	return string(out)
}

// turn has the model run each line as a command, all of which must succeed.
func (p project) turn(lines ...string) {
	p.t.Helper()
	var calls []llmtest.Reply
	for _, line := range lines {
		platform.NeedFor(p.t, line)
		calls = append(calls, runs(line+"; echo status=$?"))
	}
	p.calls(calls...)
	requests := p.Requests()
	for i, r := range requests[len(requests)-len(lines):] {
		if !strings.Contains(r.LastResult(), "status=0") {
			p.t.Fatalf("%s: %s", lines[i], r.LastResult())
		}
	}
}

// calls has the model make these calls in one turn.
func (p project) calls(calls ...llmtest.Reply) {
	p.t.Helper()
	p.Script(append(calls, llmtest.Say("Done."))...)
	p.enter("Go on.").WantAnswer("Done.")
}

// enter sends a message or a slash command to the latest session.
func (p project) enter(input string) celltest.Result {
	p.t.Helper()
	return p.Run("-c", "--yes", "-p", input)
}

// killDuring kills cell in a command, once it has seen the line's work done.
func (p project) killDuring(line string) {
	p.t.Helper()
	ready := filepath.Join(p.Root, "tmp", "ready")
	p.Script(runs(line + "; touch " + filepath.ToSlash(ready) + "; sleep 100"))
	cell := p.Start("-c", "--yes", "-p", "Go on.")
	cell.WaitFor("a heartbeat after the changes", func() bool {
		done, err := os.Stat(ready)
		if err != nil {
			return false
		}
		beat, err := os.Stat(p.SessionFile(p.Session(), "undo/busy"))
		return err == nil && beat.ModTime().After(done.ModTime())
	})
	cell.Kill()
}

// folderState describes each path below a folder: its mode, and its content or a link's target.
type folderState map[string]string

// stateOf reads a folder. Of a .git folder it notes only that it is there.
func stateOf(t testing.TB, root string) folderState {
	t.Helper()
	state := folderState{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		name := path[len(root)+1:]
		state[name], err = describePath(path)
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
	if err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
	return state
}

func describePath(path string) (string, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return "link " + target, err
	}
	if !info.Mode().IsRegular() {
		return info.Mode().String(), nil
	}
	data, err := os.ReadFile(path)
	if len(data) > 100 {
		data = fmt.Appendf(nil, "%d bytes, %x", len(data), sha256.Sum256(data))
	}
	return fmt.Sprintf("%s %s", info.Mode(), data), err
}

// contents returns the set of what the regular files hold.
func (s folderState) contents() map[string]bool {
	all := map[string]bool{}
	for _, description := range s {
		if mode, content, _ := strings.Cut(description, " "); strings.HasPrefix(mode, "-") {
			all[content] = true
		}
	}
	return all
}

func (p project) state() folderState { return stateOf(p.t, p.Dir) }

func (p project) wantState(want folderState) {
	p.t.Helper()
	if diff := cmp.Diff(want, p.state()); diff != "" {
		p.t.Errorf("the workspace differs (-want +got):\n%s", diff)
	}
}

// wantNothingLost checks that what the files held is still in a plain file: in the workspace,
// in ~/Downloads, or where /undo keeps what it takes out.
func (p project) wantNothingLost(earlier folderState) {
	p.t.Helper()
	lost := earlier.contents()
	trash, _ := filepath.Glob(filepath.Join(p.CellHome, "undo", "*", "trash"))
	for _, folder := range append(trash, p.Dir, p.Path("~/Downloads")) {
		for content := range stateOf(p.t, folder).contents() {
			delete(lost, content)
		}
	}
	for content := range lost {
		p.t.Errorf("no file holds %q any more", content)
	}
}

// keptIn returns the folder that a report names as holding what was taken out.
func (p project) keptIn(r celltest.Result) string {
	p.t.Helper()
	_, rest, found := strings.Cut(r.Stdout, "what it took out is kept in ")
	if !found {
		p.t.Fatalf("no folder is named: %s", r)
	}
	folder, _, _ := strings.Cut(rest, "\n")
	return p.Path(folder)
}

// gitState describes HEAD, the local branches and tags, the index and the stash.
func (p project) gitState() string {
	p.t.Helper()
	return p.sh(`cat .git/HEAD; git for-each-ref refs/heads refs/tags; git ls-files --stage
		git stash list --format='%H %gs'`)
}

func (p project) wantGitState(want string) {
	p.t.Helper()
	if diff := cmp.Diff(want, p.gitState()); diff != "" {
		p.t.Errorf("the repository differs (-want +got):\n%s", diff)
	}
}
