package search

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
	"cell/internal/sys/workspace"
	"cell/internal/tool"
)

// args are a call's arguments, of whatever types a model may send.
type args map[string]any

type files map[string]string

// tree is a workspace to call the tools in.
type tree struct {
	testing.TB
	ws    *workspace.Workspace
	limit int
}

func treeAt(t testing.TB, dir string) *tree {
	ws, err := workspace.New(workspace.Options{Dir: dir, Home: t.TempDir(), DataRoot: filepath.Join(dir, "data-root")})
	if err != nil {
		t.Fatal(err)
	}
	return &tree{t, ws, tool.MaxResult}
}

func newTree(t testing.TB, content files) *tree {
	tr := treeAt(t, t.TempDir())
	for name, text := range content {
		tr.write(name, text)
	}
	return tr
}

func (tr *tree) write(name, text string) {
	path := filepath.Join(tr.ws.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		tr.Fatal(err)
	}
}

func (tr *tree) link(name, target string) {
	if err := platform.Symlink(tr, target, filepath.Join(tr.ws.Dir, name)); err != nil {
		tr.Skip("cannot make links:", err)
	}
}

func (tr *tree) call(ctx context.Context, t tool.Tool, a args) (string, error) {
	arguments, _ := json.Marshal(a)
	plan, err := t.Plan(arguments)
	if err != nil {
		return "", err
	}
	result, err := plan.Run(ctx, tool.Runtime{Limit: tr.limit})
	if len(result.Text) > tr.limit {
		tr.Errorf("the result has %d bytes, over the limit of %d", len(result.Text), tr.limit)
	}
	return result.Text, err
}

func (tr *tree) tool(name string) tool.Tool {
	all := Tools(tr.ws)
	return all[slices.IndexFunc(all, func(t tool.Tool) bool { return t.Spec().Name == name })]
}

func (tr *tree) run(name string, a args) string {
	tr.Helper()
	text, err := tr.call(tr.Context(), tr.tool(name), a)
	if err != nil {
		tr.Fatalf("%s %v: %v", name, a, err)
	}
	return text
}

func (tr *tree) gives(name string, a args, want string) {
	tr.Helper()
	if got := tr.run(name, a); got != want {
		tr.Errorf("%s %v:\n got %q\nwant %q", name, a, got, want)
	}
}

func (tr *tree) says(name string, a args, want string) {
	tr.Helper()
	if got := tr.run(name, a); !strings.Contains(got, want) {
		tr.Errorf("%s %v: got %q, want %q in it", name, a, got, want)
	}
}

func (tr *tree) fails(name string, a args, want string) {
	tr.Helper()
	if _, err := tr.call(tr.Context(), tr.tool(name), a); err == nil || !strings.Contains(err.Error(), want) {
		tr.Errorf("%s %v: got error %v, want one with %q", name, a, err, want)
	}
}

func TestSpecsAreSmall(t *testing.T) {
	t.Parallel()
	size := 0
	for _, each := range Tools(newTree(t, nil).ws) {
		spec := each.Spec()
		if !spec.Kind.OnlyReads() {
			t.Errorf("%s cannot run beside other reads", spec.Name)
		}
		wire, err := json.Marshal(args{
			"type": "function", "function": args{"name": spec.Name, "description": spec.Description, "parameters": spec.Schema},
		})
		if err != nil {
			t.Fatal(err)
		}
		size += len(wire) + 1
	}
	t.Log(size, "bytes")
	if size >= 1250 {
		t.Errorf("the specs take %d bytes of every request", size)
	}
}

func TestPlanShowsTheGateItsRoot(t *testing.T) {
	t.Parallel()
	tr := newTree(t, nil)
	for _, c := range []struct{ tool, arguments, want string }{
		{"rg", `{"pattern":"x"}`, tr.ws.Dir},
		{"rg", `{"pattern":"x","path":"a/../b"}`, filepath.Join(tr.ws.Dir, "b")},
		{"find", ``, tr.ws.Dir},
		{"find", `{"pattern":"~/notes/*.md"}`, filepath.Join(tr.ws.Home, "notes")},
	} {
		plan, err := tr.tool(c.tool).Plan([]byte(c.arguments))
		if err != nil || !slices.Equal(plan.Effects.Reads, []string{c.want}) {
			t.Errorf("%s %s: got %+v, %v; want it to read %s", c.tool, c.arguments, plan, err, c.want)
		}
	}
}

func TestBadCalls(t *testing.T) {
	t.Parallel()
	tr := newTree(t, nil)
	tr.fails("rg", args{}, `"pattern" is required`)
	tr.fails("rg", args{"pattern": "x", "path": "*.go"}, "*.go does not exist")
	tr.fails("rg", args{"pattern": "x", "path": ".."}, "climbs out")
	tr.fails("find", args{"pattern": "../*"}, "climbs out")
	tr.fails("find", args{"pattern": "*.{go"}, "not a valid glob")
	tr.fails("find", args{"pattern": strings.Repeat("{a,b}", 40)}, "more than 1024 alternatives")
}

func TestSecretsNeverShow(t *testing.T) {
	t.Parallel()
	tr := newTree(t, files{
		"data-root/vault": "key\n", "data-root/skills/s.md": "key\n", "open": "key\n",
		".env": "key\n", ".env.local": "key\n", ".env.example": "key\n", "py/.env/lib.py": "key\n",
	})
	tr.link("to-vault", "data-root/vault")
	tr.link("to-data", "data-root")
	tr.link("to-env", ".env")
	tr.link(".env.linked", "open")

	tr.gives("rg", args{"pattern": "key"}, "=== .env.example ===\n1: key\n=== open ===\n1: key")
	tr.finds(args{}, "open")
	tr.finds(args{"pattern": ".env*"}, ".env.example")
	tr.says("find", args{"name": ".env"}, "ls shows whether one exists")
	for _, name := range []string{"rg", "find"} {
		for _, path := range []string{"data-root", "data-root/vault", "to-vault", "to-data"} {
			tr.fails(name, args{"pattern": "key", "path": path}, "is protected")
		}
		for _, path := range []string{".env", ".env.local", "to-env", ".env.linked"} {
			tr.fails(name, args{"pattern": "key", "path": path}, "use read")
		}
	}
	for _, path := range []string{"data-root/skills", ".env.example", "py/.env"} {
		tr.says("rg", args{"pattern": "key", "path": path}, "1: key")
	}
}

func TestStopping(t *testing.T) {
	t.Parallel()
	tr := newTree(t, files{"a": "a\n"})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	hurried := searcher{ws: tr.ws}
	for _, each := range []tool.Tool{rg{hurried}, find{hurried}} {
		if _, err := tr.call(cancelled, each, args{"pattern": "a"}); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: got %v", err)
		}
		text, err := tr.call(t.Context(), each, args{"pattern": "a"})
		if err != nil || !strings.Contains(text, "[stopped after 0 s, so this is incomplete") {
			t.Errorf("out of time: got %q, %v", text, err)
		}
	}
}
