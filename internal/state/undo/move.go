package undo

import (
	"context"
	"errors"
	"fmt"
)

// The errors of an empty history.
var (
	ErrNoUndo = errors.New("nothing to undo")
	ErrNoRedo = errors.New("nothing to redo")
)

// Mode says what to do about a path that has changed since the turn.
type Mode int

// The modes.
const (
	Refuse Mode = iota // change nothing at all
	Skip               // leave that path
	Force              // put it right too, and keep what was there in the trash
)

// redoFolder holds the messages of the turns that were undone.
const redoFolder = "redo"

// move is an undo or a redo, fully planned.
type move struct {
	Turn   Turn       `json:"turn"`
	Redo   bool       `json:"redo,omitempty"`
	Force  bool       `json:"force,omitempty"`
	Trash  string     `json:"trash"`
	Phases [][]action `json:"phases,omitempty"`
	Left   []gap      `json:"left,omitempty"`

	passes int // how many have ended, at two a phase
}

func (m *move) verb() string {
	if m.Redo {
		return "redo"
	}
	return "undo"
}

func (m *move) trashOf(phase int) string {
	if phase == 0 {
		return m.Trash
	}
	return fmt.Sprintf("%s/~%d", m.Trash, phase+1)
}

// Latest returns the last turn that changed anything and is not undone.
func (s *Store) Latest(ctx context.Context) (t Turn, err error) {
	if !s.log.dir.has(JournalFile) {
		return t, nil
	}
	err = s.with(ctx, func() error {
		for _, r := range s.log.Done {
			if !r.empty() {
				t = r.Turn
			}
		}
		return nil
	})
	return t, err
}

// Finished returns, once, the report of an undo or a redo that a crash cut short
// and that was finished as the session opened. Whoever asks for it again has not
// asked for one more.
func (s *Store) Finished(redo bool) *Report {
	s.turnstile <- struct{}{}
	defer s.leave()
	return s.mover.takeFinished(redo)
}

// Undo takes a turn back, whether or not it changed any file. After an error
// nothing has changed, unless the error says otherwise.
func (s *Store) Undo(ctx context.Context, t Turn, mode Mode) (report Report, err error) {
	err = s.with(ctx, func() error {
		report, err = s.mover.begin(ctx, &move{Turn: t}, mode)
		return err
	})
	return report, err
}

// Redo reverses the last Undo.
func (s *Store) Redo(ctx context.Context, mode Mode) (report Report, err error) {
	if !s.log.dir.has(redoFolder) {
		return report, ErrNoRedo
	}
	err = s.with(ctx, func() error {
		if len(s.log.Undone) == 0 {
			return ErrNoRedo
		}
		report, err = s.mover.begin(ctx, &move{Turn: top(s.log.Undone).Turn, Redo: true}, mode)
		return err
	})
	return report, err
}

// DropRedo is for the start of a turn, after which nothing can be redone. What
// the undos took out stays in the trash.
func (s *Store) DropRedo(ctx context.Context) {
	if !s.log.dir.has(redoFolder) {
		return
	}
	err := s.with(context.WithoutCancel(ctx), s.mover.dropRedo)
	if err != nil {
		s.Warn("undo: " + err.Error())
	}
}
