// Package walk lists the files of a tree that are worth a model's attention.
//
// It goes depth first and by name, so the order is the same every time. It
// leaves out what is hidden, ignored or protected, .env files, and anything that
// is not a regular file. A link is followed only if it stays within the walk's
// root.
package walk

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/sys/workspace"
)

// File is a regular file that a walk found.
type File struct {
	Path string // absolute, by way of any links that led to it
	Real string // Path with its links resolved: the one to open
	Rel  string // from the root, with forward slashes
}

// Options widen or narrow a walk. The zero value is the walk that rg makes.
type Options struct {
	// Hidden reports whether to visit a name that starts with a dot.
	Hidden func(name string) bool
	// Enter reports whether a folder, given as [File.Rel], is worth reading.
	Enter func(rel string) bool
}

// Files yields the files below root, which is a resolved folder, and is walked
// even if it is hidden or ignored. A folder that cannot be read yields an error,
// and the walk goes on. It ends early, with no error, once ctx is done.
func Files(ctx context.Context, ws *workspace.Workspace, root string, o Options) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		if ws.Unreadable(root) != "" {
			return
		}
		w := walker{Options: o, ctx: ctx, ws: ws, root: root, yield: yield, linked: map[string]bool{}}
		w.folder(File{Path: root, Real: root}, rulesAbove(ws, root, false))
	}
}

type walker struct {
	Options
	ctx   context.Context
	ws    *workspace.Workspace
	root  string
	yield func(File, error) bool

	open   []string        // the folders being read, resolved
	linked map[string]bool // the folders that a link has led to
}

// folder walks dir, and reports whether to go on.
func (w *walker) folder(dir File, ignore rules) bool {
	entries, err := os.ReadDir(dir.Real)
	if err != nil && !w.yield(dir, err) {
		return false
	}
	w.open = append(w.open, dir.Real)
	defer func() { w.open = w.open[:len(w.open)-1] }()

	ignore = ignore.enter(w.ws, dir, func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	})
	for _, e := range entries {
		if w.ctx.Err() != nil || !w.entry(dir, e, ignore) {
			return false
		}
	}
	return true
}

func (w *walker) entry(dir File, e fs.DirEntry, ignore rules) bool {
	name := e.Name()
	if name[0] == '.' && (w.Hidden == nil || !w.Hidden(name)) {
		return true
	}
	f, kind := dir.child(e.Name()), e.Type()
	isLink := kind&(fs.ModeSymlink|fs.ModeIrregular) != 0 // a junction is irregular
	if isLink {
		f.Real, kind = w.follow(f.Real)
	}
	switch {
	case !kind.IsRegular() && !kind.IsDir(), ignore.ignores(f.Path, kind.IsDir()), w.protected(f):
		return true
	case kind.IsRegular():
		return workspace.IsEnvFile(f.Path) || workspace.IsEnvFile(f.Real) || w.yield(f, nil)
	case w.Enter != nil && !w.Enter(f.Rel):
		return true
	case isLink:
		// Only the first link to a folder counts, or links that fan out would
		// multiply the walk.
		if w.linked[f.Real] || slices.Contains(w.open, f.Real) {
			return true
		}
		w.linked[f.Real] = true
	}
	return w.folder(f, ignore)
}

// follow returns where a link leads and what is there, which is
// [fs.ModeIrregular] if the link dangles or leaves the root.
func (w *walker) follow(link string) (string, fs.FileMode) {
	target, err := workspace.Real(link)
	if err != nil || !workspace.Within(w.root, target) {
		return link, fs.ModeIrregular
	}
	info, err := os.Stat(target)
	if err != nil {
		return link, fs.ModeIrregular
	}
	return target, info.Mode().Type()
}

func (w *walker) protected(f File) bool {
	return w.ws.Unreadable(f.Path) != "" || f.Real != f.Path && w.ws.Unreadable(f.Real) != ""
}

func (f File) child(name string) File {
	c := File{Path: join(f.Path, name), Rel: name}
	c.Real = c.Path
	if f.Real != f.Path {
		c.Real = join(f.Real, name)
	}
	if f.Rel != "" {
		c.Rel = f.Rel + "/" + name
	}
	return c
}

// join is [filepath.Join] for parts that are clean already.
func join(dir, name string) string {
	if os.IsPathSeparator(dir[len(dir)-1]) {
		return dir + name
	}
	return dir + string(filepath.Separator) + name
}
