package walk

import (
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"cell/internal/sys/store"
	"cell/internal/sys/workspace"
)

// maxIgnoreFile is the size above which a file is not taken for a list of rules.
const maxIgnoreFile = 8 << 20

// rules are the ignore rules in force in one folder. A value never changes, so
// leaving a folder needs no undoing.
type rules struct {
	gitOnly     bool     // leaves out the rules that only searches obey
	top         string   // the folder that the sources are relative to
	sources     []source // weakest first
	fingerprint uint32   // of the sources
	// The matchers are compiled when first needed.
	folders, files func() *gitignore.Matcher
}

// source is one file of rules.
type source struct {
	dir  string // below top
	text []byte
}

// rulesAbove returns the rules that root inherits: those of its parents up to
// the top of its repository, or failing that of the workspace.
func rulesAbove(ws *workspace.Workspace, root string, gitOnly bool) rules {
	top := workspace.RepositoryOf(root)
	// A repository of dotfiles in the home folder tends to ignore everything.
	if top == "" || top == ws.Home {
		top = root
		if workspace.Within(ws.Root, root) {
			top = ws.Root
		}
	}
	r, dir := rules{gitOnly: gitOnly, top: top}, File{Path: top, Real: top}
	for name := range strings.SplitSeq(r.rel(root), "/") {
		if name == "" {
			break
		}
		r = r.enter(ws, dir, func(name string) bool {
			_, err := os.Lstat(join(dir.Real, name))
			return err == nil
		})
		dir = dir.child(name)
		if r.ignores(dir.Path, true) {
			// root is, or is inside, an ignored folder. It was asked for by name, so the rules
			// that hide it are dropped.
			r = rules{gitOnly: r.gitOnly, top: dir.Path}
		}
	}
	return r
}

// enter returns the rules in force inside dir. has reports whether dir has an entry of
// a given name.
func (r rules) enter(ws *workspace.Workspace, dir File, has func(name string) bool) rules {
	var paths []string
	if has(".git") { // rules from outside a repository do not apply in it
		r = rules{gitOnly: r.gitOnly, top: dir.Path}
		if ws.Home != "" {
			paths = append(paths, filepath.Join(ws.Home, ".config", "git", "ignore"))
		}
		paths = append(paths, filepath.Join(commonFolder(dir.Real), "info", "exclude"))
	}
	names := []string{".gitignore", ".ignore", ".rgignore"}
	if r.gitOnly {
		names = names[:1]
	}
	for _, name := range names {
		if has(name) && isRegular(join(dir.Real, name)) { // git follows no link here
			paths = append(paths, join(dir.Real, name))
		}
	}
	if len(paths) == 0 {
		return r
	}
	r.sources = slices.Clip(r.sources)
	for _, path := range paths {
		text := readSmall(path)
		if len(text) > 0 {
			r.sources = append(r.sources, source{r.rel(dir.Path), text})
			r.fingerprint = crc32.Update(r.fingerprint, crc32.IEEETable, append([]byte(r.rel(dir.Path)+"\x00"), text...))
		}
	}
	sources := r.sources
	r.folders = sync.OnceValue(func() *gitignore.Matcher { return compile(sources) })
	r.files = sync.OnceValue(func() *gitignore.Matcher {
		// A matcher tries every rule on every parent folder of a path. A file's parents are
		// already known not to be ignored, so a last rule that matches any folder cuts that
		// work short.
		m := compile(sources)
		m.AddPatterns([]byte("!*/"), "")
		return m
	})
	return r
}

func compile(sources []source) *gitignore.Matcher {
	m := &gitignore.Matcher{} // gitignore.New would start git
	for _, s := range sources {
		m.AddPatterns(s.text, s.dir)
	}
	return m
}

func (r rules) ignores(path string, isDir bool) bool {
	switch {
	case len(r.sources) == 0:
		return false
	case isDir:
		return r.folders().MatchPath(r.rel(path), true)
	}
	return r.files().MatchPath(r.rel(path), false)
}

func (r rules) rel(path string) string {
	return strings.TrimPrefix(filepath.ToSlash(path[len(r.top):]), "/")
}

// commonFolder returns the folder that holds a work tree's info/exclude, which
// linked work trees share.
func commonFolder(top string) string {
	dir := workspace.GitFolder(top)
	common := strings.TrimSpace(string(readSmall(filepath.Join(dir, "commondir"))))
	if filepath.IsAbs(common) {
		return common
	}
	return filepath.Join(dir, common)
}

func isRegular(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// readSmall returns a regular file's bytes, or none if it cannot.
func readSmall(path string) []byte {
	text, _ := store.ReadRegular(path, maxIgnoreFile) // as in git, rules that cannot be read do not apply
	return text
}
