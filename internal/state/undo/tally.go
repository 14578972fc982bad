package undo

import (
	"context"

	"cell/internal/chat"
)

// A tally is made while a person waits, so it counts the lines of only so many
// files, and of none that is larger than this.
const (
	mostCounted    = 20
	largestCounted = 1 << 20
)

// Mark is a point in a session's changes. It holds for as long as the store is pinned.
type Mark struct{ records, batches int }

// Mark returns the present point.
func (s *Store) Mark(ctx context.Context) (m Mark, err error) {
	if !s.log.dir.has(JournalFile) {
		return m, nil
	}
	err = s.with(ctx, func() error {
		if r := top(s.log.Done); r != nil {
			m = Mark{len(s.log.Done), len(r.Batches)}
		}
		return nil
	})
	return m, err
}

// Tally returns the files that differ from what they were at a mark.
func (s *Store) Tally(ctx context.Context, since Mark) (files []chat.ChangedFile, err error) {
	if !s.log.dir.has(JournalFile) {
		return nil, nil
	}
	err = s.with(ctx, func() error {
		var recent record
		for i, r := range s.log.Done {
			switch {
			case i == since.records-1:
				recent.Batches = append(recent.Batches, r.Batches[min(since.batches, len(r.Batches)):]...)
			case i >= since.records:
				recent.Batches = append(recent.Batches, r.Batches...)
			}
		}
		d := &differ{ws: s.Workspace, shelf: s.archive.shelf, quick: true}
		if err := d.collect(ctx, []*record{&recent}); err != nil {
			return err
		}
		for _, f := range d.Files {
			files = append(files, chat.ChangedFile{
				Verb: f.Verb, Path: f.Path, From: f.From, Added: f.Added, Removed: f.Removed,
			})
		}
		return nil
	})
	return files, err
}

// tooSlow reports whether comparing a file's contents would hold up a tally.
func (d *differ) tooSlow(c change) bool {
	return d.quick && (len(d.Files) >= mostCounted || max(c.Before.Size, c.After.Size) > largestCounted)
}
