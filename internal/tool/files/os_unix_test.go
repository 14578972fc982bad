//go:build unix

package files

import (
	"os"
	"syscall"
	"testing"

	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

func TestFIFONeverBlocks(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	must(t, syscall.Mkfifo(a.path("f"), 0o644))
	a.refused("read", args{}, "FIFO")
	a.refused("write", args{"content": "x"}, "FIFO")
	a.refused("edit", args{"mode": "append", "content": "x"}, "FIFO")
	a.refused("edit", args{"mode": "query", "search": "x"}, "FIFO")
	a.refused("read", args{"path": "f/below"}, "not a directory")
	contains(t, a.ok("ls", args{}), "[file] f  (FIFO)")
	contains(t, a.ok("ls", args{"path": "f"}), "(FIFO)")
}

func TestEditKeepsModeAndLinks(t *testing.T) {
	t.Parallel()
	a := having(t, "one\n")
	must(t, os.Chmod(a.path("f"), 0o751))
	must(t, os.Symlink("f", a.path("soft")))
	a.ok("edit", args{"path": "soft", "search": "one", "content": "a second"})
	must(t, os.Link(a.path("f"), a.path("hard")))
	a.ok("edit", args{"search": "a second", "content": "3"})

	a.holds("hard", "3\n")
	target, err := os.Readlink(a.path("soft"))
	must(t, err)
	equal(t, target, "f")
	info, err := os.Stat(a.path("f"))
	must(t, err)
	equal(t, info.Mode().String(), "-rwxr-x--x")
	contains(t, a.ok("ls", args{}), "3 items")
}

func TestLsOddNames(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.put("d/x", "")
	a.put("two\nlines", "")
	a.put("data/vault", "")
	ws, err := workspace.New(workspace.Options{Dir: a.ws.Dir, DataRoot: a.path("data")})
	must(t, err)
	a.ws = ws
	must(t, os.Symlink("d", a.path("link")))
	must(t, os.Symlink("gone", a.path("broken")))
	equal(t, a.ok("ls", args{}), ".: 4 items, page 1 of 1\n[dir ] d\n[dir ] link\n"+
		"[file] broken  (broken link or no access)\n[file] \"two\\nlines\"  0 bytes")
}

func TestPathThatBecomesALinkIsRefused(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.put("other/f", "x")
	for _, name := range []string{"ls", "read", "write"} {
		plan, err := a.plan(name, args{"path": name + "/g", "content": "x"})
		must(t, err)
		must(t, os.Symlink("other", a.path(name)))
		if _, err = plan.Run(t.Context(), tool.Runtime{}); err == nil {
			t.Fatalf("%s followed the link", name)
		}
		contains(t, err.Error(), "changed to a link")
	}
}
