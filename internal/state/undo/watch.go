package undo

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cell/internal/safety/gate/script"
	"cell/internal/state/undo/blob"
	"cell/internal/state/undo/gitstate"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/workspace"
)

// command is one that is running, and the files that its text names.
type command struct {
	line string
	script.Files
}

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

	trees   map[name]*snapshot.Tree // Roots, as far as they have been read
	written map[name]state          // what writes have left since it began
}

func (w *watch) overwritten(c change) {
	if w.written == nil {
		w.written = map[name]state{}
	}
	w.written[c.Path] = c.After
}

// Command calls run, and notes what changed in the workspace meanwhile. Where it
// cannot, it warns and still calls run: the command may be what frees the disk.
// Its only error is that ctx ended first.
//
// Commands may overlap. The workspace is watched for as long as any of them runs,
// and what changes counts towards the latest turn that has made a call.
func (s *Store) Command(ctx context.Context, t Turn, line string, files script.Files, run func()) error {
	c := &command{line, files}
	defer func() {
		// Whatever else fails, the command must leave the list.
		s.turnstile <- struct{}{}
		defer s.leave()
		if at := slices.Index(s.commands, c); at >= 0 {
			s.commands = slices.Delete(s.commands, at, at+1)
			s.rewatch(context.WithoutCancel(ctx), t)
		}
	}()
	err := s.with(ctx, func() error {
		s.commands = append(s.commands, c)
		s.rewatch(ctx, t)
		return nil
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		s.Warn("/undo does not cover this command: " + err.Error())
		s.markMissed(t)
	}
	run()
	return nil
}

// rewatch records what has changed so far, and watches on if a command is running.
func (s *Store) rewatch(ctx context.Context, t Turn) {
	if s.watch != nil {
		if s.watch.Turn.Began > t.Began {
			t = s.watch.Turn
		}
		s.endWatch(context.WithoutCancel(ctx), 0)
		s.stopBeat()
		s.clearBusy()
	}
	if len(s.commands) == 0 {
		return
	}
	if len(s.commands) > 1 {
		ctx = context.WithoutCancel(ctx) // the others run on, whatever happens to this one
	}
	err := s.beginWatch(ctx, t)
	if err == nil {
		s.stopBeat = s.beat()
		return
	}
	_ = s.flush() // what was copied so far need not be copied again
	if ctx.Err() == nil {
		s.Warn("/undo covers write and edit here, but not commands: " + err.Error())
		s.note(entry{Op: opWatched, Turn: t, Missed: err.Error()})
	}
	s.clearBusy()
}

var errHome = errors.New("the workspace holds the whole home folder")

func (s *Store) roots() (roots []name, err error) {
	var outer []string
	for _, dir := range slices.Sorted(slices.Values(s.Workspace.Roots())) {
		if workspace.Within(dir, s.Workspace.Home) {
			return nil, errHome
		}
		if !slices.ContainsFunc(outer, func(o string) bool { return workspace.Within(o, dir) }) {
			outer = append(outer, dir)
			roots = append(roots, nameOf(s.Workspace, dir))
		}
	}
	return roots, nil
}

func (s *Store) beginWatch(ctx context.Context, t Turn) error {
	roots, err := s.roots()
	if err != nil {
		return err
	}
	w := &watch{Turn: t, Roots: map[name]blob.Sum{}, Extras: map[name]state{}, trees: map[name]*snapshot.Tree{}}
	extras := s.extraPaths()
	options := s.scanOptions(slices.Collect(maps.Keys(extras)))
	for _, root := range roots {
		last := s.trees[root]
		if last == nil {
			last = s.shelf.head(root.in(s.Workspace))
		}
		tree, err := snapshot.Take(ctx, root.in(s.Workspace), last, options)
		if err != nil {
			return err
		}
		w.Roots[root], w.trees[root], s.trees[root] = tree.Sum, tree, tree
	}
	for n, copied := range extras {
		w.Extras[n], err = s.lookAtExtra(w.trees, n, copied)
		if err != nil {
			return err
		}
	}
	w.Git, err = s.repo.Snapshot(ctx)
	if err != nil {
		return err
	}
	for _, c := range s.commands {
		if err := s.repo.Shield(w.Git, c.line); err != nil {
			s.Warn("/undo may not bring back what git prunes: " + err.Error())
		}
	}
	s.keepDoomed(ctx, w)
	w.Began = s.markBusy()
	return s.announce(entry{Op: opWatch, Watch: w})
}

func (s *Store) scanOptions(extras []name) snapshot.Options {
	except := map[string]bool{s.Workspace.DataRoot: true}
	for _, n := range extras {
		except[n.in(s.Workspace)] = true
	}
	return snapshot.Options{
		Blobs: s.shelf.Blobs, Workspace: s.Workspace, MaxEntries: s.maxEntries, MaxBytes: s.maxBytes, Except: except,
	}
}

// extraPaths returns the paths to watch one by one, and whether each is worth a
// copy. Outside the workspace only what is moved counts, and nothing is copied.
func (s *Store) extraPaths() map[name]bool {
	extras := map[name]bool{}
	add := func(paths []string, copied, anywhere bool) {
		for _, path := range paths {
			n, inside := nameOf(s.Workspace, path), s.Workspace.Contains(path)
			if n != "." && (inside || anywhere) && s.Workspace.ProtectedFromWrites(path) == "" {
				extras[n] = extras[n] || copied && inside
			}
		}
	}
	for n := range s.Written {
		extras[n] = true
	}
	for _, c := range s.commands {
		add(c.Written, true, false)
		add(c.Deleted, false, false)
		add(c.Moved, true, true)
	}
	return extras
}

// lookAtExtra describes a path as the snapshots do if they can, and else as it is on disk.
func (s *Store) lookAtExtra(trees map[name]*snapshot.Tree, n name, copied bool) (state, error) {
	path := n.in(s.Workspace)
	seen, known := s.lookUp(trees, n)
	if known && (!seen.opaque() || seen.IsDir() || !copied) {
		return seen, nil
	}
	info, err := snapshot.Stat(path)
	switch {
	case err != nil:
		return state{}, nil
	case copied && !info.Mode.IsDir():
		st, err := snapshot.Copy(s.shelf.Blobs, path, info)
		return state{State: st}, err
	case s.Workspace.Contains(path):
		return state{State: snapshot.Describe(path, info, snapshot.Ignored, nil)}, nil
	}
	return state{State: snapshot.Describe(path, info, snapshot.Outside, nil)}, nil
}

// locate returns the snapshot that a path falls in, and the path within it.
func (s *Store) locate(trees map[name]*snapshot.Tree, n name) (tree *snapshot.Tree, root name, rel string) {
	path := n.in(s.Workspace)
	for root, tree := range trees {
		if dir := root.in(s.Workspace); workspace.Within(dir, path) {
			rel, _ := filepath.Rel(dir, path)
			return tree, root, filepath.ToSlash(rel)
		}
	}
	return nil, "", ""
}

func (s *Store) lookUp(trees map[name]*snapshot.Tree, n name) (st state, known bool) {
	if tree, _, rel := s.locate(trees, n); tree != nil {
		st.State, known = tree.Lookup(rel)
	}
	return st, known
}

// below names a path within a root's snapshot.
func (s *Store) below(root name, rel string) name {
	if root == "." {
		return name(rel)
	}
	return nameOf(s.Workspace, filepath.Join(root.in(s.Workspace), filepath.FromSlash(rel)))
}

// watchedTrees returns the snapshots that the watch began with.
func (s *Store) watchedTrees(w *watch) map[name]*snapshot.Tree {
	if w.trees == nil {
		w.trees = map[name]*snapshot.Tree{}
		for root, sum := range w.Roots {
			w.trees[root] = snapshot.Open(s.shelf.Blobs, sum)
		}
	}
	return w.trees
}

// baseline returns the last state of a path that the journal knows of during a watch.
func (s *Store) baseline(w *watch, n name) (st state, known bool) {
	if st, ok := w.written[n]; ok {
		return st, true
	}
	if st, ok := w.Extras[n]; ok {
		return st, true
	}
	return s.lookUp(s.watchedTrees(w), n)
}

// endWatch records how things differ from when the watch began. After a crash,
// lastAlive says until when its commands were running.
func (s *Store) endWatch(ctx context.Context, lastAlive int64) {
	w := s.watch
	e := entry{Op: opWatched, Turn: w.Turn}
	changes, err := s.differences(ctx, true)
	if err != nil {
		// With no room for new contents, the old ones can still be put back.
		changes, err = s.differences(ctx, false)
	}
	if err != nil {
		e.Missed = err.Error()
	} else {
		e.Changes = s.attribute(w, changes, lastAlive)
		e.Unwatched = s.unwatched(w)
	}
	if slices.ContainsFunc(e.Changes, func(c change) bool { return c.Before.Kept }) {
		e.Trash = w.Trash
	} else if w.Trash != "" && err == nil {
		discard(s.shelf.trash(w.Trash, "."))
	}

	var until time.Time
	if lastAlive != 0 {
		until = time.Unix(0, lastAlive)
	}
	git, err := s.repo.Since(ctx, w.Git, until)
	if err := errors.Join(err, s.flush()); err != nil {
		git, e.Missed = nil, "git: "+err.Error()
	}
	e.Git = git
	if e.Missed != "" {
		s.Warn("/undo may miss a change: " + e.Missed)
	}
	s.note(e)
}

// differences compares the files with the start of the watch. Without copying it
// needs no room on disk, and what is new or changed is opaque.
func (s *Store) differences(ctx context.Context, copying bool) (_ map[name]change, err error) {
	w := s.watch
	options := s.scanOptions(slices.Collect(maps.Keys(w.Extras)))
	options.Settled, options.Unsaved = true, !copying
	changes, now := map[name]change{}, map[name]*snapshot.Tree{}
	defer func() {
		err = errors.Join(err, s.flush())
		if err == nil && copying {
			for root, tree := range now {
				s.trees[root] = tree
				s.shelf.setHead(root.in(s.Workspace), tree, s.Workspace)
			}
		}
	}()
	for root, before := range s.watchedTrees(w) {
		after, err := snapshot.Take(ctx, root.in(s.Workspace), before, options)
		switch {
		case err == nil:
			now[root] = after
		case root == "." || !snapshot.Missing(err): // an added folder that is gone has lost all its files
			return nil, err
		}
		err = snapshot.Compare(before, after, func(rel string, before, after snapshot.State) {
			n := s.below(root, rel)
			changes[n] = change{Path: n, Before: state{State: before}, After: state{State: after}}
		})
		if err != nil {
			return nil, err
		}
	}
	for _, n := range slices.Concat(slices.Collect(maps.Keys(w.Extras)), slices.Collect(maps.Keys(w.written))) {
		c := change{Path: n}
		c.Before, _ = s.baseline(w, n)
		copied := copying && !c.Before.opaque() && (c.Before.Copied() || s.Workspace.Contains(n.in(s.Workspace)))
		c.After, err = s.lookAtExtra(now, n, copied)
		if err != nil {
			return nil, err
		}
		changes[n] = c
	}
	return changes, nil
}

// unwatched returns the folders that are too full to be looked through, unless the turn has them already.
func (s *Store) unwatched(w *watch) (folders []name) {
	noted := find(s.Done, w.Turn).Unwatched
	for root, tree := range s.watchedTrees(w) {
		tree.Opaques(".", func(rel string, st snapshot.State) {
			n := s.below(root, rel)
			if st.Unwatched() && st.Why != snapshot.Protected && !strings.HasSuffix("/"+rel, "/.git") && !slices.Contains(noted, n) {
				folders = append(folders, n)
			}
		})
	}
	return folders
}

func (s *Store) recoverWatch(ctx context.Context) error {
	if s.watch == nil {
		return nil
	}
	lastAlive := s.watch.Began
	if info, err := os.Stat(s.path(busyFile)); err == nil {
		lastAlive = info.ModTime().UnixNano()
	}
	s.endWatch(ctx, max(lastAlive, 1))
	return nil
}
