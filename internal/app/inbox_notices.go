package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"cell/internal/chat"
	"cell/internal/notice"
	"cell/internal/tool"
	"cell/internal/tool/shell"
	"cell/internal/untrusted"
)

func (in *inbox) jobEnded(j shell.Job) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.ended = append(in.ended, notice.Notice{ID: j.ID, From: "exec", Topic: "job", Body: j.String()})
	in.wake()
}

// deliverNotices fails only if the transcript does. Trouble with the bus leaves
// its notices pending, and is no reason to end a turn.
func (in *inbox) deliverNotices(f notice.Filter, add func(...*chat.Message) error) error {
	var added []notice.Notice
	defer func() { // not under the box's lock: a front end may be slow
		for _, n := range added {
			in.emit(chat.NoticeDelivered{ID: n.ID, From: n.From, Topic: n.Topic, Body: n.Body})
		}
	}()
	keep := func(notices []notice.Notice) error {
		if len(notices) == 0 {
			return nil
		}
		messages := make([]*chat.Message, len(notices))
		for i, n := range notices {
			messages[i] = in.message(n)
		}
		if err := add(messages...); err != nil {
			return err
		}
		added = append(added, notices...)
		return nil
	}

	if err := keep(in.endedJobs(f)); err != nil {
		return err
	}
	in.mu.Lock()
	in.ended = except(in.ended, added)
	in.mu.Unlock()
	if in.box == nil {
		return nil
	}

	var unsaved error
	err := in.box.Take(f, func(notices []notice.Notice) error {
		if unsaved = keep(except(notices, in.unsynced)); unsaved != nil {
			return unsaved
		}
		if unsaved = in.sync(); unsaved != nil {
			in.unsynced = append(in.unsynced, added...)
		}
		return unsaved
	})
	if err != nil {
		in.log.Warnf("notice", "%v", err)
	}
	return unsaved
}

func except(all, these []notice.Notice) []notice.Notice {
	return slices.DeleteFunc(slices.Clone(all), func(n notice.Notice) bool {
		return slices.ContainsFunc(these, func(this notice.Notice) bool { return this.ID == n.ID })
	})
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
