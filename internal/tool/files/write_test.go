package files

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"cell/internal/chat"
	"cell/internal/tool"
)

func TestWrite(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	equal(t, a.ok("write", args{"path": "x/y/f", "content": "a\r\nb"}), "Created x/y/f: 2 lines, 4 bytes")
	a.ok("edit", args{"path": "x/y/f", "from": 1, "to": 2, "content": "read\nalready"})
	a.holds("x/y/f", "read\r\nalready")
	a.Forget()
	a.refused("write", args{"path": "x/y/f", "content": "c"}, "already exists", "edit")

	a.refused("write", args{}, `"content" is required`)
	a.refused("write", args{"content": args{"a": 1}}, "as a string")
	a.refused("write", args{"path": "x", "content": ""}, "folder")
	a.refused("write", args{"path": "z/", "content": ""}, "folder")
	a.ok("write", args{"content": ""})
	a.holds("f", "")

	a.Forget()
	a.mayRewrite = func(path string) bool { return path == a.path("f") }
	contains(t, a.ok("write", args{"content": "new"}), "Rewrote")
	a.holds("f", "new")
	a.refused("write", args{"path": "x/y/f", "content": "c"}, "already exists")
}

func TestChangeWhileAwaitingApproval(t *testing.T) {
	t.Parallel()
	a := having(t, "a\n")
	for name, path := range map[string]string{"edit": "f", "write": "new"} {
		plan, err := a.plan(name, args{"path": path, "from": 1, "content": "mine\n"})
		must(t, err)
		change, err := plan.Effects.Writes[0].Change()
		must(t, err)
		equal(t, string(change.New), "mine\n")
		a.put(path, "theirs\n")
		if _, err := plan.Run(t.Context(), tool.Runtime{}); !errors.Is(err, ErrChanged) {
			t.Errorf("%s gave %v", name, err)
		}
		a.holds(path, "theirs\n")
	}
}

func TestOneOfRivalChangesWins(t *testing.T) {
	t.Parallel()
	a := having(t, "old")
	wins := 0
	for i := range byte(8) {
		if apply(chat.Change{Path: a.path("f"), Old: []byte("old"), New: []byte{i}}) == nil {
			wins++
		}
	}
	if wins != 1 {
		t.Errorf("%d changes were applied", wins)
	}
}

// fullDisk stops halfway through its first writes.
type fullDisk struct {
	*os.File
	failures int
}

func (d *fullDisk) WriteAt(data []byte, at int64) (int, error) {
	d.failures--
	if d.failures < 0 {
		return d.File.WriteAt(data, at)
	}
	n, _ := d.File.WriteAt(data[:len(data)/2], at)
	return n, errors.New("no space left")
}

func TestFailedWriteLosesNothing(t *testing.T) {
	t.Parallel()
	for failures, kept := range map[int]string{1: "f", 2: ".cell-*.bak"} {
		a := having(t, "old text")
		f, err := os.OpenFile(a.path("f"), os.O_RDWR, 0)
		must(t, err)
		change := chat.Change{Path: a.path("f"), Old: []byte("old text"), New: []byte("something a good deal longer")}
		if overwrite(&fullDisk{f, failures}, change) == nil {
			t.Error("no error in place")
		}
		must(t, f.Close())

		twin, err := os.Create(a.path("twin"))
		must(t, errors.Join(err, twin.Close()))
		if replace(twin, change, 0o644) == nil {
			t.Error("no error from a twin that cannot be written")
		}

		all, _ := filepath.Glob(a.path("*"))
		found, _ := filepath.Glob(a.path(kept))
		if len(all) != failures || len(found) != 1 {
			t.Fatalf("%d failures left %v", failures, all)
		}
		a.holds(filepath.Base(found[0]), "old text")
	}
}
