//go:build unix

package undo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cell/internal/chat"
)

func TestRoundTrip(t *testing.T) {
	t.Parallel()
	cases := map[string]struct{ setup, command string }{
		"same size and time": {"echo a > f; touch -r f ../ref", "echo b > f; touch -r ../ref f"},
		"modes":              {"mkdir d; touch f", "chmod 700 d; chmod 4755 f"},
		"links":              {"ln -s a l; echo x > f", "rm l f; ln -s b l; ln -s nowhere f"},
		"trees":              {"mkdir -p a/b/empty; echo x > a/b/f", "mv a c; mkdir -p n/m"},
		"file and folder":    {"mkdir d; echo x > d/f; echo y > f", "rm -r d f; echo z > d; mkdir f; touch f/g"},
		"folder to link":     {"mkdir d e; echo d > d/f; echo e > e/f", "rm -r d; ln -s e d"},
		"read-only folder":   {"mkdir d; echo x > d/f; chmod 555 d", "chmod 755 d; rm d/f"},
		"added root":         {"echo a > ../added/f", "echo b > ../added/f"},
		"nested repository":  {"echo sub/f > .gitignore; mkdir -p sub/.git; echo a > sub/f", "echo b > sub/f"},
		"hidden from search": {"echo f > .ignore; touch f .env", "echo b > f; echo b > .env"},
		"newly ignored":      {"mkdir d; echo a > d/f", "echo d > .gitignore; echo b > d/f"},
		"no longer ignored":  {"printf 'd\\nf\\n' > .gitignore; mkdir d; touch d/g f", "rm .gitignore"},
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
			w.undo(first)
			w.want(before)
			w.reopen("added")
			_, err := w.Redo()
			must(t, err)
			w.want(after)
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
			if _, err := w.Undo(first); err == nil || !strings.Contains(err.Error(), c.named) {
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
	w.exec(first, "echo 2 > out/f; echo 2 > out/built")
	w.undo(first)
	w.wantFile("out/f", "0\n")
	w.wantFile("out/built", "2\n")
	w.sh("if grep -r dummy-token ../undo; then exit 1; fi")
}

func TestWritesDuringACommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "echo out > .gitignore; mkdir out; for f in a b c out/f; do echo 0 > $f; done")
	before := w.tree()
	w.Command(first, func() {
		w.sh("echo command > a; echo command > made")
		var wg sync.WaitGroup
		for _, name := range []string{"a", "b", "c", "made", "out/f", "new/f", "new/g"} {
			wg.Go(func() { w.put(first, name, "child\n") })
		}
		wg.Wait()
		w.sh("echo command > b; echo 0 > c; rm new/g")
	})
	after := w.tree()
	w.reopen()
	w.undo(first)
	w.want(before)
	_, err := w.Redo()
	must(t, err)
	w.want(after)
}

func TestCrashDuringAWrite(t *testing.T) {
	t.Parallel()
	for then, want := range map[string]string{":": "0\n", "echo 1 > f": "0\n", "echo mine > f": "mine\n"} {
		w := newWorld(t, "echo 0 > f")
		must(t, w.beginWrite(first, []*chat.Change{{Path: w.at("f"), New: []byte("1\n")}}))
		w.sh(then + `; printf '{"op":"wro' >> ../undo/journal.jsonl`)
		w.reopen()
		if _, err := w.Undo(first); (err != nil) != (want == "mine\n") {
			t.Errorf("after %s: %v", then, err)
		}
		w.wantFile("f", want)
	}
}

func TestCrashDuringACommandThenAnotherRoot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "touch f ../added/mine")
	before := w.tree()
	w.reopen()
	w.beginCommand(first)()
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
	must(t, errors.Join(w.touch(), w.log(entry{Op: opUndo, Turn: first})))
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
	w := newWorld(t, "echo 0 > a")
	w.exec(first, "echo 1 > a; mkdir d; touch d/f")
	after := w.tree()
	w.onMove = func() error { return os.ErrPermission }
	if _, err := w.Undo(first); !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v", err)
	}
	w.want(after)
	w.sh("for p in ../undo/packs/*; do echo x > $p; done")
	if _, err := w.Undo(first); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
	w.want(after)
}

func TestTooLarge(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "echo 0 > f")
	w.maxEntries = 5
	w.exec(first, "echo 1 > f; touch 1 2 3 4 5 6")
	w.exec(second, ":")
	w.exec(second, ":")
	w.put(second, "f", "2\n")
	if len(w.warnings) != 1 || !w.undo(second).Missed || !w.undo(first).Missed {
		t.Errorf("warnings: %q", w.warnings)
	}
	w.wantFile("f", "0\n")
}

func TestOldestTurnsGoFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ":")
	w.maxStore = 50_000
	content := func(n int) string { return strings.Repeat(fmt.Sprint(n), 10_000) }
	for n := range 10 {
		w.put(Turn{n, 1}, "f", content(n))
	}
	w.reopen()
	w.undo(Turn{})
	w.wantFile("f", content(8))
	if size := w.packs.bytes + w.journalSize; size > 50_000 || len(w.done) > 4 {
		t.Errorf("%d bytes, %d turns", size, len(w.done))
	}
}

func TestStoredFormat(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "echo new > f; chmod 644 f")
	must(t, os.CopyFS(w.Dir, os.DirFS("testdata/v1")))
	journal, err := os.ReadFile(w.path("journal.jsonl"))
	must(t, err)
	must(t, os.WriteFile(w.path("journal.jsonl"), []byte(strings.ReplaceAll(string(journal), "/project", w.at(""))), 0o600))
	w.undo(Turn{})
	w.wantFile("f", "old\n")

	w.sh(`echo '{"op":"start","version":2}' > ../undo/journal.jsonl`)
	w.reopen()
	if _, err := w.Diff(); err == nil || !strings.Contains(err.Error(), "upgrade cell") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkCommand is what undo adds to a command that changes one file of 10,000.
func BenchmarkCommand(b *testing.B) {
	w := newWorld(b, `printf '*.o\n*.log\nnode_modules/\n/dist\n' > .gitignore`)
	for i := range 10_000 {
		path := w.at(fmt.Sprintf("p%d/q%d/f%d.go", i/1000, i/20, i))
		must(b, os.MkdirAll(filepath.Dir(path), 0o755))
		must(b, os.WriteFile(path, []byte(strings.Repeat(path, 40)), 0o644))
	}
	start := time.Now()
	w.Command(first, func() {})
	snapshot, n := time.Since(start), 0
	for b.Loop() {
		n++
		w.Command(first, func() { must(b, os.WriteFile(w.at("changed"), fmt.Append(nil, n), 0o644)) })
	}
	b.ReportMetric(float64(snapshot.Milliseconds()), "first-ms")
	if len(w.warnings) > 0 {
		b.Fatal(w.warnings)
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
			err := w.Write(Turn{Number: 1}, []*chat.Change{{Path: w.at("f")}}, func() {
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
