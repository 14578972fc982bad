package undo

import (
	"context"
	"fmt"
	"os"
	"slices"

	"cell/internal/sys/store"
)

// When the disk is too full for the journal to say that a command was not watched,
// the name of an empty file says so, since that takes no block. Otherwise a later
// process would take the turn for one that changed nothing.
const missedFormat = "missed-%d-%d" // the turn's start comes first, so that the names sort by it

func (s *Store) markMissed(t Turn) {
	name := fmt.Sprintf(missedFormat, t.Began, t.Number)
	_ = os.WriteFile(s.path(name), nil, store.FileMode) // the person has been warned
}

// recoverMissed moves the marks into the journal.
func (s *Store) recoverMissed(context.Context) error {
	entries, _ := os.ReadDir(s.Dir)
	for _, mark := range entries {
		var t Turn
		if _, err := fmt.Sscanf(mark.Name(), missedFormat, &t.Began, &t.Number); err != nil {
			continue
		}
		// The process that made the mark may have found room later.
		if !slices.ContainsFunc(slices.Concat(s.Done, s.Undone), func(r *record) bool {
			return r.Turn.Began == t.Began && r.Missed != ""
		}) {
			s.note(entry{Op: opWatched, Turn: t, Missed: "the disk was full"})
		}
		if len(s.journal.unsaved) == 0 {
			os.Remove(s.path(mark.Name()))
		}
	}
	return nil
}
