package app

import (
	"errors"
	"sync"

	"cell/internal/agent/prompt"
	"cell/internal/state/session"
	"cell/internal/state/undo"
	"cell/internal/sys/workspace"
	"cell/internal/team"
	"cell/internal/team/tw"
	"cell/internal/tool/files"
)

// live is an open session, with the parts that last as long as it does.
type live struct {
	*session.Session
	workspace *workspace.Workspace
	locks     *files.Locks
	kit       *kit // the main agent's
	inbox     *inbox
	undo      *undo.Store
	team      *team.Team
	servers   *servers
	guidance  func() prompt.Guidance

	remembered   sync.Once
	stopWatching func() // for notices
}

func (a *App) newLive(s *session.Session) (*live, error) {
	ws, err := workspace.New(workspace.Options{
		Dir: s.Dir, Added: a.options.Added, Home: a.Home,
		DataRoot: a.Root, Output: s.Output(), Globs: a.Config().ProtectedPaths,
	})
	if err != nil {
		return nil, err
	}
	l := &live{Session: s, workspace: ws, locks: new(files.Locks), inbox: &inbox{session: s.ID, sink: a.options.Sink}}
	l.kit = a.newKit(l, l.inbox)
	l.guidance = a.newGuidance(ws)
	l.undo = a.newUndo(l)
	l.team = a.openTeam(l)
	l.kit.tools = append(l.kit.tools, tw.Tool{Team: l.team})
	l.servers = a.openServers(l)
	if err := l.undo.Recover(); err != nil {
		a.Warn("undo: " + err.Error())
	}
	a.joinBus(l)
	return l, nil
}

func (l *live) close() error {
	l.stopWatching()
	l.team.Close()
	return errors.Join(l.servers.Close(), l.kit.close(), l.Close())
}
