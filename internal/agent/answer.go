package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cell/internal/agent/textcall"
	"cell/internal/chat"
	"cell/internal/model/llm"
	"cell/internal/tool/alias"
)

// mostReasks is how often in a row the model is asked again for a reply that can be used.
const mostReasks = 2

// replies is what a turn knows of the replies that were neither calls nor an answer.
type replies struct {
	spoke    bool  // some reply of this turn had text
	broken   error // what was wrong with the last call written as text, until a usable reply comes
	passedBy bool  // the last reply had calls written in the middle of its text, as well as at its end
	reasks   int
}

// takeTextCalls turns the calls that a reply ends in as text into real ones. It
// runs before the reply is stored.
func (t *turn) takeTextCalls(reply llm.Reply) {
	m := reply.Message
	t.replies.passedBy = false
	if len(m.Calls) > 0 {
		t.replies.broken = nil
	}
	if len(m.Calls) > 0 || reply.Stop != llm.StopDone || t.empty(m.Content) {
		return
	}
	found, err := textcall.Parse(m.Content, t.offered)
	if t.cut && err == nil && len(found.Calls) == 0 {
		if joined, _ := textcall.Parse(t.outcome.Text+m.Content, t.offered); len(joined.Calls) > 0 {
			err = errors.New("it is split over two replies")
		}
	}
	t.replies.broken, t.replies.passedBy = err, found.Earlier
	if len(found.Calls) == 0 {
		return
	}
	m.Content = found.Prose
	if m.Phase != "" {
		m.Phase = "commentary"
	}
	for _, c := range found.Calls {
		m.Calls = append(m.Calls, chat.NewCall("call_"+rand.Text(), c.Name, c.Arguments))
	}
}

// offered returns the tool that a model means by a name.
func (t *turn) offered(name string) (chat.ToolSpec, bool) {
	ours, _ := alias.Resolve(name, t.Calls.Tools.Spec)
	return t.Calls.Tools.Spec(ours)
}

// empty reports whether text says nothing. The mark that ends a stream says
// nothing, unless the model was told to write it.
func (t *turn) empty(text string) bool {
	const endMark = "[DONE]"
	asksForIt := func(m *chat.Message) bool { return m.Role != chat.Assistant && strings.Contains(m.Content, endMark) }
	text = strings.TrimSpace(text)
	return text == "" || text == endMark && !slices.ContainsFunc(t.Transcript.History(), asksForIt)
}

// afterCalls follows a reply whose calls have their results.
func (t *turn) afterCalls() error {
	t.replies.reasks = 0
	if !t.replies.passedBy {
		return nil
	}
	return t.space.add(chat.Note("Only the calls at the end of your reply were run, " +
		"and not those written earlier in its text."))
}

// isAnswer reports whether the last reply, which had no calls, can end the turn.
func (t *turn) isAnswer() bool { return t.replies.broken == nil && !t.empty(t.outcome.Text) }

// answered judges a finished reply that has no calls. If it is not an answer, the
// model is asked again, or the turn fails.
func (t *turn) answered(ctx context.Context) (bool, error) {
	r := &t.replies
	if t.isAnswer() {
		return t.mayStop(ctx)
	}
	spent := r.reasks == mostReasks
	switch {
	case r.broken != nil && spent:
		return false, fmt.Errorf("the model wrote a call as text, and it could not be run: %w", r.broken)
	case r.broken == nil && r.spoke && (spent || t.outcome.Rounds == t.MaxRounds):
		t.emit(chat.Info{Warning: true, Text: "the model's last reply has no text"})
		return t.mayStop(ctx)
	case spent:
		return false, fmt.Errorf("the model gave no answer: its reply has no text, %d times running", mostReasks+1)
	}
	r.reasks++
	warning := "the model's reply is empty"
	note := "Your reply had no text and no call. Make your next call, or give the user your answer."
	if r.broken != nil {
		warning = "the model wrote a faulty call as text"
		note = fmt.Sprintf("Your reply ended in a call written as text, and nothing was run: %v. "+
			"Send it again, whole, as a tool call.", r.broken)
	}
	t.emit(chat.Info{Warning: true, Text: warning + "; asking again"})
	return false, t.space.add(chat.Note(note))
}
