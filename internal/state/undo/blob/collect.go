package blob

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"cell/internal/sys/store"
)

// Collect removes every blob that mark does not keep, and what killed processes left. It fails at once with
// [store.ErrBusy] if anyone, this Store included, has a [Store.Hold]. mark may call Get, and must not call keep
// from two goroutines at once. If mark fails, no blob is removed.
//
// Whenever Collect fails or is killed, the kept blobs are all still there. It starts with what needs no free space.
func (s *Store) Collect(mark func(keep func(Sum)) error) (freed int64, err error) {
	return s.folder.collect(func(keep func(Sum)) error {
		s.closePacks()
		defer s.closePacks() // Windows does not remove an open file
		return mark(keep)
	})
}

func (s *Store) closePacks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shelf.close()
}

func (f *folder) collect(mark func(keep func(Sum)) error) (freed int64, err error) {
	lock, err := store.TryAcquire(filepath.Join(f.dir, lockName))
	if err != nil {
		return 0, err
	}
	defer lock.Release()
	if _, err := f.countCollections(1); err != nil {
		return 0, err
	}
	before := f.size()
	err = f.removeUnmarked(mark)
	return max(before-f.size(), 0), err
}

func (f *folder) removeUnmarked(mark func(keep func(Sum)) error) error {
	drafts, err := f.fileSizes(draftSuffix)
	if err != nil {
		return err
	}
	if err := removeAll(slices.Collect(maps.Keys(drafts))); err != nil {
		return err
	}
	live := map[Sum]bool{}
	if err := mark(func(sum Sum) { live[sum] = true }); err != nil {
		return err
	}
	plans, err := f.planSweep(live)
	if err != nil {
		return err
	}
	// Those with the least to copy go first, and make room for the rest.
	slices.SortFunc(plans, func(a, b sweep) int { return cmp.Compare(a.keptBytes, b.keptBytes) })
	var failures []error
	for _, plan := range plans {
		if len(plan.kept) == 0 {
			failures = append(failures, removeAll([]string{plan.path}))
			continue
		}
		err := f.rewrite([]string{plan.path}, func(sum Sum) bool { return plan.kept[sum] })
		if err != nil {
			return errors.Join(append(failures, err)...)
		}
	}
	return errors.Join(failures...)
}

// sweep is a pack that has something to lose, and what must stay of it.
type sweep struct {
	path      string
	count     int // how many blobs it holds
	kept      map[Sum]bool
	keptBytes int64
}

// planSweep gives each live blob to one pack, and lists the packs that hold anything else.
func (f *folder) planSweep(live map[Sum]bool) ([]sweep, error) {
	var all shelf
	defer all.close()
	if err := all.load(f.dir); err != nil {
		return nil, err
	}
	// The largest packs choose first, as they cost the most to rewrite.
	packs := slices.SortedFunc(maps.Values(all.packs), func(a, b *pack) int { return cmp.Compare(b.size, a.size) })
	owners := make(map[Sum]*pack, len(live))
	damaged := all.damaged
	var plans []sweep
	for _, p := range packs {
		entries, err := p.entries()
		if errors.Is(err, ErrDamaged) {
			damaged = append(damaged, p.file.Name())
			continue
		}
		if err != nil {
			return nil, err
		}
		plan := sweep{path: p.file.Name(), count: len(entries), kept: map[Sum]bool{}}
		for _, e := range entries {
			if live[e.sum] && !f.isSound(owners[e.sum], e.sum) {
				owners[e.sum] = p
				plan.kept[e.sum] = true
				plan.keptBytes += int64(e.length)
			}
		}
		plans = append(plans, plan)
	}
	for _, plan := range plans {
		// A damaged copy gives way to the one that was found after it.
		maps.DeleteFunc(plan.kept, func(sum Sum, _ bool) bool { return owners[sum].file.Name() != plan.path })
	}
	plans = slices.DeleteFunc(plans, func(plan sweep) bool { return len(plan.kept) == plan.count })
	// A damaged pack stays as long as it may hold the only copy of a live blob.
	if len(owners) == len(live) {
		for _, path := range damaged {
			plans = append(plans, sweep{path: path})
		}
	}
	return plans, nil
}

// isSound reports whether p, which may be nil, has an undamaged copy of a blob.
func (f *folder) isSound(p *pack, sum Sum) bool {
	if p == nil {
		return false
	}
	e, found, _ := p.find(sum)
	if !found {
		return false
	}
	_, err := p.content(e, f.codec)
	return err == nil
}
