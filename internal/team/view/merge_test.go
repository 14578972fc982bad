package view

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
	"cell/internal/state/undo/snapshot"
)

func TestMerge(t *testing.T) {
	t.Parallel()
	for title, c := range map[string]struct{ start, child, user, want string }{
		"other lines":     {"put f 1 2 3", "put f one 2 3", "put f 1 2 three", "put f one 2 three"},
		"the same change": {"put f 1", "put f one", "put f one", "put f one"},
		"both delete":     {"put f 1", "rm f", "rm f", ""},
		"CRLF and a BOM": {`put f '\0357\0273\02771\r' '2\r' '3\r'`, `put f '\0357\0273\02771\r' '2\r' 'c\r'`,
			`put f '\0357\0273\0277a\r' '2\r' '3\r'`, `put f '\0357\0273\0277a\r' '2\r' 'c\r'`},
		"no last newline": {`printf '1\n2\n3' >f`, `printf '1\n2\nc' >f`, `printf 'a\n2\n3' >f`, `printf 'a\n2\nc' >f`},
		"its mode":        {"put f 1", "chmod +x f", "put f one", "put f one; chmod +x f"},
		"the user's mode": {"put f 1", "put f one", "chmod 600 f", "put f one; chmod 600 f"},
		"a binary's mode": {`put f '\0'`, "chmod +x f", `put f '\0b'`, `put f '\0b'; chmod +x f`},
		"a binary that the user made executable": {
			`put f '\0'`, `put f '\0b'`, "chmod +x f", `put f '\0b'; chmod +x f`},
		"a binary":             {`put f '\0'`, `put f '\0b'`, "put g 1", `put f '\0b'; put g 1`},
		"a rename":             {"put d/e/f 1", "mv d n", "", "put n/e/f 1"},
		"a rename, and a file": {"put d/f 1", "mv d n", "put d/g 2", "put n/f 1; put d/g 2"},
		"two files swap":       {"put a 1; put b 2", "mv a t; mv b a; mv t b", "", "put a 2; put b 1"},
		"its folder is gone":   {"put d/f 1", "put d/g 2", "rm -r d", "put d/g 2"},
		"an emptied folder":    {"put d/f 1", "rm d/f", "", "mkdir d"},
		"a link moves":         {"ln -s a l", "rm l; ln -s b l", "", "ln -s b l"},
		"a file becomes a link": {
			"put f 1; put g 2", "rm f; ln -s g f", "", "put g 2; ln -s g f"},
		"a link becomes a file":   {"put g 2; ln -s g f", "rm f; put f 1", "", "put f 1; put g 2"},
		"a link becomes a folder": {"put d/f 1; ln -s d l", "rm l; put l/f 2", "", "put d/f 1; put l/f 2"},
		"a folder becomes a link": {"put d/f 1; put e/f 2", "rm -r d; ln -s e d", "", "put e/f 2; ln -s e d"},
		"a file becomes a folder": {"put f 1", "rm f; put f/g/h 2", "", "put f/g/h 2"},
		"a folder becomes a file": {"put f/g/h 1", "rm -r f; put f 2", "", "put f 2"},
		"odd names":               {"", `put '100% é' 1; put ' "a"' 2`, "", `put '100% é' 1; put ' "a"' 2`},
		"a heading's underline":   {"put f a", "put f a =======", "", "put f a ======="},
		"markers that were there": {"put f '<<<<<<< a'", "echo b >>f", "", "put f '<<<<<<< a' b"},
		"a pipe":                  {"", "mkfifo p; put f 1", "", "put f 1"},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			switch title {
			case "other lines", "CRLF and a BOM", "no last newline":
				platform.Need(t, platform.Git) // which merges lines
			case "odd names":
				platform.Need(t, platform.AnyName)
			}
			w := newWorld(t, c.start)
			work, _ := w.child(c.child)
			w.user(c.user)
			w.merge(work)
			w.want(c.want)
		})
	}
}

// Each conflict leaves the workspace alone, is told to the child, and can be mended.
func TestConflict(t *testing.T) {
	t.Parallel()
	const marked = "grep -q '^<<<<<<< workspace' f; "
	for title, c := range map[string]struct{ start, child, user, told, mend, want string }{
		"one line":    {"put f 1", "put f a", "put f b", "the same lines", marked + "put f a b", "put f a b"},
		"both create": {"", "put f a", "put f b", "the same lines", marked + "put f a b", "put f a b"},
		"it deleted":  {"put f 1", "rm f", "put f b", "you deleted it", marked + "rm f", ""},
		"it changed":  {"put f 1", "put f a", "rm f", "was deleted", marked + "put f a", "put f a"},
		"it renamed":  {"put f 1", "mv f g", "put f b", "you deleted it", marked + "rm f; put g b", "put g b"},
		"a binary":    {`put f '\0'`, `put f '\0a'`, `put f '\0b'`, "not text", "mv f.cell-yours f", `put f '\0a'`},
		"a link": {
			"ln -s 1 f", "rm f; ln -s a f", "rm f; ln -s b f", "not text", "rm f.cell-yours", "ln -s b f"},
		"a file where its folder goes": {"", "put f/g a", "put f b", "in its way", "mv f h", "put f b; put h/g a"},
		"a folder where its file goes": {"", "put f a", "put f/g b", "in its way", "mv f h", "put f/g b; put h a"},
		"a link where its folder goes": {
			"mkdir d", "put f/g a", "ln -s d f", "in its way", "mv f h", "mkdir d; ln -s d f; put h/g a"},
		"a new file in the folder that it replaces": {
			"put f/g 1", "rm -r f; put f a", "put f/u b", "in its way", "mv f h", "put f/u b; put h a"},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			if c.told == "the same lines" {
				platform.Need(t, platform.Git)
			}
			w := newWorld(t, c.start)
			work, _ := w.child(c.child + "; put other 1")
			w.user(c.user)
			before := treeOf(t, w.root)
			if _, err := work.Merge(t.Context()); !errors.Is(err, ErrConflict) {
				t.Fatalf("the merge gives %v", err)
			}

			work, conflicts := w.child("")
			if !strings.Contains(conflicts, c.told) {
				t.Errorf("the child is told %q", conflicts)
			}
			if _, err := work.Merge(t.Context()); err == nil {
				t.Error("the conflict is merged unmended")
			}
			w.wantTree(before)

			work, _ = w.child(c.mend)
			w.merge(work)
			w.want("put other 1; " + c.want)
		})
	}
}

