package app

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"cell/internal/agent/inbox"
	"cell/internal/chat"
	"cell/internal/state/notice"
	"cell/internal/sys/crash"
	"cell/internal/sys/text"
	"cell/internal/tool"
	noticetool "cell/internal/tool/notice"
)

// Notices is a session's place on the bus.
type Notices struct {
	Box *notice.Box

	session      *Session
	inbox        *inbox.Inbox // the main agent's, which owns the box
	jobs         jobNews
	stopWatching func()
}

func openNotices(ctx context.Context, s *Session) *Notices {
	a := s.app
	n := &Notices{Box: a.Bus.Box(s.ID), session: s, stopWatching: func() {}}
	n.inbox = inbox.New(chat.Source{Session: s.ID}, a.options.Sink, &inbox.Bus{
		Box: n.Box, Sync: s.Stored.Sync, Exists: a.Sessions.Exists, Log: a.Log,
	})
	// This cannot wait: compaction, /clear or /undo may drop an id from the transcript.
	if err := n.Box.Recover(n.inTranscript); err != nil {
		a.Warn("notices: " + err.Error())
	}
	if a.options.Interactive {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		var watcher sync.WaitGroup
		watcher.Go(func() { n.watch(ctx) })
		n.stopWatching = func() {
			cancel()
			watcher.Wait()
		}
	}
	return n
}

func (n *Notices) inTranscript(id string) bool {
	delivers := func(m *chat.Message) bool { return m.Kind == chat.KindNotice && m.Ref == id }
	return slices.ContainsFunc(n.session.Stored.Messages(), delivers)
}

func (n *Notices) sender() notice.Sender {
	return notice.Sender{Session: n.session.ID, Dir: n.session.Dir, Home: n.session.app.Home}
}

// tool is the main agent's notice tool.
func (n *Notices) tool() tool.Tool {
	return noticetool.Tool{Bus: n.session.app.Bus, Self: n.sender(), Inbox: n.inbox, Children: n.session.Team}
}

// Addressee returns the id of the session that name stands for here.
func (n *Notices) Addressee(name string) (string, error) {
	return n.session.app.Bus.Resolve(n.sender(), name)
}

// Pending returns the notices that are not yet delivered.
func (n *Notices) Pending() ([]notice.Notice, error) { return n.inbox.Waiting(notice.Filter{}) }

// Take waits up to patience for notices that f picks, puts them into the
// conversation, and counts them. It makes no request.
func (n *Notices) Take(ctx context.Context, f notice.Filter, patience time.Duration) (count int, err error) {
	if n.session.busy.inTurn() {
		return 0, errors.New("a turn is running, and takes the notices itself before each round")
	}
	if err := n.inbox.Wait(ctx, f, patience); err != nil {
		return 0, err
	}
	waiting, err := n.inbox.Waiting(f)
	if len(waiting) == 0 {
		return 0, err
	}
	err = n.session.betweenTurns(ctx, func(add inbox.Add) error {
		_, err := n.inbox.DeliverNotices(f, math.MaxInt, func(messages ...*chat.Message) error {
			count += len(messages)
			return add(messages...)
		})
		return err
	})
	return count, err
}

// watch tells a person at the prompt what has arrived. It looks seldom, which
// keeps an idle cell idle and gathers a burst into a few lines.
func (n *Notices) watch(ctx context.Context) {
	defer crash.Guard(ctx)
	tick := time.NewTicker(500 * time.Millisecond)
	defer tick.Stop()
	var shown []string
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		// A turn shows them itself, as it delivers them.
		if !n.session.busy.inTurn() && !slices.Equal(n.inbox.WaitingIDs(), shown) {
			shown = n.showWaiting(shown)
		}
	}
}

// Abridged returns a notice's body for the screen, where the path of the session's folder would fill a line.
func (n *Notices) Abridged(body string) string {
	return strings.ReplaceAll(body, n.session.Stored.Folder, "…")
}

// showWaiting shows the notices that were not shown before, and returns the ids of all.
func (n *Notices) showWaiting(before []string) (ids []string) {
	const mostLines = 5
	pending, _ := n.Pending() // delivery reports what is wrong
	fresh := 0
	for _, waiting := range pending {
		ids = append(ids, waiting.ID)
		if slices.Contains(before, waiting.ID) || n.jobs.wasShown(waiting.ID) {
			continue
		}
		fresh++
		if fresh <= mostLines || waiting.Topic == "gate" || waiting.Topic == "job" {
			waiting.Body = n.Abridged(waiting.Body)
			n.session.app.say("notice waiting from " + waiting.String())
		}
	}
	if fresh > mostLines {
		n.session.app.say(fmt.Sprintf("%s waiting in all; /notices lists them", text.Count(len(pending), "notice")))
	}
	return ids
}
