package app

import (
	"errors"
	"fmt"
	"slices"

	"cell/internal/chat"
	"cell/internal/state/session"
)

// replace is [App.hold] for a change that a running team must not see.
func (a *App) replace(job string, change func(*live) error) error {
	return a.hold(job, func(l *live) error {
		if id := l.team.Running(); id != "" {
			return fmt.Errorf("the team %s is running; wait for it, or use /teamworks stop %[1]s", id)
		}
		return change(l)
	})
}

// hold runs change while nothing else uses the conversation.
func (a *App) hold(job string, change func(*live) error) error {
	release, err := a.claim(job)
	if err != nil {
		return err
	}
	defer release()
	return change(a.current())
}

// NewSession leaves the open session for a new one in the same directory.
func (a *App) NewSession() error {
	return a.replace("/new", func(l *live) error { return a.move(a.Sessions.Create(l.Dir)) })
}

// Fork continues in a copy of the conversation.
func (a *App) Fork() error {
	return a.replace("/fork", func(l *live) error { return a.move(l.Fork(undoFolder)) })
}

// Switch opens the session whose id starts with prefix, and follows its directory.
func (a *App) Switch(prefix string) error {
	return a.replace("/session", func(l *live) error {
		id, err := a.Sessions.Find(prefix)
		if err != nil || id == l.ID {
			return err
		}
		return a.move(a.Sessions.Open(id, l.Dir))
	})
}

// move enters a session that the person chose, which is then the one to resume.
func (a *App) move(s *session.Session, err error) error {
	if err == nil {
		err = a.enter(s)
	}
	if err == nil {
		a.remember(a.current())
	}
	return err
}

// RemoveSession deletes a session and its usage record, and returns its id. For
// the open one, it first starts a new session.
func (a *App) RemoveSession(prefix string) (id string, err error) {
	if id, err = a.Sessions.Find(prefix); err != nil {
		return "", err
	}
	if id == a.Session().ID {
		if err := a.NewSession(); err != nil {
			return "", err
		}
	}
	if err := a.Sessions.Remove(id); err != nil {
		return "", err
	}
	return id, a.Usage.Prune(a.Sessions.Exists)
}

// Clear archives the conversation and empties it. It returns the archive's name,
// or "" if there was nothing to keep.
func (a *App) Clear() (archive string, err error) {
	err = a.replace("/clear", func(l *live) error {
		history := l.History()
		if !slices.ContainsFunc(history, func(m *chat.Message) bool { return m.Role != chat.System }) {
			return nil
		}
		if archive, err = l.Archive(); err != nil {
			return err
		}
		// The system message stays to carry the count of turns, which undo goes by.
		system := &chat.Message{Role: chat.System, Turn: l.Turn()}
		if history[0].Role == chat.System {
			system.Content, system.Setup, system.Time = history[0].Content, history[0].Setup, history[0].Time
		}
		l.kit.files.Forget()
		return errors.Join(l.Replace([]*chat.Message{system}), l.ClearInterruption())
	})
	return archive, err
}
