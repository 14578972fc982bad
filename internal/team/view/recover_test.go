package view

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"cell/dev/celltest/platform"
	"cell/internal/sys/workspace"
)

// cutShort makes the first moves of the work's merge, as a crash would leave it.
func (w *world) cutShort(work *Work, moves int) (whole bool) {
	w.t.Helper()
	all := must(w.plan(work).begin())(w.t)
	check(w.t, carryOut(all[:moves]))
	return moves == len(all)
}

func TestACrashAfterAnyMoveLeavesAllOrNothing(t *testing.T) {
	t.Parallel()
	const start = "put f 1; put old/deep/g 2; put file 3; put dir/h 4; ln -s f link; put run 5; "
	const change = "put f a; mv old new; rm -r file dir link; put file/in b; put dir c; ln -s run link; chmod +x run"
	w := newWorld(t, start)
	before := treeOf(t, w.root)
	work, _ := w.child(change)
	for moves := 0; !w.cutShort(work, moves); moves++ {
		if found := w.recover(); !found.Unmerged || len(found.Left) > 0 {
			t.Fatalf("after %d moves, recovery finds %+v", moves, found)
		}
		w.wantTree(before)
		work, _ = w.child("")
	}
	if w.recover().Unmerged {
		t.Error("a whole merge counts as not made")
	}
	w.want(start + change)
}

func TestRecoveryKeepsWhatTheUserDidAfterTheCrash(t *testing.T) {
	t.Parallel()
	// The crash comes when gone is removed, and a, d and d/new have arrived, but not z.
	const start, change = "put a 1 2 3; put gone 1; put z 1; ", "put a one 2 3; rm gone; put d/new 1; put z one"
	for _, c := range []struct {
		user, want string
		left       []string
	}{
		{"put a one 2 three", "put a 1 2 three", nil},
		{"put a ONE 2 3", "put a ONE 2 3", []string{"a"}},
		{"rm a", "rm a", nil},
		{"put gone mine", "put gone mine", nil},
		{"put d/mine 1", "put d/mine 1", nil},
		{"put d/new mine", "put d/new mine", []string{"d/new"}},
		{"put z mine", "put z mine", nil},
	} {
		t.Run(c.user, func(t *testing.T) {
			t.Parallel()
			if c.user == "put a one 2 three" {
				platform.Need(t, platform.Git) // which takes the merge's line out again
			}
			w := newWorld(t, start)
			work, _ := w.child(change)
			w.cutShort(work, 4)
			w.user(c.user)
			var left []string
			for _, path := range w.recover().Left {
				left = append(left, string(nameIn(w.root, path)))
			}
			if !slices.Equal(left, c.left) {
				t.Errorf("recovery leaves %q, want %q", left, c.left)
			}
			w.want(start + c.want)
		})
	}
}

func TestAnEditDuringTheMovesStopsThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "put a 1; put b 1")
	work, _ := w.child("put a one; put b one")
	moves := must(w.plan(work).begin())(t)
	check(t, moves[0]())
	w.user("put b mine")
	if err := moves[1](); !errors.Is(err, ErrStale) {
		t.Errorf("the move gives %v", err)
	}
	w.recover()
	w.want("put a 1; put b mine")
}

func TestAnySessionRecoversAMergeOnceItsProcessIsGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "put a 1; put b 1")
	ws := w.options.Jail.Workspace
	work, _ := w.child("put a one; put b one")
	check(t, work.folder.signed(func() error {
		w.cutShort(work, 1)
		return RecoverAll(ws, os.Environ())
	}))
	w.want("put a one; put b 1")

	elsewhere := must(workspace.New(workspace.Options{Dir: t.TempDir(), DataRoot: ws.DataRoot}))(t)
	check(t, RecoverAll(elsewhere, os.Environ()))
	w.want("put a one; put b 1")

	check(t, RecoverAll(ws, os.Environ()))
	w.want("put a 1; put b 1")
	if exists(work.folder.signPath()) {
		t.Error("the sign is still there")
	}
}

// The fixture is a copy of a workspace that fixtureStart made, with a merge of fixtureWork that was cut short.
const (
	fixtureStart = "put a.txt 1 2 3; put gone.txt old; "
	fixtureWork  = "put a.txt one 2 3; rm gone.txt; put 'new/100%.txt' made; "
)

func fixtureWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, "put a.txt one 2 3; mkdir new")
	check(t, os.CopyFS(w.options.Folder, os.DirFS("testdata/v1")))
	check(t, os.WriteFile(filepath.Join(w.options.Folder, lockFile), nil, 0o600))
	if platform.Has(platform.FileModes) {
		shell(t, w.options.Folder, "chmod -R u=rwX,go=rX tree") // whatever the umask
	}
	return w
}

func TestVersion1Opens(t *testing.T) {
	t.Parallel()
	w := fixtureWorld(t)
	if found := w.recover(); !found.Unmerged || len(found.Left) > 0 {
		t.Errorf("recovery finds %+v", found)
	}
	w.want(fixtureStart)

	platform.Need(t, platform.Git)
	w.user("put a.txt 1 2 three")
	work, _ := w.child("")
	w.merge(work)
	w.want(fixtureStart + fixtureWork + "put a.txt one 2 three")
	check(t, work.Discard())
	if _, err := os.Stat(w.options.Folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the view is still there: %v", err)
	}
}

func TestAViewThatCannotBeReadIsLeftAlone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, content, want string }{
		{headerFile, fmt.Sprintf(`{"version":%d}`, formatVersion+1), "upgrade cell"},
		{headerFile, "{", "damaged"},
		{mergeFile, "[", "a part of a merge is still in the workspace"},
		{mergeFile, `[{"path":"../outside"}]`, "outside the workspace"},
	} {
		w := fixtureWorld(t)
		check(t, os.WriteFile(filepath.Join(w.options.Folder, c.file), []byte(c.content), 0o600))
		before, view := treeOf(t, w.root), treeOf(t, w.options.Folder)
		_, _, err := w.group.Open(t.Context(), w.options)
		wantError(t, err, c.want)
		w.wantTree(before)
		if treeOf(t, w.options.Folder) != view {
			t.Errorf("with %s as %s, the view was changed", c.content, c.file)
		}
	}
}
