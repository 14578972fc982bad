package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func wantAppended(t *testing.T, a *Appender, want string) {
	t.Helper()
	got, err := ReadFile(a.path)
	if err != nil || string(got) != want {
		t.Errorf("the file holds %q (%v), want %q", got, err, want)
	}
	size, err := a.Size()
	if err != nil || size != int64(len(want)) {
		t.Errorf("Size() = %d, %v; want %d", size, err, len(want))
	}
}

func TestAppenderStartsAfterATornLine(t *testing.T) {
	t.Parallel()
	for before, want := range map[string]string{
		"":        "a\nb\n",
		"old\n":   "old\na\nb\n",
		"old\nto": "old\nto\na\nb\n",
	} {
		a := NewAppender(filepath.Join(t.TempDir(), "lines"))
		if err := WriteFile(a.path, []byte(before)); err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(a.Append([]byte("a\n")), a.Sync(), a.AppendAndSync([]byte("b\n"))); err != nil {
			t.Fatal(err)
		}
		wantAppended(t, a, want)
		if err := a.Close(); err != nil {
			t.Fatal(err)
		}
		wantAppended(t, a, want)
	}
}

func TestAppenderMakesItsFileLateAndSeesItReplacedWhileClosed(t *testing.T) {
	t.Parallel()
	a := NewAppender(filepath.Join(t.TempDir(), "folder", "lines"))
	wantAppended(t, a, "")
	if err := errors.Join(a.Append(nil), a.Sync(), a.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Dir(a.path)); err == nil {
		t.Error("the folder was made with nothing to append")
	}
	err := errors.Join(
		a.Append([]byte("a\n")),
		a.Close(),
		WriteFile(a.path, []byte("replaced")),
		a.Append([]byte("b\n")),
		a.Close(),
	)
	if err != nil {
		t.Fatal(err)
	}
	wantAppended(t, a, "replaced\nb\n")
}

func TestAppenderTakesBackPartOfALine(t *testing.T) {
	t.Parallel()
	a := NewAppender(filepath.Join(t.TempDir(), "lines"))
	defer a.Close()
	if err := a.Append([]byte("a\n")); err != nil {
		t.Fatal(err)
	}
	n, err := a.file.WriteString("par") // as much as a full disk took
	if err != nil {
		t.Fatal(err)
	}
	a.takeBack(n)
	if err := a.Append([]byte("b\n")); err != nil {
		t.Fatal(err)
	}
	wantAppended(t, a, "a\nb\n")
}
