package gitstate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync/atomic"

	"cell/internal/state/undo/blob"
	"cell/internal/sys/text"
)

// Snapshot is the state of a repository at one moment. It encodes as JSON.
type Snapshot struct {
	Place     string            `json:"place"`
	Refs      table             `json:"refs,omitempty"`
	Own       table             `json:"own,omitempty"`
	Index     table             `json:"index,omitempty"`
	BadRefs   string            `json:"bad_refs,omitempty"`  // why Refs or Own could not be read
	BadIndex  string            `json:"bad_index,omitempty"` // why the index could not be read
	Elsewhere []raw             `json:"elsewhere,omitempty"` // branches that other worktrees have checked out
	Watched   map[string]string `json:"watched,omitempty"`   // fingerprints of what is noticed but not restored
	Fetched   string            `json:"fetched,omitempty"`   // differs after a fetch
	Shield    string            `json:"shield,omitempty"`    // the folder that [Repo.Shield] made
}

// Blobs returns the blobs that the snapshot needs.
func (s *Snapshot) Blobs() []blob.Sum {
	if s == nil {
		return nil
	}
	return slices.Concat(s.Refs, s.Own, s.Index)
}

// cache holds the last reading of each part of a snapshot.
type cache struct{ refs, own, index, around atomic.Pointer[reading] }

// reading is a snapshot with only one part filled in, which is good while its stamps hold.
type reading struct {
	Snapshot
	folders [2]string
	seen    stamps
}

// reread returns the reading in slot if it is still good, and otherwise has read make a new one.
func reread(slot *atomic.Pointer[reading], l layout, read func(*layout, *Snapshot) error) (*reading, error) {
	folders := [2]string{l.own.Name(), l.shared.Name()}
	if last := slot.Load(); last != nil && last.folders == folders && last.seen.hold() {
		return last, nil
	}
	fresh := &reading{folders: folders}
	l.own.seen, l.shared.seen = &fresh.seen, &fresh.seen
	if err := read(&l, &fresh.Snapshot); err != nil {
		return fresh, err
	}
	if fresh.BadRefs == "" && fresh.BadIndex == "" { // the trouble may pass without a trace in the stamps
		slot.Store(fresh)
	}
	return fresh, nil
}

// Snapshot records the repository's state. It returns nil if the work tree is not a repository.
func (r *Repo) Snapshot(ctx context.Context) (*Snapshot, error) {
	l, err := locate(r.root)
	if l == nil {
		return nil, err
	}
	defer l.close()
	return r.snapshot(ctx, l)
}

func (r *Repo) snapshot(ctx context.Context, l *layout) (*Snapshot, error) {
	c := r.cache.Load()
	refs, refsErr := reread(&c.refs, *l, func(l *layout, s *Snapshot) error {
		return r.storeRows(l.readRefs, &s.Refs, &s.BadRefs)
	})
	own, ownErr := reread(&c.own, *l, func(l *layout, s *Snapshot) error {
		return r.storeRows(l.readOwn, &s.Own, &s.BadRefs)
	})
	index, indexErr := reread(&c.index, *l, func(l *layout, s *Snapshot) error { return r.storeIndex(ctx, l, s) })
	around, aroundErr := reread(&c.around, *l, readSurroundings)
	if err := errors.Join(refsErr, ownErr, indexErr, aroundErr); err != nil {
		return nil, fmt.Errorf("recording the git repository: %w", err)
	}
	return &Snapshot{
		Place: l.place, Refs: refs.Refs, Own: own.Own, Index: index.Index, BadIndex: index.BadIndex,
		BadRefs:   cmp.Or(refs.BadRefs, own.BadRefs),
		Elsewhere: around.Elsewhere, Watched: around.Watched, Fetched: stampOf(l.own.path("FETCH_HEAD")).fingerprint(),
	}, nil
}

// storeRows stores what read returns. If that fails, it is the repository that is at fault, and problem says how.
func (r *Repo) storeRows(read func() (map[string]string, error), into *table, problem *string) error {
	rows, err := read()
	if err != nil {
		*problem = err.Error()
		return nil
	}
	*into, err = storeTable(r.blobs, rows)
	return err
}

// storeIndex fills in s.Index. An index that cannot be read is no failure: its changes become a gap.
func (r *Repo) storeIndex(ctx context.Context, l *layout, s *Snapshot) (err error) {
	data, err := r.readIndex(ctx, l)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		s.BadIndex = stampOf(l.own.path("index")).fingerprint() + " " + err.Error()
		return nil
	}
	w := tableWriter{blobs: r.blobs}
	if err := scanPaths(data, l.idSize(), w.add); err != nil {
		return err
	}
	s.Index, err = w.finish()
	return err
}

// readIndex returns an index file that scanIndex can read.
func (r *Repo) readIndex(ctx context.Context, l *layout) ([]byte, error) {
	data, err := l.own.read("index")
	if err != nil {
		return nil, err
	}
	err = scanIndex(data, l.idSize(), func(indexEntry) {})
	if !errors.Is(err, errSplitIndex) {
		return data, err
	}
	g, err := r.newGit(l)
	if err != nil {
		return nil, err
	}
	defer g.close()
	return g.joinIndex(ctx, data)
}

// readSurroundings fills in s.Elsewhere and s.Watched, whose keys are the gaps that a difference makes.
func readSurroundings(l *layout, s *Snapshot) error {
	s.Elsewhere = l.checkedOutElsewhere()
	s.Watched = map[string]string{}
	watch := func(gap, file string) {
		if data, _ := l.shared.read(file); data != nil {
			s.Watched[gap] = fmt.Sprintf("%.8x", sha256.Sum256(data))
		}
	}
	watch("git's config (settings such as a branch's upstream are not restored)", "config")
	watch("branches, tags, HEAD and the stash (the reftable format is not covered)", "reftable/tables.list")
	l.visitSubmodules("modules", func(dir string) {
		name := text.Excerpt(dir[len("modules/"):], 200)
		watch("HEAD of the submodule "+name+" (its repository is not covered)", path.Join(dir, "logs/HEAD"))
	})
	return nil
}

// visitSubmodules visits the git folders below dir.
func (l *layout) visitSubmodules(dir string, visit func(dir string)) {
	entries, _ := l.shared.list(dir)
	for _, entry := range entries {
		below := path.Join(dir, entry.Name())
		if _, err := l.shared.Lstat(path.Join(below, headName)); err == nil {
			visit(below)
		} else {
			l.visitSubmodules(below, visit)
		}
	}
}
