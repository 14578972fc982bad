package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
)

// staysUntouched returns a check that no file of the world, TMPDIR's included,
// has been made, changed or removed since.
func staysUntouched(t *testing.T, w *celltest.World) func() {
	list := func() (files []string) {
		err := filepath.WalkDir(w.Root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				path += ": " + w.Read(path)
			}
			files = append(files, path)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return files
	}
	before := list()
	return func() {
		t.Helper()
		if after := list(); !slices.Equal(before, after) {
			t.Errorf("the files were %q\nand now are %q", before, after)
		}
	}
}

func TestSelftestPassesAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for limit, jail := range map[string]string{"": "ok    jail", "none": "no jail: CELL_JAIL=none"} {
		t.Run("CELL_JAIL="+limit, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, nil)
			w.Setenv("CELL_JAIL", limit)
			// Each of these would fail the run if it were used.
			w.Write(filepath.Join(w.CellHome, "config.json"), "{broken")
			w.Setenv("CELL_VAULT_PASSPHRASE", "dummy")
			w.Setenv("BASH_ENV", w.Write("profile.sh", "exit 9\n"))
			defer staysUntouched(t, w)()

			r := w.Run("--selftest").WantCode(0).WantStdout("ok    anthropic", "ok    team", jail)
			if !strings.HasSuffix(r.Stdout, "\nselftest OK\n") || r.Stderr != "" {
				t.Error(r)
			}
		})
	}
}

func TestSelftestNeedsATemporaryFolder(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	for _, name := range []string{"TMPDIR", "TMP"} {
		w.Setenv(name, w.Path("missing"))
	}
	w.Run("--selftest").WantCode(1).WantStdout("needs a temporary folder", "selftest FAILED\n")
}

func TestSelftestCleansUpAfterASignal(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs signals")
	}
	w := celltest.New(t, nil)
	// This shell holds the self-test in mid-run.
	shell := w.Write("bin/bash", "#!/bin/sh\n: >\"$TMPDIR/started\"\nexec sleep 60\n")
	if err := os.Chmod(shell, 0o700); err != nil {
		t.Fatal(err)
	}
	w.Setenv("PATH", filepath.Dir(shell)+":"+os.Getenv("PATH"))
	defer staysUntouched(t, w)()

	p := w.Start("--selftest")
	p.WaitFor("a command", func() bool {
		found, _ := filepath.Glob(filepath.Join(w.Root, "tmp/cell-selftest-*/*/tmp/started"))
		return len(found) > 0
	})
	p.Signal(os.Interrupt)
	celltest.Lacks(t, p.Wait().WantCode(130).WantStdout("selftest interrupted\n").Stdout, "FAIL")
}

func TestSelftestFailsOnABrokenBuild(t *testing.T) {
	t.Parallel()
	for _, m := range []struct{ area, file, old, broken string }{
		{"path gate", "safety/gate/gate.go", `Protected(path); what != ""`, `Protected(path); what == "never"`},
		{"filter", "safety/untrusted/filter.go", "func Filter(s string) string {", "func Filter(s string) string { return s;"},
		{"edit", "tool/files/draft.go", "Old: doc.raw, New: d.after.raw}", "Old: doc.raw, New: []byte(d.after.text)}"},
	} {
		t.Run(m.area, func(t *testing.T) {
			w := celltest.New(t, nil)
			binary := buildBroken(t, w, filepath.Join("..", "internal", m.file), m.old, m.broken)
			defer staysUntouched(t, w)()
			w.Launch(w.Program(binary, "--selftest")).Wait().
				WantCode(1).WantStdout("FAIL  "+m.area, "ok    ls", "\nselftest FAILED\n")
		})
	}
}

// buildBroken compiles cell with one piece of one file replaced.
func buildBroken(t *testing.T, w *celltest.World, file, old, broken string) string {
	t.Helper()
	source, err := os.ReadFile(file)
	if err != nil || !strings.Contains(string(source), old) {
		t.Fatalf("%s no longer has %q; choose another way to break it (%v)", file, old, err)
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{
		map[string]string{file: w.Write("broken.go", strings.Replace(string(source), old, broken, 1))},
	})
	if err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(t.TempDir(), "cell.exe") // Windows needs the ending, and the others do not mind
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w",
		"-overlay", w.Write("overlay.json", string(overlay)), "-o", binary, "../cmd/cell")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // the plain build is quicker than the race detector's
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}
