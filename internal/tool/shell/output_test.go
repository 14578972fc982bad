package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"cell/dev/celltest/platform"
)

func TestLongOutput(t *testing.T) {
	r := newRig(t)
	got := r.exec(args{"cmd": "seq 50000; echo verdict >&2"})
	contains(t, got, "1\n2\n3\n", "bytes left out", "\n50000\n[stderr]\nverdict\n",
		filepath.ToSlash(r.output)+"/exec-1.log]\nexitcode=0")
	var want strings.Builder
	for n := range 50000 {
		fmt.Fprintln(&want, n+1)
	}
	if saved := r.saved("exec-1.log"); len(saved) != want.Len()+len("verdict\n") {
		t.Errorf("saved %d bytes, want %d and the verdict", len(saved), want.Len())
	}
	r.exec(args{"cmd": "seq 50000"})
	if r.saved("exec-2.log") != want.String() {
		t.Error("the second file is not the command's output")
	}
	info, err := os.Stat(filepath.Join(r.output, "exec-1.log"))
	if err != nil || platform.Has(platform.FileModes) && info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v, %v", info, err)
	}
}

func TestResultKeepsToItsLimit(t *testing.T) {
	r := newRig(t)
	const limit = 1000
	for _, out := range []int{0, 1, 160, 320, 325, 333, 334, 5000} {
		for _, errs := range []int{0, 1, 165, 5000} {
			c := newCapture(r.createOutput, limit)
			for stream, n := range map[*excerpt]int{&c.stdout: out, &c.stderr: errs} {
				w := c.into(stream)
				_, _ = w.Write([]byte(strings.Repeat("界", n)))
				w.close()
			}
			got := c.result("exitcode=0")
			whole := strings.Count(got, "界") == out+errs
			if len(got) > limit || !utf8.ValidString(got) || whole == strings.Contains(got, "output was cut") {
				t.Errorf("%d and %d characters gave %d bytes: %q", out, errs, len(got), got)
			}
		}
	}
}

func TestFileStopsAt64MiB(t *testing.T) {
	r := newRig(t)
	contains(t, r.exec(args{"cmd": "yes | head -c 70000000; echo end"}), "y\nend\n", "first 64 MiB")
	if info, err := os.Stat(filepath.Join(r.output, "exec-1.log")); err != nil || info.Size() != maxFile {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestOutputThatCannotBeSaved(t *testing.T) {
	r := newRig(t)
	if err := os.WriteFile(r.output, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	contains(t, r.exec(args{"cmd": "seq 50000"}), "\n50000\n", "could not be saved", "exitcode=0")
}

func TestFolderDropsItsOldestFiles(t *testing.T) {
	r := newRig(t)
	r.exec(args{"cmd": "sleep 999", "background": true})
	names := []string{"job-1.log", "old", "new"}
	for i, name := range names {
		path, when := filepath.Join(r.output, name), time.Unix(int64(1+i), 0)
		if os.WriteFile(path, nil, 0o600) != nil || os.Truncate(path, 600<<20) != nil || os.Chtimes(path, when, when) != nil {
			t.Fatal("cannot make a sparse file")
		}
	}
	r.exec(args{"cmd": "seq 50000"})
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(r.output, name)); (err != nil) != (name == "old") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
