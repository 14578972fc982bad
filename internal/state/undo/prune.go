package undo

import (
	"encoding/json"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/sys/store"
)

// blobs yields the contents that the ledger refers to.
func (l *ledger) blobs() iter.Seq[blob] {
	return func(yield func(blob) bool) {
		for _, r := range slices.Concat(l.done, l.undone) {
			for _, c := range r.Changes {
				if !yield(c.Before.blob) || !yield(c.After.blob) {
					return
				}
			}
		}
		for _, s := range l.seen {
			if !yield(s.blob) {
				return
			}
		}
	}
}

func (s *Store) index() {
	sizes := s.packs.sizes()
	s.packs.known, s.packs.bytes = map[string]blob{}, 0
	for _, size := range sizes {
		s.packs.bytes += size
	}
	for b := range s.blobs() {
		if sizes[b.Pack] > 0 {
			s.packs.known[b.Sum] = b
		}
	}
}

// prune forgets the oldest turns until the store is well within its limit.
func (s *Store) prune() error {
	if s.packs.bytes+s.journalSize <= s.maxStore || s.command != nil {
		return nil
	}
	sizes := s.packs.sizes()
	kept := ledger{done: s.done, seen: s.seen}
	var unused map[string]int64
	for {
		unused = maps.Clone(sizes)
		var used int64
		for b := range kept.blobs() {
			used += unused[b.Pack]
			delete(unused, b.Pack)
		}
		if used <= s.maxStore/4*3 {
			break
		}
		if len(kept.done) <= 1 && kept.seen != nil {
			kept.seen = nil // a snapshot can be taken again, so it goes before the last turn
		} else {
			kept.done = kept.done[1:]
		}
	}
	line, err := json.Marshal(entry{Op: opStart, Version: version, Turns: kept.done, Seen: slices.Collect(maps.Values(kept.seen))})
	if err != nil {
		return err
	}
	if err := store.WriteFile(s.path("journal.jsonl"), append(line, '\n')); err != nil {
		return err
	}
	if len(kept.done) < len(s.done) {
		s.Warn("the undo store is full, so the files of the oldest turns can no longer be restored")
	}
	for pack := range unused {
		os.Remove(filepath.Join(s.packs.dir, pack))
	}
	written := s.written
	err = s.replay()
	s.written = written
	s.index()
	return err
}
