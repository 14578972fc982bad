package snapshot

import (
	"context"
	"hash/crc32"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cell/internal/state/undo/blob"
	"cell/internal/sys/crash"
	"cell/internal/sys/walk"
	"cell/internal/sys/workspace"
)

// Options say how to take one snapshot.
type Options struct {
	Blobs     *blob.Store
	Workspace *workspace.Workspace
	// Past these limits, whatever is new is opaque.
	MaxEntries, MaxBytes int64
	// Settled keeps what the last snapshot copied apart from what it did not, whatever
	// the ignore rules say now. Then a new rule does not look like a deletion.
	Settled bool
	// Unsaved stores nothing, for when the disk is full. Whatever has changed is opaque.
	Unsaved bool
	// Except lists paths that the sum of an opaque folder leaves out.
	Except map[string]bool
}

// Take takes a snapshot of root. last is an earlier one, or nil. The caller
// flushes the store.
func Take(ctx context.Context, root string, last *Tree, o Options) (*Tree, error) {
	info, err := lstat(root)
	if err != nil {
		return nil, err
	}
	ws := o.Workspace
	s := &scan{
		Options: o, root: root, began: time.Now(),
		protection: crc32.ChecksumIEEE([]byte(ws.DataRoot + "\x00" + strings.Join(ws.Globs, "\x00"))),
		helpers:    make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)),
	}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	defer s.fail(nil)
	last = usable(last)
	s.entries.Store(last.count)
	s.bytes.Store(last.bytes)

	tree, err := s.folder(root, info, last, walk.GitRulesAbove(ws, root))
	if s.ctx.Err() != nil {
		return nil, context.Cause(s.ctx)
	}
	return tree, err
}

// usable returns t, or an empty tree if there is none to be had. That only costs time.
func usable(t *Tree) *Tree {
	if t == nil || t.load() != nil {
		return &Tree{loaded: true}
	}
	return t
}

type scan struct {
	Options
	ctx        context.Context
	fail       context.CancelCauseFunc
	root       string
	began      time.Time
	protection uint32        // a fingerprint of what is protected
	helpers    chan struct{} // one for each goroutine that has taken over a folder

	entries, bytes atomic.Int64
}

// stamp returns a change time, or zero if it is so recent that a further change
// could fall in the same tick of the file system's clock.
func (s *scan) stamp(info Info) int64 {
	tick := 20 * time.Millisecond
	if info.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	if info.Changed >= s.began.Add(-tick).UnixNano() {
		return 0
	}
	return info.Changed
}

// listing is one folder being scanned. It shares its entries with the last
// snapshot until one of them differs.
type listing struct {
	*scan
	path    string
	rules   walk.GitRules
	rejudge bool // the rules are not those that the last snapshot went by

	next   Tree
	shared bool
}

func (s *scan) folder(path string, info Info, last *Tree, above walk.GitRules) (*Tree, error) {
	dir, err := openFolder(path)
	if err != nil {
		return nil, err
	}
	l := &listing{scan: s, path: path, shared: true}
	l.next = Tree{blobs: s.Blobs, loaded: true, changed: s.stamp(info), rules: last.rules, entries: last.entries}
	if last.changed == 0 || last.changed != info.Changed {
		names, err := dir.names(0)
		if err != nil {
			dir.close()
			return nil, err
		}
		l.relist(names, last)
	}
	l.rules = above.Enter(path, func(name string) bool {
		_, found := l.next.find(name)
		return found
	})
	rules := (l.rules.Fingerprint() ^ s.protection) | 1
	switch {
	case rules == last.rules:
	case s.Settled && len(last.entries) > 0:
		l.next.rules = 0 // so that the next snapshot judges them all
	default:
		l.next.rules, l.rejudge = rules, true
	}
	subfolders := l.statAll(dir)
	dir.close()
	l.descend(subfolders)
	return l.finish(last), nil
}

func (l *listing) relist(names []string, last *Tree) {
	slices.Sort(names)
	l.next.entries, l.shared = make([]entry, len(names)), false
	for i, name := range names {
		l.next.entries[i].name = name
		if old, found := last.find(name); found {
			l.next.entries[i] = *old
		}
	}
	l.entries.Add(int64(len(names) - len(last.entries)))
}

func (l *listing) set(i int, e entry) {
	if l.next.entries[i] == e {
		return
	}
	if l.shared {
		l.next.entries, l.shared = slices.Clone(l.next.entries), false
	}
	l.next.entries[i] = e
}

// subfolder is an entry that is to be scanned in its turn.
type subfolder struct {
	index int
	info  Info
	tree  *Tree // nil if it could not be read
}

