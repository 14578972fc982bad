package view

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/sys/walk"
	"cell/internal/sys/workspace"
)

func nameIn(root, path string) name {
	rel, _ := filepath.Rel(root, path) // both are absolute
	return name(filepath.ToSlash(rel))
}

// scanner walks the part of a workspace that a merge can change.
type scanner struct {
	ws *workspace.Workspace
	// list returns the entries of a folder that are worth a look, and says which are or were folders.
	list func(dir name) (map[string]kinds, error)
	// file gets each file and link, and ignored each outermost entry that git ignores.
	file    func(name) error
	ignored func(name)
}

// kinds says what an entry is or was. One that changed from a file to a folder is both.
type kinds struct{ file, folder bool }

func (s scanner) run() error { return s.walk(".", walk.GitRulesAbove(s.ws, s.ws.Root)) }

func (s scanner) walk(dir name, rules walk.GitRules) error {
	found, err := s.list(dir)
	if err != nil {
		return err
	}
	rules = rules.Enter(dir.in(s.ws.Root), func(entry string) bool {
		_, err := os.Lstat(dir.child(entry).in(s.ws.Root))
		return err == nil
	})
	for _, entry := range slices.Sorted(maps.Keys(found)) {
		n, is := dir.child(entry), found[entry]
		path := n.in(s.ws.Root)
		if workspace.Fold(entry) == ".git" || entry == twinName || s.ws.Protected(path) != "" {
			continue
		}
		if rules.Ignores(path, is.folder) {
			s.ignored(n)
			continue
		}
		if is.file {
			err = s.file(n)
		}
		if is.folder && err == nil {
			err = s.walk(n, rules)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listIn returns a scanner's list for the whole tree at root.
func listIn(root string) func(name) (map[string]kinds, error) {
	return func(dir name) (map[string]kinds, error) {
		all, err := entries(dir.in(root))
		found := map[string]kinds{}
		for _, e := range all {
			found[e.Name()] = kinds{file: !e.IsDir(), folder: e.IsDir()}
		}
		return found, err
	}
}

// scan finds every file of the view that may differ from its base and has none noted,
// along with some others. In an overlay, its cost follows what the child has touched.
func (v *View) scan(file func(name) error, ignored func(name)) error {
	s := scanner{ws: v.Workspace, list: listIn(v.Workspace.Root), file: file, ignored: ignored}
	if v.header.Overlay {
		s.list = v.touchedIn
	}
	return s.run()
}

// touchedIn lists what the overlay has taken over in a folder, and what it has lost.
func (v *View) touchedIn(dir name) (map[string]kinds, error) {
	taken, takenErr := listIn(v.upper("."))(dir)
	was, wasErr := listIn(v.folder.origin.Root)(dir)
	is, err := listIn(v.Workspace.Root)(dir)
	if !isFolder(v.folder.real(dir)) { // it lies beyond a link
		was = nil
	}
	if !isFolder(v.tree(dir)) {
		is = nil
	}
	touched := map[string]kinds{}
	for _, listing := range []map[string]kinds{was, is} {
		for entry := range listing {
			_, changed := taken[entry]
			if _, kept := is[entry]; changed || !kept {
				touched[entry] = kinds{was[entry].file || is[entry].file, was[entry].folder || is[entry].folder}
			}
		}
	}
	return touched, errors.Join(takenErr, wasErr, err)
}

// upper returns where the overlay keeps what it has taken over.
func (v *View) upper(n name) string { return n.in(v.folder.path(layerFolder, "upper")) }

func (v *View) takenOver(n name) bool {
	_, err := os.Lstat(v.upper(n))
	return err == nil
}

// showsThrough reports whether what the view has at n is still the workspace's own.
func (v *View) showsThrough(n name) bool {
	return v.header.Overlay && !v.takenOver(n) && exists(v.tree(n))
}

// changedIgnored reports whether the child changed anything at or below an ignored entry that scan found.
func (v *View) changedIgnored(n name) (changed bool) {
	if v.header.Overlay {
		return true
	}
	_ = filepath.WalkDir(v.tree(n), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.ModTime().UnixNano() > v.header.Since {
			changed = true
			return fs.SkipAll
		}
		return nil
	})
	return changed
}
