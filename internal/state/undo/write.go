package undo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/chat"
	"cell/internal/state/undo/snapshot"
)

// Write notes the changes that run makes. If the old bytes cannot be kept, it
// does not call run. No two writes of a session run at once.
func (s *Store) Write(ctx context.Context, t Turn, changes []*chat.Change, run func()) error {
	err := s.with(ctx, func() error {
		if s.watch != nil && s.watch.Turn.Began < t.Began {
			s.rewatch(ctx, t)
		}
		if err := s.beginWrite(t, changes); err != nil {
			return err
		}
		defer s.endWrite(false)
		run()
		return nil
	})
	if err != nil {
		return fmt.Errorf("the file is as it was, since no copy could be kept for /undo: %w", err)
	}
	return nil
}

func (s *Store) beginWrite(t Turn, changes []*chat.Change) error {
	var planned []change
	for _, c := range changes {
		file, err := s.planWrite(c)
		if err != nil {
			_ = s.flush() // which makes the shelf usable again
			return err
		}
		planned = append(planned, file)
		for dir := filepath.Dir(c.Path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := snapshot.Stat(dir); !snapshot.Missing(err) {
				break
			}
			made := state{State: snapshot.State{Kind: snapshot.Folder}}
			planned = append(planned, change{Path: nameOf(s.Workspace, dir), After: made})
		}
	}
	slices.SortFunc(planned, func(a, b change) int { return byPath(a.Path, b.Path) })
	planned = slices.CompactFunc(planned, func(a, b change) bool { return a.Path == b.Path })
	if s.watch == nil {
		s.markBusy()
	}
	return s.announce(entry{Op: opWrite, Turn: t, Changes: planned})
}

// planWrite stores both contents. A tool writes only while the file holds c.Old.
func (s *Store) planWrite(c *chat.Change) (planned change, err error) {
	planned.Path = nameOf(s.Workspace, c.Path)
	if info, err := snapshot.Stat(c.Path); err == nil && !c.Create {
		planned.Before, err = s.storeFile(c.Old)
		if err != nil {
			return planned, err
		}
		planned.Before.Mode = info.Mode & snapshot.ModeBits
	}
	if !c.Delete {
		planned.After, err = s.storeFile(c.New)
	}
	return planned, err
}

func (s *Store) storeFile(data []byte) (state, error) {
	sum, err := s.shelf.Blobs.Put(data)
	return state{State: snapshot.State{Kind: snapshot.File, Sum: sum, Size: int64(len(data))}}, err
}

// endWrite records as much of the plan as was carried out. A file that is
// neither as it was nor as planned has been changed by someone else. After a
// crash that may have followed the write, so the plan stands and will conflict.
func (s *Store) endWrite(crashed bool) {
	var made []change
	for _, c := range s.write.Changes {
		path := c.Path.in(s.Workspace)
		now := snapshot.Look(path, c.After.State)
		done := now.Kind == c.After.Kind && (c.After.folder() || now.Sum == c.After.Sum)
		if done {
			c.After.Mode = now.Mode
		} else if !crashed || snapshot.Look(path, c.Before.State).Same(c.Before.State) {
			continue
		}
		if s.watch != nil { // a command may have changed the file first, and its change is not recorded yet
			if before, known := s.baseline(s.watch, c.Path); known && !before.opaque() {
				c.Before = before.brief()
			}
		}
		made = append(made, c)
	}
	s.note(entry{Op: opWrote, Turn: s.write.Turn, Changes: made})
	s.clearBusy()
}

func (s *Store) recoverWrite(context.Context) error {
	if s.write == nil {
		return nil
	}
	for _, c := range s.write.Changes {
		removeLeftovers(filepath.Dir(c.Path.in(s.Workspace)), c.Before)
	}
	s.endWrite(true)
	return nil
}

// removeLeftovers removes the files that an edit writes before it renames one into
// place, and the backup of an edit in place if it holds what the shelf has too.
func removeLeftovers(dir string, before state) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		twin, _ := filepath.Match(".cell-*.tmp", e.Name())
		backup, _ := filepath.Match(".cell-*.bak", e.Name())
		if twin || backup && before.Copied() && snapshot.Look(path, before.State).Sum == before.Sum {
			os.Remove(path)
		}
	}
}
