package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"cell/internal/chat"
	"cell/internal/model/llm"
)

// ask gets the next reply and appends it. If the service rejects something in
// the history, that is dropped and the request sent again, so that no message
// can wedge a session.
func (t *turn) ask(ctx context.Context) (llm.Reply, error) {
	t.outcome.Rounds++
	var tried []llm.Fault
	for {
		reply, err := t.request(ctx)
		if m := reply.Message; m != nil {
			m.Partial = err != nil
			if !m.Partial {
				t.takeTextCalls(reply)
			}
			t.keepText(reply)
			err = errors.Join(err, t.Transcript.Append(m))
		}
		fault := llm.FaultOf(err)
		mendable := fault == llm.Overflow || fault == llm.BadMedia || fault == llm.BadReasoning
		switch again := slices.Contains(tried, fault); {
		case again && fault == llm.Overflow:
			return reply, t.tooFull(err.Error())
		case again || !mendable:
			return reply, err
		}
		tried = append(tried, fault)
		if err := t.mend(ctx, fault, err); err != nil {
			return reply, err
		}
	}
}

// mend removes from the history what the service rejected.
func (t *turn) mend(ctx context.Context, fault llm.Fault, rejection error) error {
	note := chat.Note("Your earlier reasoning was left out, because the service rejected it. Carry on.")
	note.Break = chat.BreakReasoning
	switch fault {
	case llm.Overflow:
		return t.makeRoom(ctx, rejection)
	case llm.BadMedia:
		note = chat.Note(fmt.Sprintf("The service rejected an attachment, so all earlier ones were left out: %.200s",
			rejection))
		note.Break = chat.BreakMedia
	}
	t.emit(chat.Info{Warning: true, Text: fmt.Sprintf("%v; trying again without the earlier %s", rejection, note.Break)})
	return t.add(note)
}

// keepText makes the reply the turn's answer so far. An answer that the output
// limit cut into pieces is joined again.
func (t *turn) keepText(reply llm.Reply) {
	if !t.cut {
		t.outcome.Text = ""
	}
	t.outcome.Text += reply.Message.Content
	t.replies.spoke = t.replies.spoke || t.replies.broken == nil && !t.empty(reply.Message.Content)
	t.cut = reply.Stop == llm.StopLength && len(reply.Message.Calls) == 0
}

// request sends the history once, and accounts for the reply.
func (t *turn) request(ctx context.Context) (llm.Reply, error) {
	if err := t.allow(ctx, t.Model); err != nil {
		return llm.Reply{}, err
	}
	history := t.Transcript.History()
	req := llm.Request{
		Messages: history, Tools: t.specs, Think: t.Think,
		CacheKey: cacheKey(t.Source), Tokens: t.meter.tokens(history),
	}
	t.emit(chat.RoundStarted{Round: t.outcome.Rounds})

	start := time.Now()
	var first time.Duration
	reply, err := t.Model.Stream(ctx, req, func(what chat.Happening) {
		if _, notice := what.(chat.Info); !notice {
			first = cmp.Or(first, time.Since(start))
		}
		t.emit(what)
	})
	m, took := reply.Message, time.Since(start)
	if m == nil {
		return reply, err
	}
	m.Millis = took.Milliseconds()
	t.spend(t.Model, req, m)
	if err != nil {
		return reply, err
	}
	t.Log.Infof("llm",
		"round=%d model=%s ctx_msgs=%d tok_in=%d tok_out=%d cache=%.1f%% time=%.2fs ttf=%.2fs tools=%d attempts=%d",
		t.outcome.Rounds, t.Model.Name(), len(history), m.Usage.Input, m.Usage.Output, m.Usage.CacheRate(),
		took.Seconds(), cmp.Or(first, took).Seconds(), len(m.Calls), reply.Attempts)
	t.emit(chat.RoundEnded{
		Model: t.Model.Name(), Usage: m.Usage,
		Context: cmp.Or(m.Usage.Input, req.Tokens) + m.Usage.Output, Window: t.window(),
	})
	return reply, nil
}

// cacheKey is a hash, so that the service learns nothing of the directory.
func cacheKey(s chat.Source) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(s.Session+"/"+s.Agent)))
}