func TestAViewThatOpensAgainHasWhatTheUserDid(t *testing.T) {
	t.Parallel()
	const start = "put f 1 2 3; put file 1; put dir/g 2; put old/h 3; "
	const user = "rm -r file dir; put file/in a; put dir b; mv old new; ln -s f link; "
	w := newWorld(t, start)
	w.child("put f one 2 3")
	w.user(user + "put f 1 2 three")
	if _, conflicts := w.child(""); conflicts != "" {
		t.Errorf("the child is told %q", conflicts)
	}
	view := world{t: t, root: filepath.Join(w.options.Folder, copyFolder)}
	view.want(start + user + "put f one 2 three")
}

func TestHalfRemovedMarkersAreRefused(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Git)
	w := newWorld(t, "put f 1")
	w.child("put f a")
	w.user("put f b")
	work, _ := w.child("put f b ======= a")
	_, err := work.Merge(t.Context())
	wantError(t, err, "a conflict is still marked in f")
}

func TestAnEditAfterThePlanStopsTheMerge(t *testing.T) {
	t.Parallel()
	edits := []string{"put f b", "chmod +x f", "put new b", "put gone/u b", "rm -r d", "rm -r d; ln -s gone d"}
	for _, edit := range edits {
		if strings.HasPrefix(edit, "chmod") && !platform.Has(platform.FileModes) {
			continue
		}
		w := newWorld(t, "put f 1; put gone/g 1; mkdir d")
		work, _ := w.child("put f a; put new a; put d/new a; rm -r gone")
		merge := w.plan(work)
		w.user(edit)
		before := treeOf(t, w.root)
		if err := w.group.Apply(merge); !errors.Is(err, ErrStale) {
			t.Errorf("after %q the merge gives %v", edit, err)
		}
		w.wantTree(before)
	}
}

func TestIgnoredAndProtectedFilesStayBehind(t *testing.T) {
	t.Parallel()
	const start = "put .git/HEAD a; put .gitignore out/ deps/; put deps/lib 1; "
	w := newWorld(t, start)
	work, _ := w.child("put .git/HEAD b; put out/app 1; touch -t 210001010000 out/app; cp deps/lib f")
	w.merge(work)
	w.want(start + "put f 1")
	if !slices.Equal(work.Ignored, []string{"out"}) {
		t.Errorf("the ignored changes are %q", work.Ignored)
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	t.Run("files", func(t *testing.T) {
		t.Parallel()
		work, _ := newWorld(t, "").child(fmt.Sprintf("for i in $(seq 0 %d); do : >$i; done", mostFiles))
		_, err := work.Merge(t.Context())
		wantError(t, err, "2001 files changed")
	})
	t.Run("one file", func(t *testing.T) {
		t.Parallel()
		work, _ := newWorld(t, "").child(fmt.Sprintf("dd of=big bs=1 count=0 seek=%d", snapshot.MaxFile+1))
		_, err := work.Merge(t.Context())
		wantError(t, err, "big: it is over 32 MiB")
	})
	t.Run("all files", func(t *testing.T) {
		t.Parallel()
		work, _ := newWorld(t, "").child("")
		shared := must(work.folder.keep(0o644, make([]byte, mostBytes/16)))(t)
		for i := range 17 {
			work.edits = append(work.edits, edit{base{Name: name(fmt.Sprint(i))}, shared})
		}
		_, err := work.Merge(t.Context())
		wantError(t, err, "over 128 MiB")
	})
	t.Run("a copy", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t, fmt.Sprintf("dd of=sparse bs=1 count=0 seek=%d", int64(mostCopiedBytes+1)))
		_, _, err := w.group.Open(t.Context(), w.options)
		wantError(t, err, "too large to copy")
	})
}

func TestPatchMakesTheSameChanges(t *testing.T) {
	t.Parallel()
	const start = "put f 1; put d/g 2; put run 3; put swap 4; "
	const change = `put f a; mv d e; chmod +x run; ln -s f link; put 'a b' '\0'; rm swap; put swap/in 5`
	w := newWorld(t, start)
	work, _ := w.child(change)
	patch := filepath.Join(t.TempDir(), "patch")
	check(t, work.SavePatch(t.Context(), patch))
	w.user("git init -q; git apply '" + patch + "'")
	check(t, os.RemoveAll(filepath.Join(w.root, ".git")))
	w.want(start + change)
}

func TestClaimsWaitOnlyForTheSamePaths(t *testing.T) {
	t.Parallel()
	var g Group
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	release := must(g.Claim(impatient, []string{"/a", "/b"}))(t)
	if _, err := g.Claim(impatient, []string{"/c", "/b"}); err == nil {
		t.Error("two merges have one path")
	}
	must(g.Claim(impatient, []string{"/c"}))(t)
	go release()
	must(g.Claim(t.Context(), []string{"/b"}))(t)
}
