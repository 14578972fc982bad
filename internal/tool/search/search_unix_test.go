//go:build unix

package search

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestFIFOsNeverBlock(t *testing.T) {
	t.Parallel()
	tr := newTree(t, files{"sub/f": "hit\n"})
	for _, name := range []string{"pipe", ".gitignore", "sub/.git"} {
		if err := syscall.Mkfifo(filepath.Join(tr.ws.Dir, name), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	tr.link("to-pipe", "pipe")
	tr.gives("rg", args{"pattern": "hit"}, "=== sub/f ===\n1: hit")
	tr.finds(args{}, "sub/f")
	for _, path := range []string{"pipe", "to-pipe", os.DevNull} {
		tr.fails("rg", args{"pattern": "hit", "path": path}, "not a regular file")
	}
	// A FIFO may take a file's place after the walk has seen it.
	found, err := scannerFor(t.Context(), t, "hit").scan(filepath.Join(tr.ws.Dir, "pipe"))
	if err != nil || found.count > 0 {
		t.Errorf("got %d hits, %v", found.count, err)
	}
}

func TestANameCannotForgeARow(t *testing.T) {
	t.Parallel()
	newTree(t, files{"a\n1: b": "hit\n"}).gives("rg", args{"pattern": "hit"}, `=== "a\n1: b" ===`+"\n1: hit")
}

func TestUnreadableFilesAreReported(t *testing.T) {
	t.Parallel()
	if os.Getuid() == 0 {
		t.Skip("root can read anything")
	}
	tr := newTree(t, files{"a": "hit\n", "b": "hit\n"})
	if err := os.Chmod(filepath.Join(tr.ws.Dir, "a"), 0); err != nil {
		t.Fatal(err)
	}
	tr.gives("rg", args{"pattern": "hit"}, "=== b ===\n1: hit\n[1 could not be read, such as a: permission denied]")
	tr.fails("rg", args{"pattern": "hit", "path": "a"}, "cannot read a: permission denied")
}
