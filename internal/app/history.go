package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/gate"
	"cell/internal/safety/gate/script"
	"cell/internal/state/session"
	"cell/internal/state/undo"
	"cell/internal/tool"
)

const undoFolder = "undo"

// History takes a session's turns back, and brings them again.
type History struct {
	session *Session
	turns   turns
	store   *undo.Store
	job     atomic.Pointer[undo.Turn] // the last job that the user started
}

func openHistory(ctx context.Context, s *Session) *History {
	h := &History{session: s, turns: turns{s.Stored}}
	h.store = undo.New(undo.Options{
		Dir: filepath.Join(s.Stored.Folder, undoFolder), Workspace: s.Workspace, Environ: s.app.Environ,
		Conversation: withJobs{h.turns, s}, Warn: s.app.warnOnce,
	})
	if err := h.store.Recover(ctx); err != nil {
		s.app.Warn("undo: " + err.Error())
	}
	return h
}

// Report is what an undo or a redo did.
type Report struct {
	undo.Report
	// Told says that the turn's messages are gone into a summary or an archive. So
	// only its files were taken back, and the model was told.
	Told bool
}

// Step is [History.Undo] or [History.Redo].
type Step func(context.Context, undo.Mode) (Report, error)

// Undo takes back the last turn, or a job that the user has run since.
func (h *History) Undo(ctx context.Context, mode undo.Mode) (report Report, err error) {
	err = h.step("/undo", &report, func() error {
		changed, err := h.store.Latest(ctx)
		if err != nil {
			return err
		}
		turn, _, whole := h.turns.last()
		switch {
		case changed.Job != "" && changed.Began >= turn.Began:
			turn = changed
		case !whole && changed == undo.Turn{}:
			return undo.ErrNoUndo
		case !whole:
			turn, report.Told = changed, true
		}
		report.Report, err = h.store.Undo(ctx, turn, mode)
		return err
	})
	return report, err
}

// Redo reverses the last Undo, if no turn has begun since.
func (h *History) Redo(ctx context.Context, mode undo.Mode) (report Report, err error) {
	err = h.step("/redo", &report, func() (err error) {
		report.Report, err = h.store.Redo(ctx, mode)
		return err
	})
	return report, err
}

// step calls take, unless the person is only asking again for what a crash cut short.
func (h *History) step(command string, report *Report, take func() error) error {
	return h.session.holdAlone(command, func() error {
		h.session.Main.files.Forget()
		h.job.Store(nil)
		if finished := h.store.Finished(command == "/redo"); finished != nil {
			report.Report = *finished
			return nil
		}
		return take()
	})
}

// Diff returns what the session has changed at or below a resolved path, or given none, anywhere.
func (h *History) Diff(ctx context.Context, path string) (string, error) {
	return h.store.Diff(ctx, path)
}

// Changes returns all that the session has changed, file by file.
func (h *History) Changes(ctx context.Context) (undo.Changes, error) { return h.store.Changes(ctx, "") }

// BeginJob makes a job that the user runs, or the inline commands of a /command, a step of
// its own, which lasts until the next turn. During a turn it is part of that turn.
func (h *History) BeginJob(ctx context.Context, id string) {
	if !h.session.busy.inTurn() {
		h.store.DropRedo(ctx)
		h.job.Store(&undo.Turn{Number: h.turns.Turn(), Began: time.Now().UnixMilli(), Job: id})
	}
}

// current is the step that a change counts towards.
func (h *History) current() undo.Turn {
	turn, _, _ := h.turns.last()
	if job := h.job.Load(); job != nil && job.Began > turn.Began {
		return *job
	}
	return turn
}

// record is the wrapper that notes what a call changes.
func (h *History) record(ctx context.Context, c *call.Call, next call.Next) (result tool.Result, failure error) {
	run := func() { result, failure = next() }
	command := c.Plan.Effects.Command
	changes, err := c.Plan.Effects.Changes()
	switch {
	case command != nil && !command.Background && command.Where != effect.Scratch:
		files := gate.Read(h.session.Workspace, command).Files()
		err = h.store.Command(ctx, h.current(), command.Line, files, run)
	case err == nil && len(changes) > 0:
		err = h.store.Write(ctx, h.current(), changes, run)
	default:
		return next() // which meets any error again, and words it for the model
	}
	if err != nil {
		return tool.Result{}, err
	}
	return result, failure
}

// recordUnconfined is record for an agent in a private view, from which only a
// command that has no jail can reach the workspace.
func (h *History) recordUnconfined(
	ctx context.Context, c *call.Call, next call.Next,
) (result tool.Result, failure error) {
	command := c.Plan.Effects.Command
	if command == nil || command.Background || command.Where != effect.Unconfined {
		return next()
	}
	err := h.store.Command(ctx, h.current(), command.Line, script.Files{}, func() { result, failure = next() })
	return result, cmp.Or(err, failure)
}

// turns is a session as an [undo.Conversation].
type turns struct{ *session.Session }

// last returns the last turn, the index of the message that opens it, and
// whether all its messages are still there.
func (c turns) last() (t undo.Turn, at int, whole bool) {
	whole = true
	for i, m := range slices.Backward(c.Messages()) {
		whole = whole && m.Kind != chat.KindSummary
		if m.Typed() && m.Kind != chat.KindSteering {
			return undo.Turn{Number: m.Turn, Began: m.Time.UnixMilli()}, i, whole
		}
	}
	return undo.Turn{Number: c.Turn()}, 0, false
}

func (c turns) TakeBack(t undo.Turn, stash string) error {
	if t.Job != "" {
		return c.tell("undo", t, "The user undid the job "+t.Job+": the files it changed are as they were before it.")
	}
	last, at, whole := c.last()
	if last != t || !whole {
		if _, err := os.Stat(stash); err == nil {
			return nil // done before a crash
		}
		return c.tell("undo", t, "The user undid an earlier turn: the files it changed are as they were before it.")
	}
	messages := c.Messages()
	kept, taken := slices.Clone(messages[:at]), []*chat.Message(nil)
	for _, m := range messages[at:] {
		if m.Role == chat.System || m.Kind == chat.KindSkill {
			kept = append(kept, m)
		} else {
			taken = append(taken, m)
		}
	}
	if err := errors.Join(session.Save(stash, taken), c.ClearInterruption()); err != nil {
		return err
	}
	return c.Replace(kept)
}

func (c turns) PutBack(t undo.Turn, stash string) error {
	if t.Job != "" {
		return c.tell("redo", t, "The user redid the job "+t.Job+": its changes to files are back.")
	}
	last, _, whole := c.last()
	switch taken, err := session.Read(stash); {
	case last == t && whole: // done before a crash
	case errors.Is(err, fs.ErrNotExist):
		return c.tell("redo", t, "The user redid the turn that was undone: its changes to files are back.")
	case err != nil:
		return err
	default:
		if err := c.Replace(slices.Concat(c.Messages(), taken)); err != nil {
			return err
		}
	}
	os.Remove(stash)
	return nil
}

// tell gives the model a note about a turn whose messages cannot move.
func (c turns) tell(verb string, t undo.Turn, text string) error {
	note := chat.Note(fmt.Sprintf("%s (It was turn %d of %d.) Read a file again before you rely on it.", text, t.Number, c.Turn()))
	note.Ref = fmt.Sprintf("%s-%d%s", verb, t.Number, t.Job)
	if messages := c.Messages(); len(messages) > 0 && messages[len(messages)-1].Ref == note.Ref {
		return nil
	}
	return errors.Join(c.Append(note), c.Sync())
}
