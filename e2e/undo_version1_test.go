package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
)

// The released cell ran three turns in a folder of another name, and undid the last.
func TestUndoOfAVersion1Session(t *testing.T) {
	platform.Need(t, platform.Symlinks, platform.Bash)
	w := undoWorld(t, llmtest.Say("hello"), llmtest.Say("hello again"))
	w.Run("-p", "hi").WantAnswer("hello")
	session := filepath.Dir(w.SessionFile(w.Session(), "undo"))
	if err := os.Remove(filepath.Join(session, "messages.jsonl")); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(session, os.DirFS("../internal/state/undo/testdata/version1/turns")); err != nil {
		t.Fatal(err)
	}
	const files = "umask 022; mkdir new; echo deep > new/deep.txt; echo three > a.txt; echo x > kind; " +
		"echo true > run.sh; chmod 755 run.sh; ln -s run.sh link; echo odd > 100%.txt"
	w.Launch(w.Program("sh", "-ec", files)).Wait().WantCode(0)

	// With no room for any file, the conversion fails and can be tried again.
	noRoom := w.Program("sh", "-c", `ulimit -f 0; exec "$0" -c -p /diff`, w.Command().Path)
	w.Launch(noRoom).Wait().WantCode(1).WantStderr("is kept, but could not be converted")

	releasedDiff := w.Read(filepath.Join(session, "diff.txt"))
	w.Run("-c", "-p", "/diff").WantCode(0).WantStdout(releasedDiff)
	if w.Exists(filepath.Join(session, "undo/packs")) {
		t.Error("the packs are still there")
	}
	w.Run("-c", "-p", "/redo").WantCode(0).WantStdout("redid the turn")
	w.WantFile("kind/in", "in\n")
	w.Run("-c", "-p", "/undo 3").WantCode(0).WantStdout("restored gone.txt", "removed  100%.txt")
	w.WantFile("link", "one\n")
	w.WantFile("kind", "x\n")
	w.WantFile("empty", "")
	wantPerm(t, w.Path("run.sh"), 0o644)
	w.Run("-c", "-p", "/undo").WantCode(1).WantStderr("nothing to undo")

	w.Run("-c", "-p", "/redo 3").WantCode(0)
	w.WantFile("a.txt", "four\n")
	w.Run("-c", "-p", "and now?").WantAnswer("hello again")
	celltest.Contains(t, w.LastRequest().Text(), "chmod 755 run.sh", "mkdir kind")
}
