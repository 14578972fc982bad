package app

import (
	"errors"
	"fmt"

	"cell/internal/state/config"
	"cell/internal/state/session"
	"cell/internal/sys/workspace"
)

// firstSession opens the session that the options ask for.
func (a *App) firstSession() (*session.Session, error) {
	o := a.options
	dir, err := workspace.Real(o.Dir)
	if err != nil {
		return nil, err
	}
	switch {
	case o.Session != "":
		id, err := a.Sessions.Find(o.Session)
		if err != nil {
			return nil, err
		}
		return a.Sessions.Open(id, dir)
	case o.Continue:
		if id := a.Sessions.Latest(dir); id != "" {
			return a.Sessions.Open(id, dir)
		}
		a.say(fmt.Sprintf("no session to continue in %s; starting a new one", dir))
	case o.Interactive && !o.New:
		if id := a.config.ActiveSessions[session.Key(dir)]; a.Sessions.Exists(id) {
			s, err := a.Sessions.Open(id, dir)
			if !errors.Is(err, session.ErrBusy) {
				return s, err
			}
			a.say(err.Error() + "; starting a new one")
		}
	}
	return a.Sessions.Create(dir)
}

// enter makes s the open session, and closes the one before. If it fails, it
// closes s instead.
func (a *App) enter(s *session.Session) error {
	next, err := a.newLive(s)
	if err != nil {
		return errors.Join(err, s.Close())
	}
	a.mu.Lock()
	previous := a.live
	a.live = next
	a.mu.Unlock()

	a.Log.Infof("sess", "open id=%s messages=%d", s.ID, len(s.Messages()))
	for _, warning := range s.Warnings {
		a.Warn(warning)
	}
	if previous != nil {
		return previous.close()
	}
	return nil
}

// remember makes the open session the one to resume in its directory. It waits
// for the session to hold something, so that opening cell and leaving again
// does not displace a real conversation.
func (a *App) remember(l *live) {
	l.remembered.Do(func() {
		l.MarkUsed()
		if !a.options.Interactive {
			return
		}
		err := config.Update(a.Root, func(c *config.Config) error {
			c.ActiveSessions[session.KeyOf(l.ID)] = l.ID
			return nil
		})
		if err != nil {
			a.Warn("this session will not be resumed by itself: " + err.Error())
		}
	})
}
