package celltest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// prebuiltVariable names a folder that already holds the programs, for a system that has no go.
const prebuiltVariable = "CELL_TEST_BINARIES"

// goEnv is where the module is, and what go needs inside a world to find its caches warm.
var goEnv = sync.OnceValues(func() (env map[string]string, err error) {
	if os.Getenv(prebuiltVariable) != "" {
		return map[string]string{}, nil
	}
	out, err := exec.Command("go", "env", "-json", "GOMOD", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED").Output()
	if err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	err = json.Unmarshal(out, &env)
	return env, err
})

var (
	cellBinary  = sync.OnceValues(func() (string, error) { return build("cmd/cell", Race) })
	plainBinary = sync.OnceValues(func() (string, error) { return build("cmd/cell", false) })
)

// Binary returns the path of cell, which is built once for each test process.
func Binary(t testing.TB) string {
	t.Helper()
	return must(cellBinary())(t)
}

// binary returns the path of the cell that this world runs.
func (w *World) binary() string {
	w.t.Helper()
	if w.withoutRace {
		return must(plainBinary())(w.t)
	}
	return Binary(w.t)
}

// Build compiles another program as cell is compiled, and returns its path. The
// folder is relative to the module's root.
func Build(t testing.TB, folder string) string {
	t.Helper()
	return must(build(folder, Race))(t)
}

// build writes to the same place every time, so that go links nothing when
// nothing has changed. The lock is for the test processes of other packages.
func build(folder string, race bool) (string, error) {
	if prebuilt := os.Getenv(prebuiltVariable); prebuilt != "" {
		return exec.LookPath(filepath.Join(prebuilt, path.Base(folder)))
	}
	env, err := goEnv()
	if err != nil {
		return "", err
	}
	module := filepath.Dir(env["GOMOD"])
	watch(filepath.Join(module, folder), filepath.Join(module, "internal"))

	out := filepath.Join(module, "dist", "test")
	if race {
		out += "-race"
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(out, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	cmd := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", race), "-o", out, "./"+folder)
	cmd.Dir = module
	if !race {
		cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0") // as in a release; only the race detector needs cgo
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", folder, err, output)
	}
	return exec.LookPath(filepath.Join(out, path.Base(folder))) // adds .exe
}

// watch lists the sources. go test reuses a result until a file that the test
// looked at changes, and it cannot see what the compiler looks at.
func watch(folders ...string) {
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(string, fs.DirEntry, error) error { return nil })
	}
}
