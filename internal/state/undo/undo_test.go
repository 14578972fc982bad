package undo

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"cell/dev/celltest/platform"
	"cell/internal/chat"
	"cell/internal/safety/gate/script"
)

// ignored sets up a folder that git ignores.
const ignored = `printf "data\n*.log\n" > .gitignore; mkdir -p data/deep; echo 1 > data/f; echo 2 > data/deep/g; `

func TestRoundTrip(t *testing.T) {
	t.Parallel()
	cases := map[string]struct{ setup, command string }{
		"same size and time":        {"echo a > f; touch -r f ../ref", "echo b > f; touch -r ../ref f"},
		"modes":                     {"mkdir d; touch f", "chmod 700 d; chmod 4755 f"},
		"links":                     {"ln -s a l; echo x > f", "rm l f; ln -s b l; ln -s nowhere f"},
		"trees":                     {"mkdir -p a/b/empty; echo x > a/b/f", "mv a c; mkdir -p n/m"},
		"file and folder":           {"mkdir d; echo x > d/f; echo y > f", "rm -r d f; echo z > d; mkdir f; touch f/g"},
		"folder to link":            {"mkdir d e; echo d > d/f; echo e > e/f", "rm -r d; ln -s e d"},
		"read-only folder":          {"mkdir d; echo x > d/f; chmod 555 d", "chmod 755 d; rm d/f"},
		"added root":                {"echo a > ../added/f", "echo b > ../added/f"},
		"nested repository":         {"echo sub/f > .gitignore; mkdir -p sub/.git; echo a > sub/f", "echo b > sub/f"},
		"hidden from search":        {"echo f > .ignore; touch f .env", "echo b > f; echo b > .env"},
		"newly ignored":             {"mkdir d; echo a > d/f", "echo d > .gitignore; echo b > d/f"},
		"moved into sight":          {ignored + ":", "mv data dataset"},
		"moved out of sight":        {ignored + "rm -r data; mkdir src; echo s > src/f", "mv src data"},
		"moved into ignored":        {ignored + "echo f > f; mkdir d; touch d/g", "mv f d data/"},
		"moved out of ignored":      {ignored + ":", "mv data/f data/deep ."},
		"moved in":                  {"echo r > ../home/r.pdf; echo old > r.pdf", "mv ../home/r.pdf ."},
		"moved out":                 {ignored + "echo f > f", "mv f data ../home"},
		"swapped":                   {ignored + "mkdir a.log; touch a.log/x", "mv data t; mv a.log data; mv t a.log"},
		"moved with its repository": {"mkdir -p a/.git; echo h > a/.git/HEAD; touch a/f", "mkdir x; mv a x/b"},
		"ignored and deleted":       {ignored + ":", "rm -rf data"},
		"deleted and remade":        {ignored + ":", "rm -rf data; mkdir data; echo new > data/g"},
		"partly deleted":            {ignored + ":", "rm -r data/deep; find . -name f -delete"},
		"deleted with its folder":   {ignored + "mkdir d; echo l > d/a.log", "rm -r d"},
		"ignored and written":       {ignored + "echo 0 > a.log", "echo 1 > a.log; echo 1 > data/f"},
		"ignored and new":           {ignored + ":", "mkdir b.log; touch b.log/x c.log"},
		"hard links":                {"echo 0 > f; ln f g", "echo 1 > f; ln f h"},
		"grown too large":           {"echo small > f", "truncate -s 33M f"},
		"no longer ignored":         {"printf 'd\\nf\\n' > .gitignore; mkdir d; touch d/g f", "rm .gitignore"},
	}
	if runtime.GOOS == "linux" {
		cases["odd names"] = struct{ setup, command string }{`touch "$(printf 'a\377\nb')" 100%25`, "rm ./*"}
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, c.setup)
			before := w.tree()
			w.exec(first, c.command)
			after := w.tree()
			w.reopen("added")
			w.wantLeft(w.undo(first))
			w.want(before)
			w.reopen("added")
			w.wantLeft(w.redo())
			w.want(after)
			w.wantLeft(w.undo(first))
			w.want(before)
		})
	}
}

func TestConflictChangesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ command, user, again, named string }{
		"since":            {"echo 1 > d/f", "echo mine > d/f", ":", "d/f"},
		"between calls":    {"echo 1 > d/f", "echo mine >> d/f", "echo 2 >> d/f", "d/f"},
		"made again":       {"rm d/f", "echo mine > d/f", ":", "d/f"},
		"parent is a link": {"rm d/f", "rmdir d; ln -s ../added d", ":", "d/f"},
		"in a new folder":  {"rm d/f; mkdir d/f", "touch d/f/mine", ":", "d/f"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "mkdir d; echo 0 > d/f")
			w.exec(first, "touch other; "+c.command)
			w.sh(c.user)
			w.exec(first, c.again)
			tree := w.tree()
			if _, err := w.Undo(t.Context(), first, Refuse); err == nil || !strings.Contains(err.Error(), c.named) {
				t.Errorf("got %v, want a conflict on %s", err, c.named)
			}
			w.want(tree)
		})
	}
}

