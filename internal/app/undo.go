package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/chat"
	"cell/internal/state/session"
	"cell/internal/state/undo"
	"cell/internal/tool"
)

const undoFolder = "undo"

func (a *App) newUndo(l *live) *undo.Store {
	return undo.New(undo.Options{
		Dir: filepath.Join(l.Folder, undoFolder), Workspace: l.workspace, Conversation: turns{l.Session}, Warn: a.warnOnce,
	})
}

// Undo takes back the last turn. If its messages are gone into a summary or an
// archive, it takes back the files of the last turn that changed any, and told
// says that the model was told instead.
func (a *App) Undo() (report undo.Report, told bool, err error) {
	err = a.replace("/undo", func(l *live) (err error) {
		turn, _, whole := turns{l.Session}.last()
		if told = !whole; told {
			turn = undo.Turn{}
		}
		l.kit.files.Forget()
		report, err = l.undo.Undo(turn)
		return err
	})
	return report, told, err
}

// Redo reverses the last Undo, if no turn has begun since.
func (a *App) Redo() (report undo.Report, err error) {
	err = a.replace("/redo", func(l *live) (err error) {
		l.kit.files.Forget()
		report, err = l.undo.Redo()
		return err
	})
	return report, err
}

// Diff returns what the session has changed, as a unified diff.
func (a *App) Diff() (string, error) { return a.current().undo.Diff() }

// watch makes a plan note what it changes, under the main agent's current turn.
func (l *live) watch(plan *tool.Plan) {
	run, command := plan.Run, plan.Command
	if plan.Write == nil && (command == nil || command.Background || command.Where == tool.Scratch) {
		return
	}
	plan.Run = func(ctx context.Context, rt tool.Runtime) (result tool.Result, err error) {
		turn, _, _ := turns{l.Session}.last()
		call := func() { result, err = run(ctx, rt) }
		if plan.Write == nil {
			l.undo.Command(turn, call)
			return result, err
		}
		change, err := plan.Write.Change()
		if err != nil || change == nil {
			return run(ctx, rt)
		}
		if err := l.undo.Write(turn, change, call); err != nil {
			return result, err
		}
		return result, err
	}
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
	note.Ref = fmt.Sprintf("%s-%d", verb, t.Number)
	if messages := c.Messages(); len(messages) > 0 && messages[len(messages)-1].Ref == note.Ref {
		return nil
	}
	return errors.Join(c.Append(note), c.Sync())
}
