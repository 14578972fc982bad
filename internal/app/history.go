package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/safety/effect"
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
}

func openHistory(s *Session) *History {
	h := &History{session: s, turns: turns{s.Stored}}
	h.store = undo.New(undo.Options{
		Dir: filepath.Join(s.Stored.Folder, undoFolder), Workspace: s.Workspace, Conversation: h.turns, Warn: s.app.warnOnce,
	})
	if err := h.store.Recover(); err != nil {
		s.app.Warn("undo: " + err.Error())
	}
	return h
}

// Undo takes back the last turn. If its messages are gone into a summary or an
// archive, it takes back the files of the last turn that changed any, and told
// says that the model was told instead.
func (h *History) Undo() (report undo.Report, told bool, err error) {
	err = h.session.holdAlone("/undo", func() (err error) {
		turn, _, whole := h.turns.last()
		if !whole {
			turn, told = undo.Turn{}, true
		}
		h.session.Main.files.Forget()
		report, err = h.store.Undo(turn)
		return err
	})
	return report, told, err
}

// Redo reverses the last Undo, if no turn has begun since.
func (h *History) Redo() (report undo.Report, err error) {
	err = h.session.holdAlone("/redo", func() (err error) {
		h.session.Main.files.Forget()
		report, err = h.store.Redo()
		return err
	})
	return report, err
}

// Diff returns what the session has changed, as a unified diff.
func (h *History) Diff() (string, error) { return h.store.Diff() }

// record is the wrapper that notes what a call changes, under the main agent's latest turn.
func (h *History) record(_ context.Context, c *call.Call, next call.Next) (result tool.Result, err error) {
	effects := &c.Plan.Effects
	changes, err := effects.Changes()
	watched := effects.Command != nil && !effects.Command.Background && effects.Command.Where != effect.Scratch
	if err != nil || len(changes) == 0 && !watched {
		return next() // which meets the same error, and words it for the model
	}
	turn, _, _ := h.turns.last()
	run := func() { result, err = next() }
	if watched {
		h.store.Command(turn, run)
	} else if err := h.store.Write(turn, changes, run); err != nil {
		return tool.Result{}, err
	}
	return result, err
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