func TestUsersFilesStay(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "echo 0 > mine")
	w.exec(first, "mkdir d; touch d/f")
	w.sh("echo 1 > mine; echo 1 > d/mine")
	w.exec(first, "touch g")
	if r := w.undo(first); !slices.Equal(r.Removed, []string{"d/f", "g"}) {
		t.Errorf("removed %q", r.Removed)
	}
	w.wantFile("mine", "1\n")
	w.wantFile("d/mine", "1\n")
}

func TestIgnoredAndProtected(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "echo out > .gitignore; mkdir out; echo 0 > out/f; echo dummy-token > a.secret")
	w.put(first, "out/f", "1\n")
	w.unseen(first, "echo 2 > out/f; echo 2 > out/built")
	w.wantLeft(w.undo(first), "out")
	w.wantFile("out/f", "0\n")
	w.wantFile("out/built", "2\n")
	w.sh("if grep -r dummy-token ../undo ../data; then exit 1; fi")
}

func TestWritesDuringACommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "echo out > .gitignore; mkdir out; for f in a b c out/f; do echo 0 > $f; done")
	before := w.tree()
	must(t, w.Command(t.Context(), first, "", script.Files{}, func() {
		w.sh("echo command > a; echo command > made")
		var wg sync.WaitGroup
		for _, name := range []string{"a", "b", "c", "made", "out/f", "new/f", "new/g"} {
			wg.Go(func() { w.put(first, name, "child\n") })
		}
		wg.Wait()
		w.sh("echo command > b; echo 0 > c; rm new/g")
	}))
	after := w.tree()
	w.reopen()
	w.undo(first)
	w.want(before)
	w.redo()
	w.want(after)
}

func TestCrashDuringAWrite(t *testing.T) {
	t.Parallel()
	for then, want := range map[string]string{":": "0\n", "echo 1 > f": "0\n", "echo mine > f": "mine\n"} {
		w := newWorld(t, "echo 0 > f")
		must(t, w.with(t.Context(), func() error { return w.writer.begin(first, w.change("f", "1\n")) }))
		w.sh("touch .cell-1.tmp")
		w.sh(then + `; printf '{"op":"wro' >> ../undo/journal.jsonl`)
		w.reopen()
		if _, err := w.Undo(t.Context(), first, Refuse); (err != nil) != (want == "mine\n") {
			t.Errorf("after %s: %v", then, err)
		}
		w.wantFile("f", want)
		w.sh("test ! -e .cell-1.tmp")
	}
}

func TestCrashDuringACommandThenAnotherRoot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "touch f ../added/mine")
	before := w.tree()
	w.reopen()
	must(t, w.with(t.Context(), func() error { return w.watcher.begin(t.Context(), first) }))
	w.sh("rm f; touch -t 209901010000 ../undo/busy")
	w.reopen("added")
	w.undo(first)
	w.want(before)
}

func TestCrashDuringUndo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "echo 0 > a; echo 0 > b; echo 0 > c")
	before := w.tree()
	w.exec(first, "echo 1 > a; echo 1 > b; rm c; mkdir c")
	must(t, w.with(t.Context(), func() error {
		p := &planner{ws: w.Workspace, shelf: w.archive.shelf, record: find(w.log.Done, first)}
		p.plan()
		w.log.dir.markBusy()
		return w.log.announce(entry{Op: opMove, Move: &move{Turn: first, Trash: "t", Phases: p.phases}})
	}))
	w.sh("echo 0 > a; rmdir c")
	moves := 0
	w.onMove = func() error { moves++; return nil }
	w.reopen()
	w.want(before)
	if moves != 1 {
		t.Errorf("the messages moved %d times", moves)
	}
}

func TestFailureRollsBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ignored+"echo 0 > a; touch gone b.log")
	w.exec(first, "echo 1 > a; mkdir d; touch d/f; mv data moved; rm gone b.log")
	after := w.tree()
	w.onMove = func() error { return os.ErrPermission }
	if _, err := w.Undo(t.Context(), first, Refuse); !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v", err)
	}
	w.want(after)
	w.sh("rm -r ../data/undo/*/blobs")
	w.reopen()
	if _, err := w.Undo(t.Context(), first, Refuse); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
	w.want(after)
}

func TestPastTheLimitsThingsAreNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "echo 0 > f; echo 0123456789 > g")
	w.watcher.scanner.maxEntries, w.watcher.scanner.maxBytes = 4, 10
	w.unseen(first, "echo 1 > f; echo 1 >> g; touch 1 2 3; mkdir d; touch d/x")
	w.wantLeft(w.undo(first), "g")
	w.wantFile("f", "0\n")
	w.sh("test ! -e d")
}

func TestTheOnlyCopyStays(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		setup, command, survivor string
		left                     []string
	}{
		"packed":        {"truncate -s 33M big", "echo packed > big.gz; rm big", "big.gz", []string{"big", "big.gz"}},
		"moved in":      {"touch ../home/r.pdf; sleep 0.02", "mv ../home/r.pdf .", "r.pdf", []string{"r.pdf"}},
		"from ignored":  {ignored + "sleep 0.02", "mv data/deep .", "deep/g", []string{"data", "deep"}},
		"moved, edited": {ignored + ":", "mv data d; rm d/f", "data/deep/g", []string{"data"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name != "packed" {
				platform.Need(t, platform.BirthTimes)
			}
			w := newWorld(t, c.setup)
			w.unseen(first, c.command)
			w.wantLeft(w.undo(first), c.left...)
			w.sh("test -e " + c.survivor)
		})
	}
}

func TestMovesAndChangesAcrossCalls(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ignored+":")
	before := w.tree()
	w.put(first, "data/f", "edited\n")
	w.exec(first, "mv data a")
	w.put(first, "a/f", "edited again\n")
	w.exec(first, "rm a/deep/g; mv a b")
	w.exec(first, "mv b data")
	w.exec(first, "rm -r data")
	after := w.tree()
	w.wantLeft(w.undo(first))
	w.want(before)
	w.wantLeft(w.redo())
	w.want(after)
}

func TestWaysPastAConflict(t *testing.T) {
	t.Parallel()
	for mode, want := range map[Mode]string{Skip: "mine\n", Force: "0\n"} {
		w := newWorld(t, "echo 0 > f; echo 0 > log")
		w.exec(first, "echo 1 > f; echo 1 > log")
		w.sh("echo mine > log")
		report, err := w.Undo(t.Context(), first, mode)
		must(t, err)
		w.wantFile("f", "0\n")
		w.wantFile("log", want)
		if mode == Skip {
			w.wantLeft(report, "log")
		} else {
			w.sh("grep mine " + filepath.ToSlash(report.Trash) + "/log")
		}
		w.redo()
		w.wantFile("f", "1\n")
	}
}

func TestCovers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ignored+"touch ../home/notes")
	for line, want := range map[string]bool{
		"rm -rf data missing": true, "git clean -fdx": true, "rm -rf data ../home/notes": false, "rm -rf $x": false,
		"rm -rf ../work": false,
	} {
		if got, why := w.Covers(t.Context(), script.Parse(line, w.at(""), nil).Files()); got != want {
			t.Errorf("%s: covered is %t (%s)", line, got, why)
		}
	}
}

func TestALaterVersionIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `mkdir ../undo; echo '{"op":"start","version":3}' > ../undo/journal.jsonl`)
	if _, err := w.Diff(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "upgrade cell") {
		t.Errorf("got %v", err)
	}
}

// The file tools count on this, since they compare a file and then replace it.
func TestWritesRunOneAtATime(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	var writing atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			err := w.Write(t.Context(), first, []*chat.Change{{Path: w.at("f")}}, func() {
				runtime.Gosched()
				if writing.Add(1) > 1 {
					t.Error("two writes ran at once")
				}
				runtime.Gosched()
				writing.Add(-1)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

// The fixture is of a turn that wrote f, ran "rm -r d; mv data dataset", and was
// then killed in a command, which here has deleted .gitignore.
func TestVersion2Opens(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Symlinks)
	w := newWorld(t, "echo new > f; chmod 644 f; mkdir -p dataset/deep; echo 1 > dataset/f; echo 2 > dataset/deep/g")
	must(t, os.CopyFS(w.root, os.DirFS("testdata/v2")))
	w.sh("touch -t 209901010000 ../undo/busy")
	w.reopen()
	_, err := w.Undo(t.Context(), first, Skip)
	must(t, err)
	w.wantFile("f", "old\n")
	w.wantFile("data/deep/g", "2\n")
	w.sh("test -L d/link; grep data .gitignore")
}

func TestAnAddedFolderThatIsDeletedComesBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "echo a > ../added/f; echo 0 > g")
	w.exec(first, "rm -r ../added; echo 1 > g")
	w.wantLeft(w.undo(first))
	w.wantFile("g", "0\n")
	w.wantFile("../added/f", "a\n")
}
