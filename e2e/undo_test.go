package e2e

import (
	"os"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
)

func undoWorld(t *testing.T, replies ...llmtest.Reply) *celltest.World {
	t.Parallel()
	return celltest.New(t, llmtest.Sequence(replies...), celltest.AnyBreaks())
}

func wantPerm(t *testing.T, path string, want os.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil || platform.Has(platform.FileModes) && info.Mode().Perm() != want {
		t.Errorf("%s: %v, %v; want mode %v", path, info, err, want)
	}
}

func TestUndoAndRedo(t *testing.T) {
	t.Parallel()
	for name, git := range map[string]bool{"with git": true, "without git": false} {
		t.Run(name, func(t *testing.T) {
			w := undoWorld(t,
				llmtest.Call("write", `{"path":"new/deep.txt","content":"deep\n"}`),
				llmtest.Call("read", `{"path":"a.txt"}`),
				llmtest.Call("edit", `{"path":"a.txt","search":"one","content":"two"}`),
				execCall("rm gone.txt; chmod 755 run.sh; echo made > made.txt", false),
				llmtest.Say("all changed"), llmtest.Say("hello"))
			w.Write("a.txt", "one\r\n")
			w.Write("gone.txt", "kept\n")
			if err := os.Chmod(w.Write("run.sh", "true\n"), 0o640); err != nil {
				t.Fatal(err)
			}
			var index string
			if git {
				w.Git("init", "-q")
				w.Git("config", "core.autocrlf", "input")
				w.Git("add", ".")
				index = w.Read(".git/index")
			}
			w.Run("-p", "change things", "--yes").WantAnswer("all changed")
			w.Write("mine.txt", "the user's\n")
			diff := w.Run("-c", "-p", "/diff").WantCode(0)
			diff.WantStdout("+++ b/a.txt", "+two", "-kept", "+made")
			if platform.Has(platform.FileModes) {
				diff.WantStdout("mode of run.sh")
			}

			w.Run("-c", "-p", "/undo").WantCode(0).WantStdout("restored a.txt", "restored gone.txt", "removed  made.txt")
			w.WantFile("a.txt", "one\r\n")
			w.WantFile("gone.txt", "kept\n")
			w.WantFile("mine.txt", "the user's\n")
			wantPerm(t, w.Path("run.sh"), 0o640)
			if w.Exists("new") || w.Exists("made.txt") || len(w.Transcript()) != 1 {
				t.Errorf("the turn left something behind; %d messages", len(w.Transcript()))
			}
			w.Run("-c", "-p", "/diff").WantAnswer("this session has changed no file")
			w.Run("-c", "-p", "/undo").WantCode(1).WantStderr("nothing to undo")

			w.Run("-c", "-p", "/redo").WantCode(0).WantStdout("removed  gone.txt")
			w.WantFile("a.txt", "two\r\n")
			w.WantFile("new/deep.txt", "deep\n")
			wantPerm(t, w.Path("run.sh"), 0o755)
			w.Run("-c", "-p", "hi").WantAnswer("hello")
			celltest.Contains(t, w.LastRequest().Text(), "change things", "all changed")
			if git {
				w.WantFile(".git/index", index)
			}
		})
	}
}

func TestUndoRepeatsAndANewTurnDropsRedo(t *testing.T) {
	w := undoWorld(t, execCall("echo 1 > f", false), llmtest.Say("a"), llmtest.Say("b"),
		execCall("echo 3 > f", false), llmtest.Say("c"), llmtest.Say("d"))
	for _, text := range []string{"turn-one", "turn-two", "turn-three"} {
		w.Run("-c", "-p", text, "--yes").WantCode(0)
	}
	w.Run("-c", "-p", "/undo").WantStdout("restored f")
	w.Run("-c", "-p", "/undo").WantCode(0)
	w.WantFile("f", "1\n")
	w.Run("-c", "-p", "turn-four").WantAnswer("d")
	celltest.Lacks(t, w.LastRequest().Text(), "turn-two", "turn-three")
	w.Run("-c", "-p", "/redo").WantCode(1).WantStderr("nothing to redo")
	w.Run("-c", "-p", "/undo").WantCode(0)
	w.Run("-c", "-p", "/undo").WantStdout("removed  f")
}

func TestUndoKeepsTheUsersEdit(t *testing.T) {
	w := undoWorld(t, execCall("echo 1 > f; echo 1 > g", false), llmtest.Say("done"))
	w.Run("-p", "go", "--yes").WantCode(0)
	w.Write("g", "mine\n")
	messages := len(w.Transcript())
	w.Run("-c", "-p", "/undo").WantCode(1).WantStderr("nothing was changed: g ")
	w.WantFile("f", "1\n")
	w.WantFile("g", "mine\n")
	if len(w.Transcript()) != messages {
		t.Error("messages were taken back")
	}
}

func TestReadingMakesNoUndoStore(t *testing.T) {
	w := undoWorld(t, llmtest.Call("ls", `{}`), llmtest.Say("empty"))
	w.Run("-p", "look").WantAnswer("empty")
	w.Run("-c", "-p", "/diff").WantCode(0)
	if w.Exists(w.SessionFile(w.Session(), "undo")) {
		t.Error("there is a store")
	}
}

func TestUndoTellsTheModelOfALostTurn(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"/clear", "/compact"} {
		t.Run(command[1:], func(t *testing.T) {
			w := undoWorld(t)
			var replies []llmtest.Reply
			for _, name := range "abcdef" {
				replies = append(replies, execCall("touch "+string(name), false))
			}
			w.Script(append(replies, llmtest.Say("done"), llmtest.Say("A summary."))...)
			w.Run("-p", "go", "--yes").WantCode(0)
			w.Run("-c", "-p", command).WantCode(0)
			w.Run("-c", "-p", "/undo").WantStdout("the model was told", "removed  f")
			w.Run("-c", "-p", "/redo").WantStdout("restored f")
			w.Script(llmtest.Say("hello"))
			w.Run("-c", "-p", "hi").WantAnswer("hello")
			celltest.Contains(t, w.LastRequest().Text(), "user undid", "user redid")
		})
	}
}

func TestUndoAfterAKillDuringACommand(t *testing.T) {
	w := undoWorld(t, execCall("echo new > f; rm g; touch ready; sleep 100", false))
	for _, name := range []string{"f", "g", "h"} {
		w.Write(name, "old\n")
	}
	p := w.Start("-p", "go", "--yes")
	p.WaitFor("a heartbeat after the changes", func() bool {
		ready, err := os.Stat(w.Path("ready"))
		if err != nil {
			return false
		}
		beat, err := os.Stat(w.SessionFile(w.Session(), "undo/busy"))
		return err == nil && beat.ModTime().After(ready.ModTime())
	})
	p.Kill()
	w.Write("h", "mine\n")
	w.Write("later", "mine\n")
	w.Run("-c", "-p", "/undo").WantCode(0).WantStdout("restored f", "restored g", "left     h")
	w.WantFile("f", "old\n")
	w.WantFile("h", "mine\n")
	w.WantFile("later", "mine\n")
}

func TestUndoInAFork(t *testing.T) {
	w := undoWorld(t, execCall("echo new > a.txt", false), llmtest.Say("changed"))
	w.Write("a.txt", "old\n")
	w.Run("-p", "go", "--yes").WantAnswer("changed")
	w.Run("-c", "-p", "/fork").WantCode(0)
	w.Run("-c", "-p", "/undo").WantCode(0).WantStdout("a.txt")
	w.WantFile("a.txt", "old\n")
}
