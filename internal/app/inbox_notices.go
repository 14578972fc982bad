package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/state/notice"
	"cell/internal/tool"
	"cell/internal/tool/shell"
)

func (in *inbox) jobEnded(j shell.Job) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.ended = append(in.ended, notice.Notice{ID: j.ID, From: "exec", Topic: "job", Body: j.String()})
	in.wake()
}

// deliverNotices adds the oldest notices, up to room bytes, and counts the rest.
// The first goes whatever its size, or it would block the others for ever.
//
// It fails only if the transcript does. Trouble with the bus leaves
// its notices pending, and is no reason to end a turn.
func (in *inbox) deliverNotices(f notice.Filter, room int, add func(...*chat.Message) error) (left int, err error) {
	var added []notice.Notice
	defer func() { // not under the box's lock: a front end may be slow
		for _, n := range added {
			in.emit(chat.NoticeDelivered{ID: n.ID, From: n.From, Topic: n.Topic, Body: n.Body})
		}
	}()
	used := 0
	keep := func(notices []notice.Notice) (count int, err error) {
		var fresh []notice.Notice
		var messages []*chat.Message
		for _, n := range notices {
			if !holds(in.unsynced, n) {
				m := in.message(n)
				if left > 0 || used > 0 && used+len(m.Content) > room {
					break
				}
				used += len(m.Content)
				fresh, messages = append(fresh, n), append(messages, m)
			}
			count++
		}
		left += len(notices) - count
		if len(messages) > 0 {
			if err := add(messages...); err != nil {
				return 0, err
			}
		}
		added = append(added, fresh...)
		return count, nil
	}

	if _, err := keep(in.endedJobs(f)); err != nil {
		return 0, err
	}
	in.mu.Lock()
	in.ended = slices.DeleteFunc(in.ended, func(n notice.Notice) bool { return holds(added, n) })
	in.mu.Unlock()
	if in.box == nil {
		return left, nil
	}

	var unsaved error
	err = in.box.Take(f, func(notices []notice.Notice) (count int, _ error) {
		if count, unsaved = keep(notices); unsaved != nil {
			return 0, unsaved
		}
		if unsaved = in.sync(); unsaved != nil {
			in.unsynced = append(in.unsynced, added...)
		}
		return count, unsaved
	})
	if err != nil {
		in.log.Warnf("notice", "%v", err)
	}
	return left, unsaved
}

func holds(notices []notice.Notice, n notice.Notice) bool {
	return slices.ContainsFunc(notices, func(held notice.Notice) bool { return held.ID == n.ID })
}

// message marks a notice as somebody else's words.
func (in *inbox) message(n notice.Notice) *chat.Message {
	const tag = "cell-notice"
	attribute := func(name, value string) string {
		return " " + name + `="` + tool.Attribute(untrusted.Filter(value)) + `"`
	}
	open := "<" + tag + attribute("from", n.From)
	if n.Topic != "" {
		open += attribute("topic", n.Topic)
	}
	if n.FromSession != "" && in.exists(n.FromSession) {
		open += attribute("session", n.FromSession) + ` reply="notice send, to this session"`
	}
	return &chat.Message{
		Role: chat.User, Kind: chat.KindNotice, Ref: n.ID,
		Content: open + ">\n" + tool.EscapeTag(tag, untrusted.Filter(n.Body)) + "\n</" + tag + ">",
	}
}

func (in *inbox) endedJobs(f notice.Filter) []notice.Notice {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(in.ended), func(n notice.Notice) bool { return !f.Match(n) })
}

// Waiting returns the undelivered notices that f picks, in the order of delivery.
func (in *inbox) Waiting(f notice.Filter) ([]notice.Notice, error) {
	pending, err := in.box.Pending(f)
	return append(in.endedJobs(f), pending...), err
}

// ids names them all, without reading any.
func (in *inbox) ids() (ids []string) {
	for _, n := range in.endedJobs(notice.Filter{}) {
		ids = append(ids, n.ID)
	}
	return append(ids, in.box.IDs()...)
}

// Wait returns when f picks a notice, the user has typed, or patience runs out.
func (in *inbox) Wait(ctx context.Context, f notice.Filter, patience time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := in.box.Wait(limited, f, func() bool { return in.Steered() || len(in.endedJobs(f)) > 0 })
	if errors.Is(err, context.DeadlineExceeded) {
		return ctx.Err()
	}
	return err
}
