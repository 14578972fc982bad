package undo

import (
	"fmt"
	"path/filepath"
	"slices"

	"cell/internal/chat"
)

// Write notes the change that run makes. If the old bytes cannot be kept, it
// does not call run.
func (s *Store) Write(t Turn, changes []*chat.Change, run func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopBeat != nil && s.command.Turn != t {
		s.rewatch(t)
	}
	if err := s.beginWrite(t, changes); err != nil {
		return fmt.Errorf("the file is as it was, since no copy could be kept for /undo: %w", err)
	}
	defer func() { s.report(s.endWrite(false)) }()
	run()
	return nil
}

func (s *Store) beginWrite(t Turn, changes []*chat.Change) error {
	if err := s.prepare(); err != nil {
		return err
	}
	var planned []change
	for _, c := range changes {
		planned = append(planned, s.planWrite(c)...)
	}
	return s.log(entry{Op: opWrite, Turn: t, Changes: planned})
}

func (s *Store) planWrite(c *chat.Change) []change {
	planned := []change{{Path: name(c.Path), Before: s.packs.keep(look(c.Path)), After: state{Kind: opaque}}}
	if len(c.New) <= maxFile {
		planned[0].After = s.packs.keep(state{Kind: file, blob: blob{Sum: sum(c.New)}}, c.New)
	}
	for dir := filepath.Dir(c.Path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := lstat(dir); !missing(err) {
			break
		}
		planned = append(planned, change{Path: name(dir), After: state{Kind: folder}})
	}
	return planned
}

// endWrite records as much of the plan as was carried out. A file that is
// neither as it was nor as planned has been changed by someone else. After a
// crash that may have followed the write, so the plan stands and will conflict.
func (s *Store) endWrite(crashed bool) error {
	var made []change
	for _, c := range slices.Backward(s.write.Changes) {
		switch now, _ := look(c.path()); {
		case now.same(c.Before) && now.Kind != opaque:
		case now.Kind == c.After.Kind && now.Sum == c.After.Sum:
			c.After.Mode = now.Mode
			made = append(made, c)
		case crashed:
			made = append(made, c)
		}
	}
	if err := s.log(entry{Op: opWrote, Turn: s.write.Turn, Changes: made}); err != nil {
		return err
	}
	return s.prune()
}

func (s *Store) recoverWrite() error {
	if s.write == nil {
		return nil
	}
	return s.endWrite(true)
}

// report warns of a failure that must not fail the call.
func (s *Store) report(err error) {
	if err != nil {
		s.Warn("/undo may miss a change: " + err.Error())
	}
}
