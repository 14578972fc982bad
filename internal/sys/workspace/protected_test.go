package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
)

// tree makes files in a throw-away folder. "a -> b" is a link.
func tree(t *testing.T, entries ...string) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	for _, entry := range entries {
		name, target, link := strings.Cut(entry, " -> ")
		path := filepath.Join(top, name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
		if err == nil && link {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte("dummy"), 0o600)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return top
}

func sample(t *testing.T) (*Workspace, string) {
	t.Helper()
	top := tree(t,
		"home/.ssh/id_rsa", "home/.ssh/work -> ../dotfiles/work_key", "home/dotfiles/work_key",
		"home/.npmrc -> dotfiles/npmrc", "home/dotfiles/npmrc",
		"home/.cell/config.json -> ../dotfiles/cell.json", "home/.cell/skills/a.md",
		"work/.git/HEAD", "work/sub/a.pem", "work/sub/b.txt", "work/vault/x/y",
		"work/key -> ../home/.ssh/id_rsa", "work/dangling -> ../home/.aws/credentials", "work/keys -> ../home/.ssh",
	)
	w, err := New(Options{
		Dir: top + "/work/sub", Home: top + "/home", DataRoot: top + "/home/.cell", Output: top +
			"/home/.cell/sessions/k/id/output",
		Globs: []string{"*.pem", "vault/", "~/taxes", "deploy/*.key"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return w, top
}

func TestProtected(t *testing.T) {
	platform.Need(t, platform.Symlinks)
	w, _ := sample(t)
	for access, paths := range map[string][]string{
		"none": {
			"~/.ssh/id_rsa", "~/.ssh/any/name", "~/dotfiles/work_key", "~/dotfiles/npmrc", "~/dotfiles/cell.json", "~/.gnupg/x",
			"~/.cell", "~/.cell/.key", "~/.cell/skills/../.crypt", "~/.cell/sessions/k/other/output/x",
			"../key", "../dangling", "../keys/id_rsa", "../keys/../.netrc",
			"../.git/config", "../.git/hooks/pre-commit", "x/.git/config", "../.git/modules/m/config",
			"/proc/self/environ", "/proc/1/task/1/environ",
			"a.pem", "~/b.pem", "../vault/x/y", "vault", "~/taxes/2026", "../deploy/a.key",
		},
		"read": {
			"~/.ssh", "~/.ssh/id_rsa.pub", "~/.ssh/config", "~/.cell/skills/a.md",
			"~/.cell/sessions/k/id/output/x", "../.git", "../.git/commondir",
		},
		"all": {
			"config.json", "logs/x.log", "a/../b", "[...slug].tsx", ".npmrc", "~/.cellar", "~/.aws/notes", "~/taxes2",
			"../.git/HEAD", "../.git/refs/heads/config", "../.github/hooks", "deploy/a.key", "a.pem.txt",
		},
	} {
		for _, given := range paths {
			path, err := w.Resolve(given)
			if err != nil {
				t.Fatal(err)
			}
			got := "all"
			if w.Protected(path) != "" {
				got = "none"
			} else if w.ProtectedFromWrites(path) != "" {
				got = "read"
			}
			if got != access {
				t.Errorf("%s: access is %s, want %s", given, got, access)
			}
		}
	}
}

func TestSecretsAreWhatExists(t *testing.T) {
	platform.Need(t, platform.Symlinks)
	w, top := sample(t)
	got := w.Secrets()
	for i := range got {
		got[i] = filepath.ToSlash(strings.TrimPrefix(got[i], top+string(filepath.Separator)))
	}
	want := []string{
		"home/.cell", "home/.ssh", "home/dotfiles/npmrc", "home/dotfiles/work_key", "work/sub/a.pem", "work/vault",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadPaths(t *testing.T) {
	w, top := sample(t)
	if _, err := w.Resolve("../../home/x"); err == nil || !strings.Contains(err.Error(), filepath.Join(top, "home/x")) {
		t.Errorf("a path that climbs out gave %v", err)
	}
	if _, err := Real(tree(t, "a -> b", "b -> a") + "/a"); err == nil && platform.Has(platform.Symlinks) {
		t.Error("a loop of links resolved")
	}
	if _, err := New(Options{Dir: top, Globs: []string{"[oops"}}); err == nil {
		t.Error("a bad glob was taken")
	}
}
