package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
		reply, err := t.requester.round(ctx, t.outcome.Rounds)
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
			return reply, t.space.tooFull(err.Error())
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
		return t.compactor.makeRoom(ctx, rejection)
	case llm.BadMedia:
		note = chat.Note(fmt.Sprintf("The service rejected an attachment, so all earlier ones were left out: %.200s",
			rejection))
		note.Break = chat.BreakMedia
	}
	t.emit(chat.Info{Warning: true, Text: fmt.Sprintf("%v; trying again without the earlier %s", rejection, note.Break)})
	return t.space.add(note)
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
