package app

import (
	"context"
	"errors"
	"slices"
	"sync"

	"cell/internal/agent"
	"cell/internal/chat"
	"cell/internal/state/config"
	"cell/internal/state/session"
	"cell/internal/sys/workspace"
	"cell/internal/team"
	"cell/internal/tool"
)

// Session is one live conversation, with the parts that last as long as it does.
// Its methods may be called from any goroutine.
type Session struct {
	ID, Dir   string
	Stored    *session.Session
	Workspace *workspace.Workspace

	Main         *Agent
	Approvals    *Approvals
	Backgrounds  *Backgrounds
	Commands     *Commands
	Guide        *Guide
	History      *History
	Hooks        *Hooks
	Hosts        *Hosts
	Instructions *Instructions
	Notices      *Notices
	Servers      *Servers
	Spending     *Spending
	Storage      *Storage
	Team         *team.Team
	Trust        *Trust
	Waker        *Waker

	app        *App
	busy       busy
	remembered sync.Once
}

func (a *App) newSession(ctx context.Context, stored *session.Session) (*Session, error) {
	s := &Session{ID: stored.ID, Dir: stored.Dir, Stored: stored, app: a}
	ws, err := workspace.New(workspace.Options{
		Dir: stored.Dir, Added: a.options.Added, Home: a.Home,
		DataRoot: a.Root, Output: stored.Output(), Archives: stored.ArchivePath(""), Globs: a.Config().ProtectedPaths,
		Denied: func(path string) bool { return s.Trust.denies(path) },
	})
	if err != nil {
		return nil, err
	}
	s.Workspace = ws
	s.Instructions = newInstructions(s)
	s.Trust = openTrust(s)
	s.Approvals = newApprovals(s)
	s.Hooks = newHooks(ctx, s)
	s.Hosts = newHosts(s)
	s.Spending = &Spending{session: s}
	s.Backgrounds = newBackgrounds(s)
	s.Guide = newGuide(s)
	s.Commands = &Commands{session: s}
	if err := s.Trust.begin(); err != nil {
		return nil, err
	}
	s.Waker = newWaker(s)
	s.Team = openTeam(s)
	s.Servers = openServers(s)
	s.History = openHistory(ctx, s)
	s.Storage = openStorage(s)
	s.Notices = openNotices(ctx, s)
	s.Main = s.NewAgent(agent.Spec{
		Workspace: ws, Transcript: stored.Transcript, Inbox: s.Notices.inbox, Model: a.modelOfTurn,
		Tools: slices.Concat([]tool.Tool{s.delegateTool()}, s.Servers.tools(), []tool.Tool{s.Notices.tool()}),
	})
	return s, nil
}

// close ends the session. reason is for its hooks.
func (s *Session) close(reason string) error {
	s.busy.close()
	s.Notices.stopWatching()
	s.Team.Close()
	s.Hooks.close(reason)
	s.Storage.settle(context.Background()) // for what was stored outside any turn
	return errors.Join(s.Servers.mcp.Close(), s.Main.Close(), s.Stored.Close())
}

// Clear archives the conversation and empties it. It returns the archive's name,
// or "" if there was nothing to keep.
func (s *Session) Clear() (archive string, err error) {
	err = s.holdAlone("/clear", func() (err error) {
		s.Main.inbox.DropNotes()
		history := s.Stored.History()
		if !slices.ContainsFunc(history, func(m *chat.Message) bool { return m.Role != chat.System }) {
			return nil
		}
		s.Hooks.cleared()
		archive, err = s.Stored.Archive()
		if err != nil {
			return err
		}
		// The system message stays to carry the count of turns, which undo goes by.
		system := &chat.Message{Role: chat.System, Turn: s.Stored.Turn()}
		if first := history[0]; first.Role == chat.System {
			system.Content, system.Setup, system.Time = first.Content, first.Setup, first.Time
		}
		s.Main.files.Forget()
		return errors.Join(s.Stored.Replace([]*chat.Message{system}), s.Stored.ClearInterruption())
	})
	return archive, err
}

// Compact summarises the conversation, and reports what that freed.
func (s *Session) Compact(ctx context.Context) (report string, err error) {
	err = s.Hold("/compact", func() error {
		loop, err := s.Main.loop(ctx)
		if err != nil {
			return err
		}
		defer s.app.saveUsage()
		s.Spending.begin()
		report, err = loop.Compact(ctx, s.Stored.Interruption() != "")
		return err
	})
	return report, err
}

// remember makes this the session to resume in its directory. It is called once
// the session holds something, so that opening cell and leaving again does not
// displace a real conversation.
func (s *Session) remember() {
	s.remembered.Do(func() {
		s.Stored.MarkUsed()
		if !s.app.options.Interactive {
			return
		}
		err := config.Update(s.app.Root, func(c *config.Config) error {
			c.ActiveSessions[session.KeyOf(s.ID)] = s.ID
			return nil
		})
		if err != nil {
			s.app.Warn("this session will not be resumed by itself: " + err.Error())
		}
	})
}
