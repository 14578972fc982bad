package inbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/state/notice"
	"cell/internal/sys/store"
)

// Bus joins an inbox to the notices that other sessions and children send.
type Bus struct {
	Box *notice.Box
	// Sync puts the transcript on disk. A notice leaves the box only after that.
	Sync func() error
	// Exists reports whether a sender's session is still there to reply to.
	Exists func(session string) bool
	Log    *store.Log
}

// DeliverNotices adds the oldest notices that f picks, up to room bytes, and
// counts the rest. The first goes whatever its size, or it would block the others
// for ever.
//
// It fails only if the transcript does. Trouble with the bus leaves its notices
// pending, and is no reason to end a turn.
func (in *Inbox) DeliverNotices(f notice.Filter, room int, add Add) (left int, err error) {
	d := &delivery{Inbox: in, room: room, add: add}
	err = d.fromMemory(f)
	if err == nil && in.bus != nil {
		err = d.fromBus(f)
	}
	// The events wait until the box is unlocked, since a front end may be slow.
	for _, n := range d.added {
		in.emit(chat.NoticeDelivered{ID: n.ID, From: n.From, Topic: n.Topic, Body: n.Body})
	}
	return d.left, err
}

// delivery is one run of DeliverNotices.
type delivery struct {
	*Inbox
	add  Add
	room int // bytes still free

	added []notice.Notice
	left  int // notices that did not fit
}

func (d *delivery) fromMemory(f notice.Filter) error {
	if _, err := d.offer(d.localNotices(f)); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.local = slices.DeleteFunc(d.local, func(n notice.Notice) bool { return holds(d.added, n) })
	return nil
}

func (d *delivery) fromBus(f notice.Filter) (unsaved error) {
	err := d.bus.Box.Take(f, func(notices []notice.Notice) (int, error) {
		var taken int
		taken, unsaved = d.offer(notices)
		if unsaved != nil {
			return 0, unsaved
		}
		unsaved = d.bus.Sync()
		if unsaved != nil {
			// They stay in the box, and must not enter the transcript a second time.
			d.unsynced = append(d.unsynced, d.added...)
		}
		return taken, unsaved
	})
	if err != nil {
		d.bus.Log.Warnf("notice", "%v", err)
	}
	return unsaved
}

// offer adds the leading notices that fit, and says how many of them the
// transcript now has.
func (d *delivery) offer(notices []notice.Notice) (taken int, err error) {
	var fresh []notice.Notice
	var messages []*chat.Message
	for _, n := range notices {
		if holds(d.unsynced, n) {
			taken++
			continue
		}
		m := d.message(n)
		first := len(d.added)+len(fresh) == 0
		if d.left > 0 || len(m.Content) > d.room && !first {
			break
		}
		d.room -= len(m.Content)
		fresh = append(fresh, n)
		messages = append(messages, m)
		taken++
	}
	d.left += len(notices) - taken
	if len(messages) == 0 {
		return taken, nil
	}
	if err := d.add(messages...); err != nil {
		return 0, err
	}
	d.added = append(d.added, fresh...)
	return taken, nil
}

func holds(notices []notice.Notice, n notice.Notice) bool {
	return slices.ContainsFunc(notices, func(held notice.Notice) bool { return held.ID == n.ID })
}

// message marks a notice as somebody else's words.
func (in *Inbox) message(n notice.Notice) *chat.Message {
	const tag = "cell-notice"
	attribute := func(name, value string) string {
		return " " + name + `="` + untrusted.Attribute(untrusted.Filter(value)) + `"`
	}
	open := "<" + tag + attribute("from", n.From)
	if n.Topic != "" {
		open += attribute("topic", n.Topic)
	}
	if n.FromSession != "" && in.bus.Exists(n.FromSession) {
		open += attribute("session", n.FromSession) + ` reply="notice send, to this session"`
	}
	return &chat.Message{
		Role: chat.User, Kind: chat.KindNotice, Ref: n.ID,
		Content: open + ">\n" + untrusted.EscapeTag(tag, untrusted.Filter(n.Body)) + "\n</" + tag + ">",
	}
}

func (in *Inbox) localNotices(f notice.Filter) []notice.Notice {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(in.local), func(n notice.Notice) bool { return !f.Match(n) })
}

// Waiting returns the undelivered notices that f picks, in the order of delivery.
func (in *Inbox) Waiting(f notice.Filter) ([]notice.Notice, error) {
	pending, err := in.bus.Box.Pending(f)
	return append(in.localNotices(f), pending...), err
}

// WaitingIDs names all the undelivered notices, without reading any.
func (in *Inbox) WaitingIDs() (ids []string) {
	for _, n := range in.localNotices(notice.Filter{}) {
		ids = append(ids, n.ID)
	}
	return append(ids, in.bus.Box.IDs()...)
}

// Wait returns when f picks a notice, the user has typed, or patience runs out.
func (in *Inbox) Wait(ctx context.Context, f notice.Filter, patience time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := in.bus.Box.Wait(limited, f, func() bool { return in.Steered() || len(in.localNotices(f)) > 0 })
	if errors.Is(err, context.DeadlineExceeded) {
		return ctx.Err()
	}
	return err
}
