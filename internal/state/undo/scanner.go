package undo

import (
	"context"
	"errors"
	"maps"
	"slices"

	"cell/internal/state/undo/blob"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/workspace"
)

// The limits of a snapshot. Past them, what is new is named but not copied.
const (
	maxEntries = 400_000
	maxBytes   = 1536 << 20
)

// scanner looks at the workspace at both ends of a watch, and copies what it sees to the shelf.
type scanner struct {
	ws                   *workspace.Workspace
	archive              *archive
	maxEntries, maxBytes int64
}

var errHome = errors.New("the workspace holds the whole home folder")

// rootsOf returns the folders to take snapshots of: the roots that no other root holds.
func rootsOf(ws *workspace.Workspace) (roots []name, err error) {
	var outer []string
	for _, dir := range slices.Sorted(slices.Values(ws.Roots())) {
		if workspace.Within(dir, ws.Home) {
			return nil, errHome
		}
		if !slices.ContainsFunc(outer, func(o string) bool { return workspace.Within(o, dir) }) {
			outer = append(outer, dir)
			roots = append(roots, nameOf(ws, dir))
		}
	}
	return roots, nil
}

// start takes the snapshots that a watch begins with. extras says of each path whether it is worth a copy.
func (s *scanner) start(ctx context.Context, t Turn, extras map[name]bool) (*watch, error) {
	roots, err := rootsOf(s.ws)
	if err != nil {
		return nil, err
	}
	w := &watch{Turn: t, Roots: map[name]blob.Sum{}, Extras: map[name]state{}, trees: snapshots{}}
	options := s.options(slices.Collect(maps.Keys(extras)))
	for _, root := range roots {
		last := s.archive.trees[root]
		if last == nil {
			last = s.archive.shelf.head(root.in(s.ws))
		}
		tree, err := snapshot.Take(ctx, root.in(s.ws), last, options)
		if err != nil {
			return nil, err
		}
		w.Roots[root], w.trees[root], s.archive.trees[root] = tree.Sum, tree, tree
	}
	for n, copied := range extras {
		w.Extras[n], err = s.lookAtExtra(w.trees, n, copied)
		if err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (s *scanner) options(extras []name) snapshot.Options {
	except := map[string]bool{s.ws.DataRoot: true}
	for _, n := range extras {
		except[n.in(s.ws)] = true
	}
	return snapshot.Options{
		Blobs: s.archive.shelf.Blobs, Workspace: s.ws, MaxEntries: s.maxEntries, MaxBytes: s.maxBytes, Except: except,
	}
}

// lookAtExtra describes a path as the snapshots do if they can, and else as it is on disk.
func (s *scanner) lookAtExtra(trees snapshots, n name, copied bool) (state, error) {
	path := n.in(s.ws)
	seen, known := trees.lookUp(s.ws, n)
	if known && (!seen.opaque() || seen.IsDir() || !copied) {
		return seen, nil
	}
	info, err := snapshot.Stat(path)
	switch {
	case err != nil:
		return state{}, nil
	case copied && !info.Mode.IsDir():
		st, err := snapshot.Copy(s.archive.shelf.Blobs, path, info)
		return state{State: st}, err
	case s.ws.Contains(path):
		return state{State: snapshot.Describe(path, info, snapshot.Ignored, nil)}, nil
	}
	return state{State: snapshot.Describe(path, info, snapshot.Outside, nil)}, nil
}

// differences compares the files with the start of the watch. Without copying it
// needs no room on disk, and what is new or changed is opaque.
func (s *scanner) differences(ctx context.Context, w *watch, copying bool) (_ map[name]change, err error) {
	options := s.options(slices.Collect(maps.Keys(w.Extras)))
	options.Settled, options.Unsaved = true, !copying
	changes, now := map[name]change{}, snapshots{}
	defer func() {
		err = errors.Join(err, s.archive.flush())
		if err == nil && copying {
			for root, tree := range now {
				s.archive.trees[root] = tree
				s.archive.shelf.setHead(root.in(s.ws), tree, s.ws)
			}
		}
	}()
	for root, before := range w.trees {
		after, err := snapshot.Take(ctx, root.in(s.ws), before, options)
		switch {
		case err == nil:
			now[root] = after
		case root == "." || !snapshot.Missing(err): // an added folder that is gone has lost all its files
			return nil, err
		}
		err = snapshot.Compare(before, after, func(rel string, before, after snapshot.State) {
			n := root.join(s.ws, rel)
			changes[n] = change{Path: n, Before: state{State: before}, After: state{State: after}}
		})
		if err != nil {
			return nil, err
		}
	}
	for _, n := range slices.Concat(slices.Collect(maps.Keys(w.Extras)), slices.Collect(maps.Keys(w.written))) {
		c := change{Path: n}
		c.Before, _ = w.baseline(s.ws, n)
		copied := copying && !c.Before.opaque() && (c.Before.Copied() || s.ws.Contains(n.in(s.ws)))
		c.After, err = s.lookAtExtra(now, n, copied)
		if err != nil {
			return nil, err
		}
		changes[n] = c
	}
	return changes, nil
}
