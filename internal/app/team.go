package app

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"cell/internal/agent"
	"cell/internal/agent/call"
	"cell/internal/agent/inbox"
	"cell/internal/chat"
	"cell/internal/safety/effect"
	"cell/internal/safety/jail"
	"cell/internal/state/notice"
	"cell/internal/state/session"
	"cell/internal/state/undo"
	"cell/internal/team"
	"cell/internal/team/tw"
	"cell/internal/tool"
)

func openTeam(s *Session) *team.Team {
	a := s.app
	t, err := team.Open(team.Options{
		Folder: s.Stored.Folder, Workspace: s.Workspace, Config: a.Config, Models: a.Models,
		Notices: a.Bus.Box(s.ID), Leases: &a.leases, Views: &a.views, Log: a.Log, Supervisor: supervisor{s},
		Environ: a.Environ, Kinds: s.Instructions.kinds, WarnOnce: a.warnOnce,
	})
	if err != nil {
		a.Warn(err.Error())
	}
	return t
}

func (s *Session) delegateTool() tool.Tool {
	return tw.Tool{Team: s.Team, HasAgents: func() bool { return len(s.Instructions.Agents()) > 0 }}
}

// supervisor is a session as its team sees it.
type supervisor struct{ session *Session }

func (s supervisor) NewAgent(spec agent.Spec) team.Agent { return s.session.NewAgent(spec) }

func (s supervisor) NewInbox(name string) *inbox.Inbox {
	return inbox.New(chat.Source{Session: s.session.ID, Agent: name}, s.session.app.options.Sink, nil)
}

func (s supervisor) Check(ctx context.Context, id, command string) team.Checked {
	runner := s.session.Main.calls
	runner.Source.Agent, runner.Sink = id, nil
	runner.Wrappers = []call.Wrapper{s.session.History.record}
	outcome := runner.Run(ctx, call.NewRequest("check_"+rand.Text(), "exec", untimed(command)))
	return team.Checked{Output: outcome.Body, Passed: !outcome.Result.IsError, Refused: outcome.Err != nil}
}

func (s supervisor) Step() int64 { return s.session.History.current().Began }

func (s supervisor) Jail() jail.Options { return s.session.Main.places.jailOptions(effect.Scratch) }

func (s supervisor) Merge(ctx context.Context, child string, merge tool.Tool, checks agent.Checks) error {
	runner := s.session.Main.calls
	runner.Source.Agent, runner.Tools = child, tool.NewBox(merge)
	runner.Adviser = nil // hooks have seen each of the child's calls
	runner.Checks = checks(call.Gate(s.session.Approvals.newGate(s.session.Workspace, true)))
	runner.Wrappers = []call.Wrapper{s.session.History.record}
	return runner.Run(ctx, call.NewRequest("merge_"+rand.Text(), merge.Spec().Name, struct{}{})).Err
}

func (s supervisor) Announce(from, topic, body string) {
	id, err := s.session.Notices.Box.Send(notice.Notice{From: from, Topic: topic, Body: notice.Fit(body)})
	if err != nil {
		s.session.app.Log.Warnf("notice", "from=%s topic=%s: %v", from, topic, err)
	}
	s.session.Notices.jobs.add(notice.Notice{ID: id, From: from, Topic: topic})
	if topic == "job" || topic == "gate" { // a job may end between turns
		s.session.app.saveUsage()
		s.session.Backgrounds.signal()
		s.session.Waker.announced(strings.TrimPrefix(from, "teamwork/"), id)
	}
}

func (s supervisor) Reported(id string, toModel bool) {
	notices := s.session.Notices
	if err := notices.Box.Withdraw(notices.jobs.stale(id, toModel)); err != nil {
		s.session.app.Log.Warnf("notice", "job=%s: %v", id, err)
	}
}

func (s supervisor) Conversation() []*chat.Message { return s.session.Stored.History() }

func (s supervisor) Remember() { s.session.remember() }

func (s supervisor) Siblings() (folders []string) {
	sessions := s.session.app.Sessions
	for _, id := range slices.Backward(sessions.IDs(session.KeyOf(s.session.ID))) {
		if id != s.session.ID {
			folders = append(folders, sessions.Folder(id))
		}
	}
	return folders
}

// withJobs is a conversation whose jobs follow it through an undo and a redo.
type withJobs struct {
	undo.Conversation
	session *Session
}

func (c withJobs) TakeBack(t undo.Turn, stash string) error {
	if err := c.Conversation.TakeBack(t, stash); err != nil {
		return err
	}
	c.warn(c.session.Team.Undone(t.Began))
	return nil
}

func (c withJobs) PutBack(t undo.Turn, stash string) error {
	if err := c.Conversation.PutBack(t, stash); err != nil {
		return err
	}
	c.warn(c.session.Team.Redone(t.Began))
	return nil
}

// warn does not fail the step, whose messages have moved. The jobs' next save carries the change.
func (c withJobs) warn(unsaved error) {
	if unsaved != nil {
		c.session.app.Warn(unsaved.Error())
	}
}