func (l *listing) statAll(dir *folder) (subfolders []subfolder) {
	for i := range l.next.entries {
		old := &l.next.entries[i]
		info, err := dir.stat(old.name)
		switch {
		case Missing(err):
			l.set(i, entry{name: old.name})
		case err != nil:
			l.set(i, entry{name: old.name, State: State{Kind: Opaque, Why: Unreadable}})
		case old.Copied() && !l.rejudge && old.unchanged(info):
		case l.ctx.Err() != nil:
			return nil
		default:
			why := l.judge(old, info)
			if why == "" && info.Mode.IsDir() {
				subfolders = append(subfolders, subfolder{index: i, info: info})
			} else {
				l.set(i, l.describe(old, info, why))
			}
		}
	}
	return subfolders
}

func (e *entry) unchanged(info Info) bool {
	return e.changed == info.Changed && e.changed != 0 && e.Size == info.Size && e.Modified == info.Modified &&
		e.ID == info.ID && (e.Kind == Link || e.Mode == info.Mode&ModeBits)
}

// judge says why an entry is to be opaque, or "" if it is to be copied.
func (l *listing) judge(old *entry, info Info) Reason {
	isDir := info.Mode.IsDir()
	known := old.Kind != Absent && old.IsDir() == isDir
	switch {
	case old.name == ".git":
		return Repository
	case known && l.Settled && isDir && old.ID.Inode == info.ID.Inode:
		return old.Why
	case known && !l.rejudge && (old.Why == Ignored || old.Why == Protected || old.Kind == Folder):
		return old.Why
	}
	path := filepath.Join(l.path, old.name)
	switch {
	case l.Workspace.ProtectedFromWrites(path) != "":
		return Protected
	case (!known || l.rejudge) && l.rules.Ignores(path, isDir):
		return Ignored
	case isDir && old.Kind != Folder && l.entries.Load() > l.MaxEntries:
		return Crowded
	}
	return ""
}

func (l *listing) describe(old *entry, info Info, why Reason) entry {
	path, e := filepath.Join(l.path, old.name), entry{name: old.name}
	switch {
	case why == Repository && l.path == l.root && info.Mode.IsDir(): // package gitstate watches it
		e.State = unwatched(info, why)
		e.Modified = 0
	case why != "" && old.Unwatched() && old.Same(unwatched(info, why)):
		e.State = unwatched(info, why) // it was too full to look through, and still will be
	case why != "":
		e.State = Describe(path, info, why, l.Except)
	case old.unchanged(info) && (old.Copied() || l.Settled):
		return *old
	case l.Unsaved || info.Size <= MaxFile && !l.reserve(old, info.Size):
		if old.Copied() && Look(path, old.State).Same(old.State) {
			return *old
		}
		e.State, e.changed = Describe(path, info, Crowded, nil), l.stamp(info)
	default:
		st, err := Copy(l.Blobs, path, info)
		if err != nil {
			l.fail(err)
		}
		e.State, e.changed = st, l.stamp(info)
	}
	return e
}

// reserve reports whether there is room to copy a file in place of old.
func (l *listing) reserve(old *entry, size int64) bool {
	if old.Copied() {
		size -= old.Size
	}
	if l.bytes.Add(size) <= l.MaxBytes {
		return true
	}
	l.bytes.Add(-size)
	return false
}

// descend scans the subfolders, and hands some to other goroutines while cores are idle.
func (l *listing) descend(subfolders []subfolder) {
	var helpers sync.WaitGroup
	for i := range subfolders {
		sub := &subfolders[i]
		old := &l.next.entries[sub.index]
		scanIt := func() { sub.tree, _ = l.folder(filepath.Join(l.path, old.name), sub.info, usable(old.tree), l.rules) }
		select {
		case l.helpers <- struct{}{}:
			helpers.Go(func() {
				defer crash.Guard(l.ctx)
				defer func() { <-l.helpers }()
				scanIt()
			})
		default:
			scanIt()
		}
	}
	helpers.Wait()

	for _, sub := range subfolders {
		e := entry{name: l.next.entries[sub.index].name, State: unwatched(sub.info, Unreadable)}
		if sub.tree != nil {
			e.State, e.tree = sub.info.state(Folder), sub.tree
			e.Sum = sub.tree.Sum
		}
		l.set(sub.index, e)
	}
}

// finish stores the listing, unless it is the last one over again.
func (l *listing) finish(last *Tree) *Tree {
	t := &l.next
	if l.shared && t.changed == last.changed && t.rules == last.rules && last.blobs != nil {
		return last
	}
	if !l.shared {
		t.entries = slices.DeleteFunc(t.entries, func(e entry) bool { return e.Kind == Absent })
	}
	for i := range t.entries {
		t.count++
		switch e := &t.entries[i]; {
		case e.Copied():
			t.bytes += e.Size
		case e.tree != nil:
			t.count += e.tree.count
			t.bytes += e.tree.bytes
		}
	}
	stored := *t // apart from the listing, which can then be freed
	if l.Unsaved {
		stored.Sum = blob.Of(t.encode())
		return &stored
	}
	sum, err := l.Blobs.Put(t.encode())
	if err != nil {
		l.fail(err)
	}
	stored.Sum = sum
	return &stored
}
