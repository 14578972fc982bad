package walk

import (
	"io/fs"
	"os"
	"slices"

	"cell/internal/sys/workspace"
)

// Entry is anything that a folder holds.
type Entry struct {
	Path    string
	IsDir   bool
	Ignored bool // by git's rules alone
}

// Entries visits all that is below root, hidden or protected too, and follows
// no link. It enters a folder if visit returns true, and returns the folders that
// it could not read.
func Entries(ws *workspace.Workspace, root string, visit func(Entry) bool) (unread []string) {
	var folder func(dir File, ignore rules)
	folder = func(dir File, ignore rules) {
		entries, err := os.ReadDir(dir.Path)
		if err != nil {
			unread = append(unread, dir.Path)
			return
		}
		ignore = ignore.enter(ws, dir, func(name string) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
		})
		for _, e := range entries {
			path := join(dir.Path, e.Name())
			if visit(Entry{path, e.IsDir(), ignore.ignores(path, e.IsDir())}) && e.IsDir() {
				folder(File{Path: path, Real: path}, ignore)
			}
		}
	}
	folder(File{Path: root, Real: root}, rulesAbove(ws, root, true))
	return unread
}
