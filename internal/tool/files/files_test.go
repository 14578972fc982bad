package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

// args are a call's arguments, which a test may make as wrong as a model does.
type args map[string]any

// agent is one set of tools in a folder of its own, which is also its home.
type agent struct {
	*Set
	tb    testing.TB
	limit int
	// oneReply says that the calls to come are all in the reply of the last.
	oneReply bool
}

func newAgent(tb testing.TB) *agent {
	tb.Helper()
	dir := tb.TempDir()
	ws, err := workspace.New(workspace.Options{Dir: dir, Home: dir})
	must(tb, err)
	return &agent{Set: NewSet(ws, nil), tb: tb, limit: tool.MaxResult}
}

// having returns an agent that has read the file "f".
func having(tb testing.TB, content string) *agent {
	tb.Helper()
	a := newAgent(tb)
	a.put("f", content)
	a.ok("read", args{})
	return a
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (a *agent) path(name string) string { return filepath.Join(a.ws.Dir, name) }

func (a *agent) put(name, content string) {
	a.tb.Helper()
	must(a.tb, os.MkdirAll(filepath.Dir(a.path(name)), 0o755))
	must(a.tb, os.WriteFile(a.path(name), []byte(content), 0o644))
}

func (a *agent) get(name string) string {
	a.tb.Helper()
	data, err := os.ReadFile(a.path(name))
	must(a.tb, err)
	return string(data)
}

func (a *agent) holds(name, want string) {
	a.tb.Helper()
	equal(a.tb, a.get(name), want)
}

// plan plans a call. Its path is "f" unless it has one, or the tool is ls.
func (a *agent) plan(name string, with args) (*tool.Plan, error) {
	if _, ok := with["path"]; !ok && name != "ls" {
		with["path"] = "f"
	}
	if !a.oneReply {
		a.NextReply()
	}
	arguments, err := json.Marshal(with)
	must(a.tb, err)
	for _, t := range a.Tools() {
		if t.Spec().Name == name {
			return t.Plan(arguments)
		}
	}
	return nil, fmt.Errorf("no tool %s", name)
}

func (a *agent) call(name string, with args) (tool.Result, error) {
	plan, err := a.plan(name, with)
	if err != nil {
		return tool.Result{}, err
	}
	return plan.Run(a.tb.Context(), tool.Runtime{Limit: a.limit})
}

// ok returns the text of a call that must succeed within the limit.
func (a *agent) ok(name string, with args) string {
	a.tb.Helper()
	result, err := a.call(name, with)
	must(a.tb, err)
	if result.Text == "" || len(result.Text) > a.limit {
		a.tb.Fatalf("%s gave %d bytes, want 1 to %d", name, len(result.Text), a.limit)
	}
	return result.Text
}

func (a *agent) refused(name string, with args, want ...string) {
	a.tb.Helper()
	result, err := a.call(name, with)
	if err == nil {
		a.tb.Fatalf("%s %v gave %q, want an error", name, with, result.Text)
	}
	contains(a.tb, err.Error(), want...)
}

func equal(tb testing.TB, got, want string) {
	tb.Helper()
	if got != want {
		tb.Errorf("got  %.500q\nwant %.500q", got, want)
	}
}

func contains(tb testing.TB, got string, want ...string) {
	tb.Helper()
	for _, part := range want {
		if !strings.Contains(got, part) {
			tb.Errorf("%.1000q lacks %q", got, part)
		}
	}
}

// lines returns "line 1" to "line n".
func lines(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "line %d\n", i+1)
	}
	return b.String()
}

func TestDefinitionsStaySmall(t *testing.T) {
	t.Parallel()
	size := 0
	for _, each := range newAgent(t).Tools() {
		spec := each.Spec()
		if !json.Valid(spec.Schema) {
			t.Errorf("%s has the invalid schema %s", spec.Name, spec.Schema)
		}
		size += len(fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}},`, spec.Name,
			spec.Description, spec.Schema))
	}
	t.Logf("%d bytes", size)
	if size > 2050 {
		t.Errorf("the definitions take %d bytes of every request, want at most 2050", size)
	}
}

func TestPlansDeclareWhatTheyTouch(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	for _, c := range []struct {
		tool    string
		with    args
		changes bool
	}{
		{"ls", args{"path": "f"}, false},
		{"read", args{"path": "~/f"}, false},
		{"read", args{"path": a.path("f")}, false},
		{"edit", args{"mode": "query", "search": "a"}, false},
		{"edit", args{"path": "sub/../f", "search": "a", "content": "b"}, true},
		{"write", args{"content": "a"}, true},
	} {
		plan, err := a.plan(c.tool, c.with)
		must(t, err)
		if paths := plan.Effects.Paths(); len(paths) != 1 || paths[0] != a.path("f") || plan.Effects.Mutates() != c.changes {
			t.Errorf("%s %v: paths %v, changes %v", c.tool, c.with, paths, plan.Effects.Mutates())
		}
	}
	contains(t, a.ok("ls", args{}), "empty")
}

func TestCancelledCallsDoNothing(t *testing.T) {
	t.Parallel()
	a := having(t, "a\n")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, with := range map[string]args{
		"ls":    {},
		"read":  {},
		"write": {"path": "new", "content": "b"},
		"edit":  {"search": "a", "content": "b"},
	} {
		plan, err := a.plan(name, with)
		must(t, err)
		if _, err := plan.Run(ctx, tool.Runtime{}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	a.holds("f", "a\n")
	a.refused("read", args{"path": "new"}, "does not exist")
}
