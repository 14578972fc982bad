//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/session"
)

// releasedWorld holds the folders in testdata/release, as if they had been made in this world.
// Its server refuses a request without the key in their vault.
func releasedWorld(t *testing.T) *celltest.World {
	t.Helper()
	w := celltest.New(t, nil,
		celltest.NoConfig(), celltest.AnyBreaks(), celltest.Serving(llmtest.Options{Key: "dummy-release-key"}))
	here := strings.NewReplacer(
		"/home/ada/project", w.Dir, "/home/ada/.cell", w.CellHome,
		session.Key("/home/ada/project"), session.Key(w.Dir),
		"http://127.0.0.1:36667/v1", w.Server.Base(w.Style))
	for _, folder := range []struct {
		from, to string
		mode     fs.FileMode
	}{{"data", w.CellHome, 0o600}, {"project", w.Dir, 0o644}} {
		files := os.DirFS(filepath.Join("testdata", "release", folder.from))
		err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(files, name)
			if err != nil {
				return err
			}
			path := w.Write(filepath.Join(folder.to, here.Replace(name)), here.Replace(string(data)))
			return os.Chmod(path, folder.mode)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	w.Set("undo_keep_days", 36500) // or the fixture's turns would one day be too old to undo
	return w
}

func TestTheReleasesDataFolderOpensWhole(t *testing.T) {
	t.Parallel()
	const job = "tw-20261229-113928"
	w := releasedWorld(t)
	id, vault := w.Session(), w.Read("~/.cell/.crypt")
	slash := func(line string) celltest.Result {
		t.Helper()
		r := w.Run("-c", "-p", line).WantCode(0)
		if r.Stderr != "" {
			t.Errorf("%s warned: %s", line, r.Stderr)
		}
		return r
	}

	slash("/think").WantStdout("low")
	celltest.Lacks(t, slash("/mcp").WantStdout("notes-server  not started").Stdout, "approv")
	slash("/saved show msg-20261229-113928").WantStdout("What is the password?", "The password is quince.")
	slash("/diff").WantStdout("-apples\n+pears\n", "+draft\n", "new.txt")

	// The job goes on from its gate, and the finished child does not run again.
	w.Script(llmtest.Call("write", `{"path":"final.txt","content":"final\n"}`), llmtest.Say("It is final."))
	w.Run("-c", "-p", "/teamworks resume "+job).WantCode(0).WantStdout("completed", "It is final.")
	celltest.Contains(t, w.Requests()[0].Text(), "Write final.txt.", "The draft is written.")
	w.WantFile("final.txt", "final\n")

	// The session resumes with its notices, and the saved rule lets mv run with nobody to ask.
	w.Script(llmtest.Call("exec", `{"cmd":"mv final.txt done.txt"}`), llmtest.Say("Moved."))
	w.Run("-c", "-p", "Finish up.").WantAnswer("Moved.")
	w.WantFile("done.txt", "final\n")
	last := w.LastRequest()
	celltest.Contains(t, last.Text(), "Put pears on the menu.", "1: apples", "It is new.txt now.", "The oven is hot.")
	celltest.Lacks(t, last.Text(), "quince")
	celltest.Contains(t, last.Header.Get("Authorization"), "Bearer dummy-release-key")
	u := readUsages(t, w)
	if u.Sessions[id].Requests != 6+2 || u.Models["kitchen:scripted"].Requests != 8+4 {
		t.Errorf("the usage is %+v", u)
	}

	// Two steps are today's, and two the release's.
	slash("/undo 4").WantStdout("restored menu.txt")
	w.WantFile("menu.txt", "apples\n")
	w.WantFile("old.txt", "old\n")
	for _, name := range []string{"new.txt", "draft.txt", "final.txt", "done.txt"} {
		if w.Exists(name) {
			t.Errorf("%s is still there", name)
		}
	}
	slash("/redo 4")
	for name, want := range map[string]string{
		"menu.txt": "pears\n", "new.txt": "old\n", "draft.txt": "draft\n", "done.txt": "final\n",
	} {
		w.WantFile(name, want)
	}
	w.WantFile("~/.cell/.crypt", vault)
}
