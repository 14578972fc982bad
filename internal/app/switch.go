package app

import (
	"context"
	"errors"

	"cell/internal/state/config"
	"cell/internal/state/session"
)

// NewSession leaves the open session for a new one in the same directory.
func (a *App) NewSession(ctx context.Context) error {
	return a.leave(ctx, "/new", func(s *Session) (*session.Session, error) { return a.Sessions.Create(s.Dir) })
}

// Fork continues in a copy of the conversation.
func (a *App) Fork(ctx context.Context) error {
	return a.leave(ctx, "/fork", func(s *Session) (*session.Session, error) {
		release, err := s.History.store.HoldShelf(ctx) // or a clean-up might overlook the copy of the journal
		if err != nil {
			return nil, err
		}
		defer release()
		return s.Stored.Fork(undoFolder)
	})
}

// Switch opens the session whose id starts or ends with part, and follows its directory.
func (a *App) Switch(ctx context.Context, part string) error {
	id, err := a.Sessions.Find(part)
	if err != nil || id == a.Session().ID {
		return err
	}
	return a.leave(ctx, "/session", func(s *Session) (*session.Session, error) { return a.Sessions.Open(id, s.Dir) })
}

// RemoveSession deletes a session and its usage record, and returns its id. For
// the open one, it first starts a new session.
func (a *App) RemoveSession(ctx context.Context, part string) (string, error) {
	id, err := a.Sessions.Find(part)
	if err != nil {
		return "", err
	}
	if id == a.Session().ID {
		if err := a.NewSession(ctx); err != nil {
			return "", err
		}
	}
	if err := a.Sessions.Remove(id); err != nil {
		return "", err
	}
	return id, a.Usage.Prune(a.Sessions.Exists)
}

// leave moves to the session that open returns. The person chose
// it, so it becomes the one to resume.
func (a *App) leave(ctx context.Context, command string, open func(*Session) (*session.Session, error)) error {
	s := a.Session()
	return s.holdAlone(command, func() error {
		if err := s.Backgrounds.confirmEnd(ctx, command); err != nil {
			return err
		}
		next, err := open(s)
		if err != nil {
			return err
		}
		if err := a.enter(ctx, next, command); err != nil {
			return err
		}
		a.Session().remember()
		if command != "/fork" && a.Config().Planning.Toggled {
			a.Settings.Use((*config.Config).TogglePlan)
			a.say("the mode is " + string(a.Config().Mode) + " again")
		}
		return nil
	})
}

// enter makes stored the open session, and closes the one before. If it fails,
// it closes stored instead. command is the one that asked for it, if any.
func (a *App) enter(ctx context.Context, stored *session.Session, command string) error {
	next, err := a.newSession(ctx, stored)
	if err != nil {
		return errors.Join(err, stored.Close())
	}
	reason := "resume"
	switch command {
	case "/new":
		reason = "clear"
	case "/fork":
		next.Hooks.begin("fork")
	}
	previous := a.session.Swap(next)

	a.Log.Infof("sess", "open id=%s messages=%d", stored.ID, len(stored.Messages()))
	for _, warning := range stored.Warnings {
		a.Warn(warning)
	}
	if previous != nil {
		return previous.close(reason)
	}
	return nil
}
