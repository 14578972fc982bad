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
	"cell/internal/sys/workspace"
)

// mover undoes and redoes turns: their files, then git, then their messages.
type mover struct {
	ws           *workspace.Workspace
	log          *logbook
	archive      *archive
	conversation Conversation
	warn         func(text string)

	finished *Report // of a move that a crash cut short, until the person has seen it
}

// subject returns the record that m is about, and the change to git that m makes.
func (mv *mover) subject(m *move) (*record, *gitstate.Change) {
	if m.Redo {
		r := find(mv.log.Undone, m.Turn)
		return r, r.Git
	}
	r := find(mv.log.Done, m.Turn)
	return r, r.Git.Reversed()
}

// begin plans a move and, unless it must be refused, announces it and carries it out.
func (mv *mover) begin(ctx context.Context, m *move, mode Mode) (Report, error) {
	refusal := func(err error) error {
		return fmt.Errorf("cannot %s, so nothing was changed: %w", m.verb(), err)
	}
	r, git := mv.subject(m)
	if r.Expired && mode == Refuse && !m.Redo {
		return Report{}, &Obstacle{verb: m.verb()}
	}
	p := &planner{ws: mv.ws, shelf: mv.archive.shelf, record: r, redo: m.Redo, mode: mode}
	p.plan()
	var inGit []string
	var err error
	if git != nil {
		inGit, err = mv.archive.repo.Conflicts(ctx, git)
	}
	if err := cmp.Or(err, p.checkCopies()); err != nil {
		return Report{}, refusal(err)
	}
	conflicts := append(showAll(mv.ws, p.conflicts), inGit...)
	if len(conflicts) > 0 && mode == Refuse {
		return Report{}, &Obstacle{verb: m.verb(), conflicts: conflicts}
	}

	m.Trash, m.Force, m.Phases, m.Left = newTrashName(), mode == Force, p.phases, p.left
	if err := cmp.Or(ctx.Err(), os.MkdirAll(mv.log.dir.path(redoFolder), store.DirMode)); err != nil {
		return Report{}, refusal(err)
	}
	mv.log.dir.markBusy()
	defer mv.log.clearBusy()
	if err := mv.log.announce(entry{Op: opMove, Move: m}); err != nil {
		return Report{}, refusal(err)
	}
	return mv.finish(context.WithoutCancel(ctx))
}

// finish carries out the move that the journal announces, or rolls it back.
func (mv *mover) finish(ctx context.Context) (Report, error) {
	m := mv.log.move
	r, git := mv.subject(m)
	left, err := mv.runPasses(m)
	var gitDone, gitLeft []string
	touchedGit := err == nil && git != nil
	if touchedGit {
		gitDone, gitLeft, err = mv.archive.repo.Apply(ctx, git, m.Force)
		err = errors.Join(err, mv.archive.flush())
	}
	if err == nil {
		err = mv.moveMessages(m)
	}
	if err != nil {
		again := mv.rollBack(m)
		if touchedGit {
			_, _, failure := mv.archive.repo.Apply(ctx, git.Reversed(), false)
			again = errors.Join(again, failure)
		}
		mv.log.note(entry{Op: opAbort})
		if again != nil {
			return Report{}, fmt.Errorf("cannot %s: %w; it is half done, and what it took out is in %s (%w)",
				m.verb(), err, mv.archive.shelf.trash(m.Trash, "."), again)
		}
		return Report{}, fmt.Errorf("cannot %s, so nothing was changed: %w", m.verb(), err)
	}

	left = slices.Concat(m.Left, left)
	report := newReport(mv.ws, mv.archive.shelf, m, r, left)
	report.Git, report.Left = gitDone, slices.Concat(report.Left, gitLeft)
	done := entry{Op: opDone}
	for _, g := range left {
		if g.Why != movedButAltered {
			done.Skipped = append(done.Skipped, g.Path)
		}
	}
	mv.log.note(done)
	return report, nil
}

func (mv *mover) newRestorer(actions []action, trash string) *restorer {
	return &restorer{
		ws: mv.ws, shelf: mv.archive.shelf, actions: actions, trash: trash, unlocked: map[string]fs.FileMode{},
	}
}

func (mv *mover) runPasses(m *move) (left []gap, err error) {
	for m.passes < 2*len(m.Phases) {
		r := mv.newRestorer(m.Phases[m.passes/2], m.trashOf(m.passes/2))
		pass := r.takeOut
		if m.passes%2 == 1 {
			pass = r.putIn
		}
		if err := pass(); err != nil {
			return nil, err
		}
		left = append(left, r.left...)
		mv.log.note(entry{Op: opPass, Passes: m.passes + 1})
	}
	return left, nil
}

// rollBack reverses as much of a move as was made. It needs no room on the disk,
// since all that was taken out is moved back from the trash.
func (mv *mover) rollBack(m *move) (err error) {
	for phase := min(m.passes/2, len(m.Phases)-1); phase >= 0; phase-- {
		var actions []action
		for _, a := range m.Phases[phase] {
			back := action{Path: a.Path, From: a.To, To: a.From, Source: m.trashOf(phase)}
			back.aside = cmp.Or(a.Source, m.Trash+"-back")
			saved := mv.archive.shelf.trash(back.Source, a.Path)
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
		r := mv.newRestorer(actions, m.trashOf(phase))
		err = errors.Join(err, r.takeOut(), r.putIn())
		mv.log.note(entry{Op: opPass, Passes: 2 * phase})
	}
	return err
}

func (mv *mover) moveMessages(m *move) error {
	stash := filepath.Join(mv.log.dir.path(redoFolder), fmt.Sprintf("%d-%d.jsonl", m.Turn.Number, m.Turn.Began))
	if m.Redo {
		return mv.conversation.PutBack(m.Turn, stash)
	}
	return mv.conversation.TakeBack(m.Turn, stash)
}

// recover finishes the move that a crash cut short, if any.
func (mv *mover) recover(ctx context.Context) error {
	if mv.log.move == nil {
		return nil
	}
	text := "finished an interrupted /" + mv.log.move.verb()
	report, err := mv.finish(ctx)
	if err != nil {
		return err
	}
	if len(report.Left) > 0 {
		text += ", except for " + firstFew(report.Left)
	}
	report.Interrupted = true
	mv.finished = &report
	mv.warn(text)
	return nil
}

// takeFinished forgets the report that recover left, and returns it if it is of that kind.
func (mv *mover) takeFinished(redo bool) *Report {
	report := mv.finished
	mv.finished = nil
	if report == nil || report.Redo != redo {
		return nil
	}
	return report
}

func (mv *mover) dropRedo() error {
	mv.finished = nil
	mv.log.note(entry{Op: opForget})
	return os.RemoveAll(mv.log.dir.path(redoFolder))
}
