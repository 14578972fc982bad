package walk

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
	"cell/internal/sys/workspace"
)

// tree is files by their paths. Content "-> target" makes a link.
type tree map[string]string

func (tr tree) write(t *testing.T, dir string) {
	for name, content := range tr {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, ok := strings.CutPrefix(content, "-> "); !ok {
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o644))
		} else if err := platform.Symlink(t, target, path); err != nil {
			t.Skip("cannot make links:", err)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// newWorkspace makes a home folder, and a workspace at "work" inside it.
func newWorkspace(t *testing.T, content tree) *workspace.Workspace {
	home := t.TempDir()
	dir := filepath.Join(home, "work")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	content.write(t, dir)
	ws, err := workspace.New(workspace.Options{Dir: dir, Home: home, DataRoot: filepath.Join(dir, "data")})
	if err != nil {
		t.Fatal(err)
	}
	return ws
}

func list(t *testing.T, ws *workspace.Workspace, root string, o Options) (found []string) {
	for f, err := range Files(t.Context(), ws, filepath.Join(ws.Dir, root), o) {
		if err != nil {
			t.Fatal(err)
		}
		found = append(found, f.Rel)
	}
	return found
}

func TestFiles(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tree       tree
		root, want string
	}{
		"order":       {tree{"b": "", "a/z": "", "a.b": "", "C": ""}, "", "C a/z a.b b"},
		"hidden":      {tree{".a": "", ".b/c": "", "d": ""}, "", "d"},
		"hidden root": {tree{".b/c": "", ".b/.d": ""}, ".b", "c"},
		"ignored root": {
			tree{".gitignore": "out\n*.o", "out/x/a.o": "", "out/.gitignore": "b", "out/x/b": ""}, "out/x", "a.o",
		},
		"BOM and CRLF": {tree{".gitignore": "\ufeffa\r\nb\r\n", "a": "", "b": "", "c": ""}, "", "c"},
		"ripgrep's own files": {
			tree{".gitignore": "a", ".ignore": "!a\nb\nc", ".rgignore": "!c", "a": "", "b": "", "c": ""}, "", "a c",
		},
		"linked rules":        {tree{".gitignore": "-> rules", "rules": "a", "a": ""}, "", "a rules"},
		"the user's rules":    {tree{"../.config/git/ignore": "a", ".git/HEAD": "", "a": "", "b": ""}, "", "b"},
		"dotfiles repository": {tree{"../.git/HEAD": "", "../.gitignore": "*", "a": ""}, "", "a"},
		"nested repository": {
			tree{".gitignore": "a", "a": "", "sub/.git/info/exclude": "b", "sub/a": "", "sub/b": ""}, "", "sub/a",
		},
		"linked work tree": {tree{
			".git": "gitdir: ../main/trees/w\n", "../main/trees/w/commondir": "../..\n",
			"../main/info/exclude": "a", "a": "", "b": "",
		}, "", "b"},
		"links within":   {tree{"d/f": "", "to-d": "-> d", "to-d2": "-> d", "to-f": "-> d/f"}, "", "d/f to-d/f to-f"},
		"links out":      {tree{"d/f": "", "d/up": "-> ..", "d/g": "-> ../g", "g": ""}, "d", "f"},
		"links in vain":  {tree{"d/f": "", "d/up": "-> ..", "self": "-> self", "gone": "-> nothing"}, "", "d/f"},
		"protected":      {tree{"data/key": "", "to-data": "-> data", "to-key": "-> data/key", "a": ""}, "", "a"},
		"protected root": {tree{"data/key": ""}, "data", ""},
		"link to .env":   {tree{".env": "", "settings": "-> .env"}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := strings.Join(list(t, newWorkspace(t, c.tree), c.root, Options{}), " ")
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOptions(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t, tree{".a/f": "", ".b": "", ".env": "", "c/d/f": "", "c/f": ""})
	got := list(t, ws, "", Options{
		Hidden: func(name string) bool { return name != ".b" },
		Enter:  func(rel string) bool { return rel != "c/d" },
	})
	if strings.Join(got, " ") != ".a/f c/f" {
		t.Errorf("got %q", got)
	}
}

func TestCancel(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t, tree{"a/1": "", "a/2": "", "b": ""})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	met := 0
	for range Files(ctx, ws, ws.Dir, Options{}) {
		met++
		cancel()
	}
	if met != 1 {
		t.Errorf("met %d files, want 1", met)
	}
}

func TestGoesOnAfterAFolderItCannotRead(t *testing.T) {
	t.Parallel()
	ws := newWorkspace(t, tree{"a": "", "b/f": "", "c": ""})
	var got []string
	for f, err := range Files(t.Context(), ws, ws.Dir, Options{}) {
		if err != nil {
			f.Rel += "!"
		}
		got = append(got, f.Rel)
		if err := os.RemoveAll(filepath.Join(ws.Dir, "b")); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Join(got, " ") != "a b! c" {
		t.Errorf("got %q", got)
	}
}
