package undo

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"cell/dev/celltest/platform"
)

// The stores in testdata/version1 were written by the released cell, in a folder that no longer exists.
// These lines make the files of the "turns" store as they were before its first turn, and after each.
const (
	v1Start  = "echo one > a.txt; echo kept > gone.txt; echo true > run.sh; ln -s a.txt link; : > empty; echo x > kind;"
	v1First  = "mkdir new; echo deep > new/deep.txt; echo three > a.txt; rm gone.txt empty; chmod 755 run.sh;"
	v1Second = "ln -sf run.sh link; echo odd > 100%.txt;"
	v1Third  = "echo four > a.txt; rm kind; mkdir kind; echo in > kind/in;"
)

// v1World puts a fixture in place of the store, less the last lines of its journal, as a kill would leave it.
func v1World(t *testing.T, fixture, setup string, cut int) *world {
	t.Parallel()
	w := newWorld(t, "umask 022;"+setup)
	must(t, os.CopyFS(w.Dir, os.DirFS(filepath.Join("testdata", fixture))))
	w.editJournal(func(journal []byte) []byte {
		lines := bytes.SplitAfter(journal, []byte("\n"))
		journal = bytes.Join(lines[:len(lines)-1-cut], nil)
		if !platform.Has(platform.FileModes) { // all may write
			modes := strings.NewReplacer(`"mode":420`, `"mode":438`, `"mode":493`, `"mode":511`)
			journal = []byte(modes.Replace(string(journal)))
		}
		return regexp.MustCompile(`"/[^"]*`).ReplaceAllFunc(journal, func(path []byte) []byte {
			return []byte(`"` + inJSON(native(string(path[1:]))))
		})
	})
	return w
}

// native spells one of the fixtures' paths as the released cell would have on this system.
func native(path string) string {
	if runtime.GOOS == "windows" {
		return "C:" + filepath.FromSlash(path)
	}
	return path
}

