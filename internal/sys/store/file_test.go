package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"cell/dev/celltest/platform"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := WriteFile(path, []byte(content)); err != nil {
		t.Fatal(err)
	}
}

func TestUpdateLosesNoChange(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "new", "count")
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() {
			if err := Update(path, func(old []byte) ([]byte, error) { return append(old, 'x'), nil }); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	got := read(t, path)
	if len(got) != 20 {
		t.Errorf("%d of 20 changes were kept", len(got))
	}
}

func TestFailedUpdateKeepsTheFile(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "file")
	write(t, path, "old")
	err := Update(path, func([]byte) ([]byte, error) { return []byte("new"), fs.ErrInvalid })
	got := read(t, path)
	if !errors.Is(err, fs.ErrInvalid) || got != "old" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEverythingIsPrivate(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.FileModes)
	root := filepath.Join(t.TempDir(), "root")
	_ = Update(filepath.Join(root, "file"), func([]byte) ([]byte, error) { return []byte("x"), nil })
	log := OpenLog(root, 10, nil)
	log.Infof("core", "x")
	log.Close()
	for name, want := range map[string]fs.FileMode{
		".": 0o700, "logs": 0o700, "file": 0o600, "file.lock": 0o600, "logs/cell.log": 0o600, "logs/cell.log.lock": 0o600,
	} {
		if info, err := os.Stat(filepath.Join(root, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v, %v; want %v", name, info, err, want)
		}
	}
}

func TestWriteGoesThroughALink(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Symlinks)
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	write(t, target, "old")
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	write(t, link, "new")
	if read(t, target) != "new" {
		t.Error("the link was replaced")
	}
}

func TestLockExcludes(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "lock")
	first, err := TryAcquire(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := TryAcquire(path); !errors.Is(err, ErrBusy) {
		t.Errorf("a held lock gave %v", err)
	}
	go first.Release()
	second, err := Acquire(path)
	if err != nil {
		t.Fatal(err)
	}
	second.Release()
}
