package undo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"cell/internal/sys/store"
)

// The errors of an empty history.
var (
	ErrNoUndo = errors.New("nothing to undo")
	ErrNoRedo = errors.New("nothing to redo")
)

const redoFolder = "redo"

// Report is what an undo or a redo did. Paths are as the workspace shows them.
type Report struct {
	Turn              Turn
	Restored, Removed []string
	// Left changed during the turn, but there is no copy of them, or a crash
	// hides who changed them.
	Left []string
	// Missed says that a command of the turn was not watched, or only in part.
	Missed bool
}

// Undo takes a turn back, whether or not it changed any file. The zero Turn
// stands for the last one that did. On an error nothing has changed.
func (s *Store) Undo(t Turn) (Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(); err != nil {
		return Report{}, err
	}
	if t == (Turn{}) {
		if len(s.done) == 0 {
			return Report{}, ErrNoUndo
		}
		t = top(s.done).Turn
	}
	return s.begin(entry{Op: opUndo, Turn: t})
}

// Redo reverses the last Undo. On an error nothing has changed.
func (s *Store) Redo() (Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(); err != nil {
		return Report{}, err
	}
	if len(s.undone) == 0 {
		return Report{}, ErrNoRedo
	}
	return s.begin(entry{Op: opRedo, Turn: top(s.undone).Turn})
}

// DropRedo is for the start of a turn, after which nothing can be redone.
func (s *Store) DropRedo() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.has(redoFolder) {
		return
	}
	err := s.load()
	if err == nil {
		err = s.log(entry{Op: opForget})
	}
	if err == nil {
		err = os.RemoveAll(s.path(redoFolder))
	}
	s.report(err)
}

// plan returns the changes that an undo or redo makes.
func (s *Store) plan(move *entry) (changes []change, report Report) {
	stack := s.done
	if move.Op == opRedo {
		stack = s.undone
	}
	if report.Turn = move.Turn; len(stack) == 0 || top(stack).Turn != move.Turn {
		return nil, report
	}
	report.Missed = top(stack).Missed
	for _, c := range net(top(stack).Changes) {
		if c.covered() {
			c.tangled = c.tangled && move.Op == opUndo
			changes = append(changes, c)
		} else {
			report.Left = append(report.Left, s.Workspace.Show(c.path()))
		}
	}
	if move.Op == opUndo {
		changes = reversed(changes)
	}
	return changes, report
}

func (s *Store) begin(move entry) (Report, error) {
	changes, report := s.plan(&move)
	ready, conflicts := sortOut(changes, false)
	if len(conflicts) > 0 {
		return Report{}, fmt.Errorf("cannot %s, so nothing was changed: %s also changed outside the turn; take those edits back first, or ask for the change to be reversed", move.Op, s.show(conflicts))
	}
	for _, c := range ready {
		if _, err := s.packs.read(c.After.blob); err != nil {
			return Report{}, fmt.Errorf("cannot %s, so nothing was changed: %s: %w", move.Op, s.Workspace.Show(c.path()), err)
		}
		switch shown := s.Workspace.Show(c.path()); {
		case c.After.Kind == file || c.After.Kind == link || c.After.Kind == folder && c.Before.Kind == folder:
			report.Restored = append(report.Restored, shown)
		case c.Before.Kind == file || c.Before.Kind == link:
			report.Removed = append(report.Removed, shown)
		}
	}
	if err := errors.Join(os.MkdirAll(s.path(redoFolder), store.DirMode), s.touch()); err != nil {
		return Report{}, err
	}
	if err := s.log(move); err != nil {
		return Report{}, err
	}
	return report, s.finish(ready)
}

// finish carries out the move that the journal announces, or rolls it back.
func (s *Store) finish(ready []change) error {
	move, end := s.move, opDone
	err := s.restore(ready)
	if err == nil {
		err = s.moveMessages()
	}
	if err != nil {
		back, _ := sortOut(reversed(ready), true)
		if again := s.restore(back); again != nil {
			err = fmt.Errorf("%w; some files were changed already, and trying again will finish", err)
		}
		end, err = opAbort, fmt.Errorf("cannot %s: %w", move.Op, err)
	}
	if failed := s.log(entry{Op: end}); failed != nil {
		s.loaded = false // the next use finishes it
		return errors.Join(err, failed)
	}
	os.Remove(s.path(busyFile))
	return err
}

func (s *Store) moveMessages() error {
	t := s.move.Turn
	stash := filepath.Join(s.path(redoFolder), fmt.Sprintf("%d-%d.jsonl", t.Number, t.Began))
	if s.move.Op == opUndo {
		return s.Conversation.TakeBack(t, stash)
	}
	return s.Conversation.PutBack(t, stash)
}

func (s *Store) recoverMove() error {
	if s.move == nil {
		return nil
	}
	text := fmt.Sprintf("finished an interrupted /%s", s.move.Op)
	changes, _ := s.plan(s.move)
	ready, conflicts := sortOut(changes, true)
	if err := s.finish(ready); err != nil {
		return err
	}
	if len(conflicts) > 0 {
		text += ", except for what has changed since: " + s.show(conflicts)
	}
	s.Warn(text)
	return nil
}

func (s *Store) show(paths []string) string {
	const most = 10
	var shown []string
	for _, path := range paths[:min(most, len(paths))] {
		shown = append(shown, s.Workspace.Show(path))
	}
	if len(paths) > most {
		shown = append(shown, "and "+strconv.Itoa(len(paths)-most)+" more")
	}
	return strings.Join(shown, ", ")
}
