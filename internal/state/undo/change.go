package undo

import (
	"cmp"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/workspace"
)

// name is a path as it is stored: with forward slashes, and relative if it is
// under the workspace's root, so that it outlasts a rename of that folder. It
// survives JSON even if it is not UTF-8.
type name string

func (n name) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(n)) && !strings.Contains(string(n), "%") {
		return []byte(n), nil
	}
	return []byte(url.PathEscape(string(n))), nil
}

func (n *name) UnmarshalText(text []byte) error {
	path, err := url.PathUnescape(string(text))
	*n = name(path)
	return err
}

// under reports whether n is below dir.
func (n name) under(dir name) bool {
	return len(n) > len(dir) && n[len(dir)] == '/' && n[:len(dir)] == dir
}

// parent returns n's folder, or "" at the top.
func (n name) parent() name { return n[:max(strings.LastIndexByte(string(n), '/'), 0)] }

// byPath puts a folder just before all that it holds.
func byPath(a, b name) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return +1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return len(a) - len(b)
}

func nameOf(ws *workspace.Workspace, path string) name {
	if workspace.Within(ws.Root, path) {
		path, _ = filepath.Rel(ws.Root, path)
	}
	return name(filepath.ToSlash(path))
}

func (n name) in(ws *workspace.Workspace) string {
	path := filepath.FromSlash(string(n))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(ws.Root, path)
}

// join names a path within the snapshot of the root n.
func (n name) join(ws *workspace.Workspace, rel string) name {
	if n == "." {
		return name(rel)
	}
	return nameOf(ws, filepath.Join(n.in(ws), filepath.FromSlash(rel)))
}

func show(ws *workspace.Workspace, n name) string { return ws.Show(n.in(ws)) }

// state is what is at a path, and for something opaque, how it can be had again.
type state struct {
	snapshot.State
	// Mover is where it was before a command moved it. The change there has it as
	// its Before, and the change at its new place as its After.
	Mover name `json:"mover,omitempty"`
	// Altered says that the command that moved it also changed it.
	Altered bool `json:"altered,omitempty"`
	// Kept says that it was saved to the trash before a command deleted it.
	Kept bool `json:"kept,omitempty"`
}

func (st state) absent() bool { return st.Kind == snapshot.Absent }
func (st state) opaque() bool { return st.Kind == snapshot.Opaque }
func (st state) folder() bool { return st.Kind == snapshot.Folder }

// brief drops what only a scan needs.
func (st state) brief() state {
	if !st.opaque() {
		st.ID, st.Modified = snapshot.ID{}, 0
	}
	if st.folder() {
		st.State = snapshot.State{Kind: st.Kind, Mode: st.Mode}
	}
	return st
}

// change is one path's state before and after.
type change struct {
	Path   name  `json:"path"`
	Before state `json:"before,omitzero"`
	After  state `json:"after,omitzero"`
	// Left, if set, is why the change must not be taken back.
	Left string `json:"left,omitempty"`
	// Swapped says that After is another file than Before was, as after mv, and not the same one rewritten.
	Swapped bool `json:"swapped,omitempty"`

	// tangled says that someone else changed the path between two calls of the turn.
	tangled bool
}

// gap says why the change cannot be taken back, or "" if it can.
func (c change) gap() string {
	switch {
	case c.Left != "":
		return c.Left
	case !c.Before.opaque() || c.Before.Mover != "" || c.Before.Kept:
		return ""
	case c.After.absent():
		return string(c.Before.Why) + ", and deleted with no copy"
	}
	return string(c.Before.Why) + ", and changed with no copy"
}

// pinned reports whether the change moves something opaque. What it means then
// depends on the changes around it, so it cannot be folded with them.
func (c change) pinned() bool { return c.Before.Mover != "" || c.Before.Kept }

// net folds changes into one for each path that ended up different, parents first.
func net(changes []change) (folded []change) {
	latest := map[name]change{}
	for _, c := range changes {
		if first, ok := latest[c.Path]; ok {
			// A file may be opaque to one call and not to the next; those two cannot be compared.
			comparable := first.After.opaque() == c.Before.opaque() || first.After.absent() || c.Before.absent()
			c.tangled = first.tangled || comparable && !first.After.Same(c.Before.State)
			c.Before, c.Left = first.Before, cmp.Or(first.Left, c.Left)
			c.Swapped = c.Swapped || first.Swapped
		}
		latest[c.Path] = c
	}
	for _, path := range slices.SortedFunc(maps.Keys(latest), byPath) {
		c := latest[path]
		if !c.Before.Same(c.After.State) || c.pinned() || c.After.Mover != "" {
			folded = append(folded, c)
		}
	}
	return folded
}
