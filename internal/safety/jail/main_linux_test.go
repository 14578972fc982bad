package jail

import (
	"io"
	"os"
	"testing"

	"cell/dev/celltest"
	"cell/internal/sys/proc"
	"cell/internal/sys/workspace"
)

// The test binary is its own helper, as cell is.
func TestMain(m *testing.M) {
	code, handled := Main(os.Args[1:])
	if handled {
		os.Exit(code)
	}
	os.Exit(m.Run())
}

// cage is a jail in a throw-away world.
type cage struct {
	*celltest.World
	proc.Runner
	t testing.TB
}

func newWorld(t testing.TB) *celltest.World { return celltest.New(t, nil, celltest.OutsideTemp()) }

func newCage(t testing.TB, w *celltest.World, o Options, globs ...string) cage {
	t.Helper()
	c := cage{w, New(inWorld(t, w, o, nil, globs...)), t}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// inWorld completes o with the folders of w, and more workspace folders in added.
func inWorld(t testing.TB, w *celltest.World, o Options, added []string, globs ...string) Options {
	t.Helper()
	if err := try(o.Level); err != nil {
		celltest.Unavailable(t, err.Error())
	}
	var err error
	o.Environ = w.Environ()
	o.Workspace, err = workspace.New(workspace.Options{
		Dir: w.Dir, Home: w.Home, DataRoot: w.CellHome, Output: w.Path("~/.cell/s/output"), Globs: globs,
		Added: added,
	})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func eachLevel(t *testing.T, test func(*testing.T, Level)) {
	t.Parallel()
	for name, level := range map[string]Level{"namespaces": Full, "landlock": Partial} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, level)
		})
	}
}

func (c cage) start(line string, out *os.File) proc.Process {
	c.t.Helper()
	p, err := c.Runner.Start(proc.Spec{
		Argv: []string{"/bin/sh", "-c", line}, Dir: c.Dir, Env: c.Environ(), Stdout: out, Stderr: out,
	})
	if err != nil {
		c.t.Fatal(err)
	}
	return p
}

func (c cage) sh(line string) (string, int) {
	c.t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		c.t.Fatal(err)
	}
	defer r.Close()
	p := c.start(line, w)
	_ = w.Close()
	out, _ := io.ReadAll(r)
	code, err := p.Wait()
	if err != nil {
		c.t.Fatal(err)
	}
	return string(out), code
}

func (c cage) works(lines ...string) {
	c.t.Helper()
	for _, line := range lines {
		out, code := c.sh(line)
		if code != 0 {
			c.t.Errorf("%s: exit %d: %s", line, code, out)
		}
	}
}

func (c cage) fails(lines ...string) {
	c.t.Helper()
	for _, line := range lines {
		out, code := c.sh(line)
		if code == 0 || code == 127 {
			c.t.Errorf("%s: exit %d: %s", line, code, out)
		}
	}
}
