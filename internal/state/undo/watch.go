package undo

import (
	"path/filepath"
	"slices"
	"strings"

	"cell/internal/state/undo/blob"
	"cell/internal/state/undo/gitstate"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/workspace"
)

// watch is how things stood when commands began to run. It is all that is needed
// to work out what they did, even in another process.
type watch struct {
	Turn  Turn               `json:"turn"`
	Began int64              `json:"began"` // by the file system's clock
	Roots map[name]blob.Sum  `json:"roots"`
	Git   *gitstate.Snapshot `json:"git,omitempty"`
	// Extras are paths that are watched one by one, as the snapshots may not show
	// them: files that a command names, or that write and edit have changed.
	Extras map[name]state `json:"extras,omitempty"`
	// Kept are the opaque things that have been saved in the trash folder Trash.
	Kept  []name `json:"kept,omitempty"`
	Trash string `json:"trash,omitempty"`

	trees   snapshots      // Roots, opened
	written map[name]state // what writes have left since it began
}

func (w *watch) overwritten(c change) {
	if w.written == nil {
		w.written = map[name]state{}
	}
	w.written[c.Path] = c.After
}

// openTrees completes a watch that was read from the journal.
func (w *watch) openTrees(blobs *blob.Store) {
	w.trees = snapshots{}
	for root, sum := range w.Roots {
		w.trees[root] = snapshot.Open(blobs, sum)
	}
}

// baseline returns the last state of a path that the journal knows of during the watch.
func (w *watch) baseline(ws *workspace.Workspace, n name) (st state, known bool) {
	if st, ok := w.written[n]; ok {
		return st, true
	}
	if st, ok := w.Extras[n]; ok {
		return st, true
	}
	return w.trees.lookUp(ws, n)
}

// unwatched returns the folders that are too full to be looked through, apart from those already noted.
func (w *watch) unwatched(ws *workspace.Workspace, noted []name) (folders []name) {
	for root, tree := range w.trees {
		tree.Opaques(".", func(rel string, st snapshot.State) {
			n := root.join(ws, rel)
			isGit := strings.HasSuffix("/"+rel, "/.git")
			if st.Unwatched() && st.Why != snapshot.Protected && !isGit && !slices.Contains(noted, n) {
				folders = append(folders, n)
			}
		})
	}
	return folders
}

// opaqueBelow returns what is opaque at or below some paths of the workspace.
func (w *watch) opaqueBelow(ws *workspace.Workspace, paths []string, repositories bool) (found []name) {
	for _, path := range paths {
		n := nameOf(ws, path)
		tree, root, rel := w.trees.locate(ws, n)
		if tree == nil {
			continue
		}
		if before, _ := w.baseline(ws, n); before.opaque() && before.Why != snapshot.Protected {
			found = append(found, n)
		}
		tree.Opaques(rel, func(rel string, st snapshot.State) {
			n := root.join(ws, rel)
			holdsData := workspace.Within(n.in(ws), ws.DataRoot)
			if !holdsData && (repositories || st.Why != snapshot.Repository) {
				found = append(found, n)
			}
		})
	}
	return found
}

// snapshots has one snapshot for each root.
type snapshots map[name]*snapshot.Tree

// locate returns the snapshot that a path falls in, and the path within it.
func (trees snapshots) locate(ws *workspace.Workspace, n name) (tree *snapshot.Tree, root name, rel string) {
	path := n.in(ws)
	for root, tree := range trees {
		if dir := root.in(ws); workspace.Within(dir, path) {
			rel, _ := filepath.Rel(dir, path)
			return tree, root, filepath.ToSlash(rel)
		}
	}
	return nil, "", ""
}

func (trees snapshots) lookUp(ws *workspace.Workspace, n name) (st state, known bool) {
	if tree, _, rel := trees.locate(ws, n); tree != nil {
		st.State, known = tree.Lookup(rel)
	}
	return st, known
}
