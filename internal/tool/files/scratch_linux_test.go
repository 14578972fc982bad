package files

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestATwinHasNoNameUntilItIsWhole(t *testing.T) {
	t.Parallel()
	a := having(t, "old")
	fd, err := unix.Open(a.path("."), unix.O_TMPFILE|unix.O_RDWR, 0o600)
	if err != nil {
		t.Skip("the file system has no unnamed files: ", err)
	}
	must(t, unix.Close(fd))
	info, err := os.Stat(a.path("f"))
	must(t, err)
	twin, err := newTwin(a.path("f"), info)
	must(t, err)
	defer twin.Close()
	_, err = twin.WriteString("new")
	must(t, err)
	if all, _ := filepath.Glob(a.path("*")); len(all) != 1 {
		t.Errorf("a kill would leave %v", all)
	}
	must(t, reveal(twin))
	a.holds(filepath.Base(twin.Name()), "new")
}

func TestAFileThatCannotBeLinkedIsCopied(t *testing.T) {
	t.Parallel()
	a := having(t, "old")
	f, err := newScratch(a.path("."), "*.tmp")
	must(t, err)
	defer f.Close()
	_ = os.Remove(f.Name()) // it has a name already where the file system has no unnamed files
	_, err = f.WriteString("new")
	must(t, err)
	must(t, f.Chmod(0o750))
	must(t, revealCopy(f))
	a.holds(filepath.Base(f.Name()), "new")
	info, err := os.Stat(f.Name())
	must(t, err)
	if info.Mode() != 0o750 {
		t.Errorf("the mode is %v", info.Mode())
	}
}
