package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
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
	for _, limit := range []string{"", "landlock", "none"} {
		t.Run("CELL_JAIL="+limit, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, nil)
			w.Setenv("CELL_JAIL", limit)
			// Each of these would fail the run if it were used.
			w.Write(filepath.Join(w.CellHome, "config.json"), "{broken")
			w.Setenv("CELL_VAULT_PASSPHRASE", "dummy")
			w.Setenv("BASH_ENV", w.Write("profile.sh", "exit 9\n"))
			defer staysUntouched(t, w)()

			r := w.Run("--selftest").WantCode(0).WantStdout("ok    anthropic", "ok    team", "ok    own view")
			switch {
			case limit == "none":
				r.WantStdout("skip  auto", "skip  plan", "skip  proxy", "skip  jail          no jail: CELL_JAIL=none")
			case strings.Contains(r.Stdout, "no jail: "):
				r.WantStdout("skip  jail")
			case strings.Contains(r.Stdout, "Landlock and seccomp only"):
				r.WantStdout("ok    auto", "ok    plan", "skip  proxy", "ok    jail")
			default:
				r.WantStdout("ok    auto", "ok    plan", "ok    proxy", "ok    jail")
			}
			if !strings.HasSuffix(r.Stdout, "\nselftest OK\n") || r.Stderr != "" {
				t.Error(r)
			}
		})
	}
}

func TestSelftestSaysThatGitIsMissing(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the shell comes with git")
	}
	w := celltest.New(t, nil)
	bin := filepath.Dir(w.Write("bin/.keep", ""))
	for _, name := range []string{"sh", "bash", "cat", "cp", "rm"} {
		program, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(program, filepath.Join(bin, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	w.Setenv("PATH", bin)
	w.Run("--selftest").WantCode(0).WantStdout("skip  git undo      no git", "ok    exec", "\nselftest OK\n")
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

// A fault is a change to one file of cell that an area must notice.
// In its text, broken is true when CELL_BROKEN names the area.
type fault struct{ area, file, old, changed string }

func TestSelftestFailsOnABrokenBuild(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Go)
	faults := []fault{
		{"path gate", "safety/gate/gate.go", `Protected(path); what != ""`, `Protected(path); what != "" && !broken`},
		{
			"filter", "safety/untrusted/filter.go",
			"func Filter(s string) string {", "func Filter(s string) string { if broken { return s };",
		},
		{
			"edit", "tool/files/draft.go", "Old: doc.raw, New: d.after.raw}",
			"Old: doc.raw, New: map[bool][]byte{false: d.after.raw, true: []byte(d.after.text)}[broken]}",
		},
	}
	binary := buildBroken(t, faults)
	for _, f := range faults {
		t.Run(f.area, func(t *testing.T) {
			w := celltest.New(t, nil)
			w.Setenv("CELL_BROKEN", f.area)
			defer staysUntouched(t, w)()
			r := w.Launch(w.Program(binary, "--selftest")).Wait().
				WantCode(1).WantStdout("FAIL  "+f.area, "ok    ls", "\nselftest FAILED\n")
			for _, other := range faults {
				if other != f {
					r.WantStdout("ok    " + other.area)
				}
			}
		})
	}
}

// buildBroken compiles one cell with all the faults, each of which must be in a package of its own.
func buildBroken(t *testing.T, faults []fault) string {
	t.Helper()
	w := celltest.New(t, nil)
	replace := map[string]string{}
	for _, f := range faults {
		file := filepath.Join("..", "internal", f.file)
		source, err := os.ReadFile(file)
		if err != nil || !strings.Contains(string(source), f.old) {
			t.Fatalf("%s no longer has %q; choose another way to break it (%v)", file, f.old, err)
		}
		replace[file] = w.Write(f.file, strings.Replace(string(source), f.old, f.changed, 1))
		const toggle = `package %s; import "os"; var broken = os.Getenv("CELL_BROKEN") == %q`
		dir := filepath.Dir(file)
		replace[filepath.Join(dir, "broken.go")] = w.Write(f.area, fmt.Sprintf(toggle, filepath.Base(dir), f.area))
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replace})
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