func inJSON(path string) string { return strings.ReplaceAll(path, `\`, `\\`) }

func (w *world) editJournal(edit func([]byte) []byte) {
	journal, err := os.ReadFile(w.log.journal.path)
	must(w, err)
	must(w, os.WriteFile(w.log.journal.path, edit(journal), 0o600))
}

// renameSession gives the store the place that it has in a session of the folder with that path.
func (w *world) renameSession(root string) {
	o := w.Options
	o.Dir = w.at("../" + keyOf(native(root)) + "-1-00000000/undo")
	must(w, os.Mkdir(filepath.Dir(o.Dir), 0o700))
	must(w, os.Rename(w.Dir, o.Dir))
	w.Store = New(o)
}

func (w *world) undoLatest() Report {
	w.Helper()
	turn, err := w.Latest(w.Context())
	must(w, err)
	return w.undo(turn)
}

// wantAsMadeBy compares the workspace with what a shell line makes in an empty one.
func (w *world) wantAsMadeBy(line string) {
	w.Helper()
	other, want := newWorld(w, "umask 022;"+line), map[string]string{}
	for path, content := range other.tree() {
		want[w.root+strings.TrimPrefix(path, other.root)] = content
	}
	w.want(want)
}

func TestVersion1TurnsAreUndoneAndRedone(t *testing.T) {
	w := v1World(t, "version1/turns/undo", v1Start+v1First+v1Second, 0)
	w.wantLeft(w.redo())
	if w.log.dir.has(packsFolder) {
		t.Error("the packs are still there")
	}
	w.reopen()
	for _, turns := range []string{v1First + v1Second + v1Third, v1First + v1Second, v1First} {
		w.wantAsMadeBy(v1Start + turns)
		w.wantLeft(w.undoLatest())
	}
	w.wantAsMadeBy(v1Start)
	for range 3 {
		w.wantLeft(w.redo())
	}
	w.wantAsMadeBy(v1Start + v1First + v1Second + v1Third)
}

func TestVersion1InAFolderThatKeptItsName(t *testing.T) {
	w := v1World(t, "v1", "echo new > f", 0)
	w.editJournal(func(j []byte) []byte {
		return bytes.ReplaceAll(j, []byte(inJSON(native("/project"))), []byte(inJSON(w.at(""))))
	})
	w.wantLeft(w.undo(first))
	w.wantFile("f", "old\n")
}

func TestVersion1WithATornFirstLine(t *testing.T) {
	w := v1World(t, "v1", "echo new > f", 0)
	w.editJournal(func(j []byte) []byte { return bytes.Replace(j, []byte(`ion":1}`), nil, 1) })
	w.renameSession("/project")
	w.wantLeft(w.undo(first))
	w.wantFile("f", "old\n")
}

func TestVersion1GapsAreNamed(t *testing.T) {
	w := v1World(t, "version1/gaps/undo", "mkdir dataset; echo rows > dataset/x.csv; echo big > big; echo 3 > f", 0)
	diff, err := w.Diff(w.Context(), "")
	must(t, err)
	for _, gap := range []string{"not shown: turn 3", "not shown: big", "not shown: data "} {
		if !strings.Contains(diff, gap) {
			t.Errorf("no %q in:\n%s", gap, diff)
		}
	}
	w.wantLeft(w.undoLatest(), "big", "what its commands changed")
	w.wantLeft(w.undoLatest(), "big")
	w.wantFile("f", "1\n")
	w.wantFile("big", "big\n")

	// The turn was mv data dataset, with data ignored.
	report := w.undoLatest()
	w.wantLeft(report, "data")
	w.DropRedo(w.Context())
	if kept, err := os.ReadFile(filepath.Join(report.Trash, "dataset/x.csv")); string(kept) != "rows\n" {
		t.Errorf("the trash has %q (%v)", kept, err)
	}
}

func TestVersion1DamagedCopyIsNamed(t *testing.T) {
	w := v1World(t, "v1", "echo new > f", 0)
	must(t, os.Truncate(w.log.dir.path("packs/AAAAAAAAAAAA"), 2))
	w.renameSession("/project")
	w.wantLeft(w.undo(first), "f")
	w.wantFile("f", "new\n")
}

func TestVersion1KilledWrite(t *testing.T) {
	for name, content := range map[string]string{"before the rename": "1", "after it": "2"} {
		t.Run(name, func(t *testing.T) {
			w := v1World(t, "version1/write/undo", "touch .cell-1.tmp; echo > f "+content, 1)
			w.renameSession("/tmp/old-project")
			w.wantLeft(w.undoLatest())
			w.wantAsMadeBy("echo 1 > f")
		})
	}
}

func TestVersion1KilledCommand(t *testing.T) {
	const made = "echo 2 > f; echo 1 > same; mkdir d; echo 2 > d/h"
	beat := func(w *world, at time.Time) { must(w, os.Chtimes(w.log.dir.path(busyFile), at, at)) }
	t.Run("its work is taken back", func(t *testing.T) {
		w := v1World(t, "version1/command/undo", made, 0)
		beat(w, time.Now().Add(time.Hour))
		w.reopen()
		w.wantLeft(w.undoLatest())
		w.wantAsMadeBy("echo 1 > f; echo 1 > g; echo 1 > same")
		w.wantLeft(w.redo())
		w.wantAsMadeBy(made)
	})
	t.Run("what came later stays", func(t *testing.T) {
		w := v1World(t, "version1/command/undo", made, 0)
		beat(w, time.Now().Add(-time.Hour))
		w.wantLeft(w.undoLatest(), "d", "f")
		w.wantAsMadeBy(made + "; echo 1 > g")
	})
	t.Run("with no heartbeat", func(t *testing.T) {
		w := v1World(t, "version1/command/undo", made, 0)
		must(t, os.Remove(w.log.dir.path(busyFile)))
		w.wantLeft(w.undoLatest(), "what its commands changed")
		w.wantAsMadeBy(made)
	})
}

func TestVersion1KilledUndoIsFinished(t *testing.T) {
	twin := filepath.Base(twinOf("/tmp/old-project/kind"))
	for name, progress := range map[string]string{
		"at its start": "", "half-way": "rm -r kind; echo three > a.txt; touch " + twin,
		"at its end": "rm -r kind; echo three > a.txt; echo x > kind",
	} {
		t.Run(name, func(t *testing.T) {
			w := v1World(t, "version1/turns/undo", v1Start+v1First+v1Second+v1Third+progress, 1)
			w.log.dir.markBusy()
			w.reopen()
			report := w.Finished(false)
			if report == nil {
				t.Fatal("no undo was finished")
			}
			w.wantLeft(*report)
			w.wantAsMadeBy(v1Start + v1First + v1Second)
			w.wantLeft(w.redo())
			w.wantAsMadeBy(v1Start + v1First + v1Second + v1Third)
		})
	}
}

func TestVersion1OutlastsAConversionThatIsCutShort(t *testing.T) {
	w := v1World(t, "version1/turns/undo", v1Start+v1First+v1Second, 0)
	old, err := os.ReadFile(w.log.journal.path)
	must(t, err)
	load := func() error { return w.with(w.Context(), func() error { return nil }) }
	packs := os.DirFS("testdata/version1/turns/undo/packs")

	// The shelf takes no contents.
	must(t, os.Rename(w.log.journal.path, w.log.dir.path("aside")))
	must(t, os.Rename(w.log.dir.path(packsFolder), w.log.dir.path("packs-aside")))
	unpin := w.Pin()
	must(t, load())
	must(t, os.Rename(w.log.dir.path("aside"), w.log.journal.path))
	must(t, os.Rename(w.log.dir.path("packs-aside"), w.log.dir.path(packsFolder)))
	must(t, os.RemoveAll(w.archive.shelf.Dir))
	must(t, os.WriteFile(w.archive.shelf.Dir, nil, 0o600))
	w.loaded = false
	err = load()
	if now, _ := os.ReadFile(w.log.journal.path); err == nil || !bytes.Equal(now, old) || !w.log.dir.has(packsFolder) {
		t.Fatalf("the old store was touched; error: %v", err)
	}
	unpin()
	later := Turn{Number: 3, Began: 1 << 50}
	w.unseen(later, "true")
	must(t, os.Remove(w.archive.shelf.Dir))
	w.reopen()
	must(t, load())
	w.wantLeft(w.undo(later), "what its commands changed")

	// Killed before the journal was replaced, and then before the packs were removed.
	for _, journal := range []func([]byte) []byte{func([]byte) []byte { return old }, bytes.Clone} {
		w.editJournal(journal)
		must(t, os.CopyFS(w.log.dir.path(packsFolder), packs))
		w.reopen()
		must(t, load())
		if w.log.dir.has(packsFolder) {
			t.Error("the packs are still there")
		}
	}
	w.wantLeft(w.undoLatest())
	w.wantLeft(w.undoLatest())
	w.wantAsMadeBy(v1Start)
}
