package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/state/undo/gitstate"
	"cell/internal/state/undo/snapshot"
	"cell/internal/sys/store"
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
	if !s.has(JournalFile) {
		return t, nil
	}
	err = s.with(ctx, func() error {
		for _, r := range s.Done {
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
	report := s.finished
	s.finished = nil
	if report == nil || report.Redo != redo {
		return nil
	}
	return report
}

// Undo takes a turn back, whether or not it changed any file. After an error
// nothing has changed, unless the error says otherwise.
func (s *Store) Undo(ctx context.Context, t Turn, mode Mode) (report Report, err error) {
	err = s.with(ctx, func() error {
		report, err = s.begin(ctx, &move{Turn: t}, mode)
		return err
	})
	return report, err
}

// Redo reverses the last Undo.
func (s *Store) Redo(ctx context.Context, mode Mode) (report Report, err error) {
	if !s.has(redoFolder) {
		return report, ErrNoRedo
	}
	err = s.with(ctx, func() error {
		if len(s.Undone) == 0 {
			return ErrNoRedo
		}
		report, err = s.begin(ctx, &move{Turn: top(s.Undone).Turn, Redo: true}, mode)
		return err
	})
	return report, err
}

// DropRedo is for the start of a turn, after which nothing can be redone. What
// the undos took out stays in the trash.
func (s *Store) DropRedo(ctx context.Context) {
	if !s.has(redoFolder) {
		return
	}
	err := s.with(context.WithoutCancel(ctx), func() error {
		s.finished = nil
		s.note(entry{Op: opForget})
		return os.RemoveAll(s.path(redoFolder))
	})
	if err != nil {
		s.Warn("undo: " + err.Error())
	}
}

// subject returns the record that m is about, and the change to git that m makes.
func (s *Store) subject(m *move) (*record, *gitstate.Change) {
	if m.Redo {
		r := find(s.Undone, m.Turn)
		return r, r.Git
	}
	r := find(s.Done, m.Turn)
	return r, r.Git.Reversed()
}

func (s *Store) begin(ctx context.Context, m *move, mode Mode) (Report, error) {
	refusal := func(err error) error {
		return fmt.Errorf("cannot %s, so nothing was changed: %w", m.verb(), err)
	}
	r, git := s.subject(m)
	if r.Expired && mode == Refuse && !m.Redo {
		return Report{}, refusal(errors.New("the turn's copies of files have expired; /undo skip takes back its messages alone"))
	}
	p := &planner{Store: s, record: r, redo: m.Redo, mode: mode}
	p.plan()
	var inGit []string
	var err error
	if git != nil {
		inGit, err = s.repo.Conflicts(ctx, git)
	}
	if err := cmp.Or(err, p.checkCopies()); err != nil {
		return Report{}, refusal(err)
	}
	if conflicts := append(s.showAll(p.conflicts), inGit...); len(conflicts) > 0 && mode == Refuse {
		return Report{}, refusal(fmt.Errorf("%s also changed outside the turn. /%s skip leaves those as they are, "+
			"and /%[2]s force puts them right too and keeps what is there now", firstFew(conflicts), m.verb()))
	}

	m.Trash, m.Force, m.Phases, m.Left = newTrashName(), mode == Force, p.phases, p.left
	if err := cmp.Or(ctx.Err(), os.MkdirAll(s.path(redoFolder), store.DirMode)); err != nil {
		return Report{}, refusal(err)
	}
	s.markBusy()
	defer s.clearBusy()
	if err := s.announce(entry{Op: opMove, Move: m}); err != nil {
		return Report{}, refusal(err)
	}
	return s.finish(context.WithoutCancel(ctx))
}

// finish carries out the move that the journal announces, or rolls it back.
func (s *Store) finish(ctx context.Context) (Report, error) {
	m := s.move
	r, git := s.subject(m)
	left, err := s.runPasses(m)
	var gitDone, gitLeft []string
	touchedGit := err == nil && git != nil
	if touchedGit {
		gitDone, gitLeft, err = s.repo.Apply(ctx, git, m.Force)
		err = errors.Join(err, s.flush())
	}
	if err == nil {
		err = s.moveMessages(m)
	}
	if err != nil {
		again := s.rollBack(m)
		if touchedGit {
			_, _, failure := s.repo.Apply(ctx, git.Reversed(), false)
			again = errors.Join(again, failure)
		}
		s.note(entry{Op: opAbort})
		if again != nil {
			return Report{}, fmt.Errorf("cannot %s: %w; it is half done, and what it took out is in %s (%w)",
				m.verb(), err, s.shelf.trash(m.Trash, "."), again)
		}
		return Report{}, fmt.Errorf("cannot %s, so nothing was changed: %w", m.verb(), err)
	}

	left = slices.Concat(m.Left, left)
	report := s.report(m, r, left)
	report.Git, report.Left = gitDone, slices.Concat(report.Left, gitLeft)
	done := entry{Op: opDone}
	for _, g := range left {
		if g.Why != movedButAltered {
			done.Skipped = append(done.Skipped, g.Path)
		}
	}
	s.note(done)
	return report, nil
}

func (s *Store) newRestorer(actions []action, trash string) *restorer {
	return &restorer{Store: s, actions: actions, trash: trash, unlocked: map[string]fs.FileMode{}}
}

func (s *Store) runPasses(m *move) (left []gap, err error) {
	for m.passes < 2*len(m.Phases) {
		r := s.newRestorer(m.Phases[m.passes/2], m.trashOf(m.passes/2))
		pass := r.takeOut
		if m.passes%2 == 1 {
			pass = r.putIn
		}
		if err := pass(); err != nil {
			return nil, err
		}
		left = append(left, r.left...)
		s.note(entry{Op: opPass, Passes: m.passes + 1})
	}
	return left, nil
}

// rollBack reverses as much of a move as was made. It needs no room on the disk,
// since all that was taken out is moved back from the trash.
func (s *Store) rollBack(m *move) (err error) {
	for phase := min(m.passes/2, len(m.Phases)-1); phase >= 0; phase-- {
		var actions []action
		for _, a := range m.Phases[phase] {
			back := action{Path: a.Path, From: a.To, To: a.From, Source: m.trashOf(phase), aside: cmp.Or(a.Source, m.Trash+"-back")}
			saved := s.shelf.trash(back.Source, a.Path)
			if a.From.folder() || a.From.absent() && !a.Force {
				back.Source = "" // the trash has such a folder only as the parent of what was in it
			} else if a.Force && a.From.Mover == "" && exists(saved) {
				back.To = state{State: snapshot.Look(saved, snapshot.State{})}
			}
			if phase == m.passes/2 && m.passes%2 == 0 { // nothing was put in yet
				back.From = state{}
			}
			actions = append(actions, back)
		}
		r := s.newRestorer(actions, m.trashOf(phase))
		err = errors.Join(err, r.takeOut(), r.putIn())
		s.note(entry{Op: opPass, Passes: 2 * phase})
	}
	return err
}

func (s *Store) moveMessages(m *move) error {
	stash := filepath.Join(s.path(redoFolder), fmt.Sprintf("%d-%d.jsonl", m.Turn.Number, m.Turn.Began))
	if m.Redo {
		return s.Conversation.PutBack(m.Turn, stash)
	}
	return s.Conversation.TakeBack(m.Turn, stash)
}

func (s *Store) recoverMove(ctx context.Context) error {
	if s.move == nil {
		return nil
	}
	text := "finished an interrupted /" + s.move.verb()
	report, err := s.finish(ctx)
	if err != nil {
		return err
	}
	if len(report.Left) > 0 {
		text += ", except for " + firstFew(report.Left)
	}
	report.Interrupted = true
	s.finished = &report
	s.Warn(text)
	return nil
}
