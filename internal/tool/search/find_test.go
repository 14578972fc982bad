package search

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// finds checks the paths that find lists, given with spaces between them.
func (tr *tree) finds(a args, want string) {
	tr.Helper()
	var got []string
	for row := range strings.Lines(tr.run("find", a)) {
		if path, _, ok := strings.Cut(row, "  "); ok {
			got = append(got, path)
		}
	}
	if strings.Join(got, " ") != want {
		tr.Errorf("find %v: got %q, want %q", a, got, want)
	}
}

func TestFind(t *testing.T) {
	t.Parallel()
	tr := newTree(t, files{
		"a.go": "12345", "src/b.go": "", "src/deep/c.h": "", "src/[slug].tsx": "", "Pic.png": "\x00\x01",
		".gitignore": "out\n", "out/d.go": "", ".github/ci.yml": "", "e.yml": "",
	})
	old := time.Date(2020, 1, 2, 3, 4, 5, 0, time.Local)
	if err := os.Chtimes(filepath.Join(tr.ws.Dir, "a.go"), old, old); err != nil {
		t.Fatal(err)
	}
	tr.gives("find", args{"pattern": "a.go"}, "a.go  5 bytes  2020-01-02 03:04:05")
	tr.says("find", args{"pattern": "*.rs"}, "no files found")
	for _, c := range []struct {
		args args
		want string
	}{
		{args{}, "Pic.png a.go e.yml src/[slug].tsx src/b.go src/deep/c.h"},
		{args{"pattern": "*.go"}, "a.go src/b.go"},
		{args{"pattern": "./*.go"}, "a.go"},
		{args{"pattern": "src/**/*.{go,h}"}, "src/b.go src/deep/c.h"},
		{args{"pattern": "{a.*,src/{b,x}.go}"}, "a.go src/b.go"},
		{args{"pattern": "src/deep/"}, "src/deep/c.h"},
		{args{"pattern": "[slug].tsx"}, "src/[slug].tsx"},
		{args{"pattern": filepath.Join(tr.ws.Dir, "src", "*.go")}, "src/b.go"},
		{args{"pattern": "../*.go", "path": "src"}, "a.go"},
		{args{"pattern": "*.yml"}, "e.yml"},
		{args{"pattern": ".github/*.yml"}, ".github/ci.yml"},
		{args{"pattern": ".git*"}, ".gitignore"},
		{args{"path": "out"}, "out/d.go"},
		{args{"path": "a.go"}, "a.go"},
		{args{"name": "pic"}, "Pic.png"},
		{args{"name": "[slug]"}, "src/[slug].tsx"},
		{args{"name": "*.H"}, "src/deep/c.h"},
		{args{"name": ".gitignore"}, ".gitignore"},
		{args{"pattern": "*.go", "newer_than_hours": "1.5"}, "src/b.go"},
		{args{"larger_than_bytes": 2}, "a.go"},
		{args{"pattern": "*.go", "larger_than_bytes": "junk"}, "a.go src/b.go"},
		{args{"max_results": 2}, "Pic.png a.go"},
	} {
		tr.finds(c.args, c.want)
	}
}

func TestFindLimits(t *testing.T) {
	t.Parallel()
	tr := newTree(t, nil)
	for i := range maxResults + 1 {
		tr.write(fmt.Sprint(i), "")
	}
	tr.says("find", args{"max_results": 9999}, "[cut after 500 files; for the rest, narrow pattern or path]")
	tr.says("find", args{"max_results": 3}, "or raise max_results")
	tr.limit = 2000
	tr.says("find", args{}, "[cut after")
}

func TestGlobsAgreeWithDoublestar(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 0))
	path := func(parts ...string) (names []string) {
		for range rng.IntN(4) {
			names = append(names, parts[rng.IntN(len(parts))])
		}
		return names
	}
	for range 5000 {
		// The pattern ends in a name: to doublestar, a/** also matches a file a.
		pattern := strings.Join(append(path("a", "b", "*", "**", "?", "{a,b/a}", "[ab]*"), "{a,?b}"), "/")
		names := append(path("a", "b", "ab"), "ab")
		file := strings.Join(names, "/")
		gs, err := parseGlobs("./" + pattern)
		if err != nil {
			t.Fatal(err)
		}
		want := doublestar.MatchUnvalidated(pattern, file)
		if gs.match(file) != want {
			t.Fatalf("%s on %s: want %v", pattern, file, want)
		}
		for i := 1; want && i < len(names); i++ {
			if !gs.mayMatchBelow(strings.Join(names[:i], "/")) {
				t.Fatalf("%s would never reach %s", pattern, file)
			}
		}
	}
}
