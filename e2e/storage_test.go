package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func storageWorld(t *testing.T, maxMiB int) *celltest.World {
	t.Parallel()
	w := celltest.New(t, nil, celltest.AnyBreaks())
	w.Set("storage_max_mib", maxMiB)
	return w
}

// commandSession runs one command in a new session, and returns the session's id.
func commandSession(w *celltest.World, line string) string {
	w.Script(execCall(line, false), llmtest.Say("done"))
	w.Run("-p", "go", "--yes").WantCode(0)
	return w.Session()
}

// noiseInto is a command that fills a file with bytes that do not compress.
func noiseInto(name string, kib int) string {
	return fmt.Sprintf("head -c %d /dev/urandom > %s", kib<<10, name)
}

const longOutput = "yes 'a line of output' | head -c 700000"

// limitedBytes adds up the undo stores and saved outputs.
func limitedBytes(t *testing.T, w *celltest.World) (total int64) {
	t.Helper()
	err := filepath.Walk(w.CellHome, func(path string, info fs.FileInfo, err error) error {
		path = filepath.ToSlash(strings.TrimPrefix(path, w.CellHome))
		if err == nil && !info.IsDir() && (strings.Contains(path, "/undo/") || strings.Contains(path, "/output/")) {
			total += info.Size()
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return total
}

func savedOutputs(w *celltest.World, id string) int {
	entries, _ := os.ReadDir(w.SessionFile(id, "output"))
	return len(entries)
}

func TestStorageLimitExpiresTheOldestTurns(t *testing.T) {
	w := storageWorld(t, 2)
	var ids, contents []string
	for range 7 {
		ids = append(ids, commandSession(w, noiseInto("data", 400)))
		contents = append(contents, w.Read("data"))
		if n := limitedBytes(t, w); n > 2<<20 {
			t.Fatalf("%d bytes are stored after %d sessions", n, len(ids))
		}
	}
	w.Run("-p", "/storage").WantCode(0).WantStdout(w.Dir, "of 2.0 MiB", "30 days", "transcripts take")
	for i := 6; i > 4; i-- {
		w.Run("--session", ids[i], "-p", "/undo").WantCode(0)
		if w.Read("data") != contents[i-1] {
			t.Fatalf("session %d was not undone", i)
		}
	}
	celltest.Contains(t, w.Read(w.SessionFile(ids[0], "messages.jsonl")), "done")
	celltest.Contains(t, w.Run("--session", ids[0], "-p", "/undo").String(), "expired")
	if w.Read("data") != contents[4] {
		t.Error("the undo of an expired turn changed the file")
	}
}

func TestStorageLimitSparesTheLastTurnHoweverLarge(t *testing.T) {
	w := storageWorld(t, 1)
	w.Write("notes", "mine\n")
	w.Script(execCall(noiseInto("notes", 1500), false), llmtest.Say("done"))
	w.Run("-p", "go", "--yes").WantCode(0).WantStderr("storage_max_mib is exceeded")
	w.Run("-c", "-p", "/storage clean all").WantCode(0).WantStdout("still over the limit")
	w.Run("-c", "-p", "/undo").WantCode(0)
	w.WantFile("notes", "mine\n")
}

func TestStorageLimitCoversOutputsOfEveryWorkspace(t *testing.T) {
	w := storageWorld(t, 1)
	first := commandSession(w, longOutput)
	w.Dir = filepath.Dir(w.Write("~/other/file", "x"))
	w.Script(execCall(longOutput, false), llmtest.Say("done"))
	w.Run("-p", "go", "--yes").WantCode(0).WantStderr("storage_max_mib was reached", "1 saved output")
	if n := limitedBytes(t, w); savedOutputs(w, first) != 0 || n < 700000 || n > 1<<20 {
		t.Errorf("%d bytes are stored, and the older session has %d outputs", n, savedOutputs(w, first))
	}
}

func TestStorageCleanFreesWhatDeletedSessionsHeld(t *testing.T) {
	w := storageWorld(t, 100)
	gone := commandSession(w, noiseInto("data", 900))
	if err := os.Remove(w.Path("data")); err != nil {
		t.Fatal(err)
	}
	w.Write("notes", "mine\n")
	commandSession(w, "echo theirs > notes")
	if err := os.RemoveAll(w.SessionFile(gone, "")); err != nil {
		t.Fatal(err)
	}
	w.Run("-p", "/storage cleen").WantCode(1).WantStderr("usage: /storage [clean [all]]")
	w.Run("-p", "/storage clean").WantCode(0).WantStdout("freed 90", "0 turns expired")
	if n := limitedBytes(t, w); n > 50<<10 {
		t.Errorf("%d bytes are left", n)
	}
	w.Run("-c", "-p", "/undo").WantCode(0)
	w.WantFile("notes", "mine\n")
}

func TestCleanUpRacingATurnLosesNothing(t *testing.T) {
	w := storageWorld(t, 100)
	w.Write("notes", "mine\n")
	commandSession(w, "true") // the racing turn relies on copies that it did not make
	signals := filepath.ToSlash(t.TempDir())
	wait := func(name string) string {
		return fmt.Sprintf("touch %s/at-%s; until [ -e %[1]s/%[2]s ]; do sleep 0.01; done", signals, name)
	}
	w.Script(execCall("echo theirs > notes; "+longOutput, false),
		execCall("echo more > made; "+wait("go"), false), llmtest.Say("done"))
	turn := w.Start("-p", "go", "--yes")
	turn.WaitFor("the second command", func() bool { return w.Exists(filepath.Join(signals, "at-go")) })
	id := w.Session()
	w.Run("-p", "/storage clean all").WantCode(0).WantStdout("a turn is running there")
	if savedOutputs(w, id) != 1 {
		t.Error("the open session lost its output")
	}
	w.Write(filepath.Join(signals, "go"), "")
	turn.Wait().WantCode(0)
	w.Run("--session", id, "-p", "/undo").WantCode(0)
	w.WantFile("notes", "mine\n")
	if w.Exists("made") {
		t.Error("the turn was not undone whole")
	}
}

func TestCleanUpBetweenTheTurnsOfAnOpenSession(t *testing.T) {
	w := storageWorld(t, 100)
	w.Write("notes", "mine\n")
	w.Write("other", "untouched\n")
	w.Script(execCall("echo one > notes", false), llmtest.Say("first done"),
		execCall("echo two > notes; rm other", false), llmtest.Say("second done"))
	term := w.Terminal("--yes")
	term.Enter("go")
	term.WaitText("first done")
	celltest.Eventually(t, "the turn to expire", func() bool {
		return strings.Contains(w.Run("-p", "/storage clean all").Stdout, "1 turn expired")
	})
	term.WaitPrompt()
	term.Enter("again")
	term.WaitText("second done")
	term.WaitPrompt()
	term.Enter("/undo")
	term.WaitText("restored")
	w.WantFile("notes", "one\n")
	w.WantFile("other", "untouched\n")
	term.WaitPrompt()
	term.Enter("/undo")
	term.WaitText("expired")
	w.WantFile("notes", "one\n")
}

func TestCleanUpSparesARunningBackgroundCommand(t *testing.T) {
	w := storageWorld(t, 100)
	w.Script(execCall("echo serving; sleep 600", true), execCall(longOutput, false), llmtest.Say("started"),
		llmtest.Say("still here"))
	term := w.Terminal("--yes")
	term.Enter("go")
	term.WaitText("started")
	term.WaitPrompt()
	term.Enter("again")
	term.WaitText("still here")
	term.WaitPrompt()
	term.Enter("/storage clean all")
	term.WaitText("1 saved output deleted")
	if n := savedOutputs(w, w.Session()); n != 1 {
		t.Errorf("%d outputs are left, and the background command's should be", n)
	}
}
