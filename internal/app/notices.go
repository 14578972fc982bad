package app

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"cell/internal/chat"
	"cell/internal/state/notice"
	"cell/internal/sys/text"
	"cell/internal/tool"
	noticetool "cell/internal/tool/notice"
)

// announce sends a notice to l's own session.
func (a *App) announce(l *live, from, topic, body string) {
	if _, err := l.inbox.box.Send(notice.Notice{From: from, Topic: topic, Body: notice.Fit(body)}); err != nil {
		a.Log.Warnf("notice", "from=%s topic=%s: %v", from, topic, err)
	}
}

// childNotice is the notice tool of a child of l's.
func (a *App) childNotice(l *live, from string) tool.Tool {
	return noticetool.Child{Supervisor: l.inbox.box, Name: from}
}

// joinBus makes l's inbox the owner of the session's notices, and gives the main
// agent its tool.
func (a *App) joinBus(l *live) {
	in := l.inbox
	in.box, in.sync, in.exists, in.log = a.Notices.Box(l.ID), l.Sync, a.Sessions.Exists, a.Log
	l.kit.tools = append(l.kit.tools, noticetool.Tool{Bus: a.Notices, Self: a.sender(l), Inbox: in})

	// Now, before compaction, /clear or /undo can drop an id from the transcript.
	err := in.box.Recover(func(id string) bool {
		return slices.ContainsFunc(l.Messages(), func(m *chat.Message) bool { return m.Kind == chat.KindNotice && m.Ref == id })
	})
	if err != nil {
		a.Warn("notices: " + err.Error())
	}
	l.stopWatching = func() {}
	if a.options.Interactive {
		ctx, cancel := context.WithCancel(context.Background())
		var watcher sync.WaitGroup
		watcher.Go(func() { a.watchNotices(ctx, in) })
		l.stopWatching = func() { cancel(); watcher.Wait() }
	}
}

func (a *App) sender(l *live) notice.Sender {
	return notice.Sender{Session: l.ID, Dir: l.Dir, Home: a.Home}
}

// watchNotices tells a person at the prompt what has arrived. It looks seldom,
// which keeps an idle cell idle and gathers a burst into a few lines.
func (a *App) watchNotices(ctx context.Context, in *inbox) {
	const every, mostLines = 500 * time.Millisecond, 5
	tick := time.NewTicker(every)
	defer tick.Stop()
	var shown []string
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		if a.inTurn() || slices.Equal(in.ids(), shown) {
			continue // a turn shows them as it delivers them
		}
		pending, _ := in.Waiting(notice.Filter{}) // delivery reports what is wrong
		before, fresh := shown, 0
		shown = nil
		for _, n := range pending {
			if shown = append(shown, n.ID); slices.Contains(before, n.ID) {
				continue
			}
			if fresh++; fresh <= mostLines || n.Topic == "gate" || n.Topic == "job" {
				a.say("notice waiting from " + n.String())
			}
		}
		if fresh > mostLines {
			a.say(fmt.Sprintf("%s waiting in all; /notices lists them", text.Count(len(pending), "notice")))
		}
	}
}

// Addressee returns the id of the session that name stands for here.
func (a *App) Addressee(name string) (string, error) {
	return a.Notices.Resolve(a.sender(a.current()), name)
}

// PendingNotices returns the notices that are not yet delivered.
func (a *App) PendingNotices() ([]notice.Notice, error) {
	return a.current().inbox.Waiting(notice.Filter{})
}

// TakeNotices waits up to patience for notices that f picks, puts them into the
// conversation, and counts them. It makes no request.
func (a *App) TakeNotices(ctx context.Context, f notice.Filter, patience time.Duration) (count int, err error) {
	if a.inTurn() {
		return 0, errors.New("a turn is running, and takes the notices itself before each round")
	}
	in := a.current().inbox
	if err := in.Wait(ctx, f, patience); err != nil {
		return 0, err
	}
	if waiting, err := in.Waiting(f); len(waiting) == 0 {
		return 0, err
	}
	err = a.between(ctx, func(l *live, add func(...*chat.Message) error) error {
		_, err := l.inbox.deliverNotices(f, math.MaxInt, func(messages ...*chat.Message) error {
			count += len(messages)
			return add(messages...)
		})
		return err
	})
	return count, err
}
