package prompt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/sys/walk"
	"cell/internal/sys/workspace"
)

// Limits of the search in each folder of skills, commands, agents or rules.
const (
	maxDepth   = 6
	maxEntries = 10_000 // a link may lead into a vast tree
)

// setUpFolders returns the folders of that name, nearest first: in .cell and the
// other agents' folders from the working directory up, then the user's own.
func setUpFolders(w *workspace.Workspace, name string, others ...string) (folders []string) {
	add := func(dir string, owners ...string) {
		for _, owner := range owners {
			if dir != "" {
				folders = append(folders, filepath.Join(dir, owner, name))
			}
		}
	}
	for _, dir := range slices.Backward(between(w.Root, w.Dir)) {
		add(dir, ".cell")
		add(dir, others...)
	}
	add(w.DataRoot, "")
	add(w.Home, others...)
	return folders
}

// markdownFile is what a search found.
type markdownFile struct {
	top        string // the folder that was searched
	path, real string // as it was reached, and resolved
}

// searchMarkdown gives load each Markdown file in or below the folders, but for those
// that support a SKILL.md. It follows links, and returns why files were not loaded.
func searchMarkdown(w *workspace.Workspace, folders []string, load func(markdownFile) error) []LeftOut {
	s := markdownSearch{w: w, load: load, seen: map[string]bool{}}
	for _, top := range folders {
		if !absent(top) {
			s.search(top)
		}
	}
	return s.leftOut
}

// markdownUnder returns the files that a search of one folder finds, in order of name.
func markdownUnder(w *workspace.Workspace, top string) (files []string, leftOut []LeftOut) {
	leftOut = searchMarkdown(w, []string{top}, func(f markdownFile) error {
		files = append(files, f.path)
		return nil
	})
	slices.Sort(files)
	return files, leftOut
}

func asErrors(leftOut []LeftOut) (problems []error) {
	for _, l := range leftOut {
		problems = append(problems, errors.New(l.String()))
	}
	return problems
}

type markdownSearch struct {
	w       *workspace.Workspace
	load    func(markdownFile) error
	seen    map[string]bool // resolved folders, since links may loop or meet
	leftOut []LeftOut
}

// searchEntry is a file or folder that is yet to be looked at.
type searchEntry struct {
	path     string
	depth    int
	supports bool // a SKILL.md is beside or above it
}

// search goes level by level, so that one skill's vast folder hides no other skill.
func (s *markdownSearch) search(top string) {
	queue, complete := []searchEntry{{path: top}}, true
	for i := 0; i < len(queue); i++ {
		e, room := queue[i], maxEntries+1-len(queue)
		names, err := s.visit(top, e)
		if err != nil {
			s.leftOut = append(s.leftOut, LeftOut{Path: s.w.Show(e.path), Why: err})
		}
		manifest := slices.IndexFunc(names, isManifest)
		if len(names) > room {
			complete = false
			if manifest >= room {
				queue = append(queue, searchEntry{path: filepath.Join(e.path, names[manifest])})
			}
			names = names[:max(room, 0)]
		}
		supports := e.supports || e.depth > 0 && manifest >= 0
		for _, name := range names {
			if name != ".git" && name != "node_modules" {
				queue = append(queue, searchEntry{filepath.Join(e.path, name), e.depth + 1, supports})
			}
		}
	}
	if !complete {
		why := fmt.Errorf("it has over %d entries", maxEntries)
		s.leftOut = append(s.leftOut, LeftOut{Path: "the rest of " + s.w.Show(top), Why: why})
	}
}

// visit loads a file, or returns the names in a folder.
func (s *markdownSearch) visit(top string, e searchEntry) (names []string, err error) {
	info, err := os.Stat(e.path)
	isDir := err == nil && info.IsDir()
	switch {
	case e.supports && !isDir && !isManifest(e.path), e.supports && isDir && e.depth > maxDepth:
		return nil, nil
	case isDir && e.depth > maxDepth:
		return nil, fmt.Errorf("it is more than %d folders deep", maxDepth)
	case err == nil && !isDir && !strings.EqualFold(filepath.Ext(e.path), ".md"):
		return nil, nil
	}
	real, err := admit(s.w, e.path)
	switch {
	case err != nil:
		return nil, err
	case !isDir:
		return nil, s.load(markdownFile{top, e.path, real})
	case s.seen[real]:
		return nil, nil
	}
	s.seen[real] = true
	return walk.Names(real, maxEntries+1) // one past the limit shows that there are too many
}

func isManifest(path string) bool { return strings.EqualFold(filepath.Base(path), "SKILL.md") }
