package term

import (
	"context"
	"time"

	"cell/internal/chat"
	"cell/internal/ui/term/editor"
)

// pause is how long a person who is writing a draft must have stopped before a
// question takes the keyboard.
const pause = 700 * time.Millisecond

// modal is a question on screen: a line to type in, above a list of choices.
type modal interface {
	// prompt leads the line.
	prompt() string
	// follow makes the list agree with what is typed.
	follow(typed string)
	// move reports whether the key is one that moves in the list.
	move(key string) bool
	// rows draws the list and a hint, in at most height rows.
	rows(width, height int) []string
	// enter returns the answer, unless the question stays.
	enter() (_ chat.Answer, done bool)
}

// question is one that has been asked and not yet answered.
type question struct {
	chat.Question
	ctx   context.Context
	reply chan chat.Answer

	// These are nil until the question is on screen.
	modal
	answer *editor.Editor
}

// questions shows one question at a time, and takes its answer. Only ask may be
// called from outside the UI's goroutine.
type questions struct {
	view     *view
	incoming chan *question
	current  *question // nil if none is waiting or on screen
}

// ask waits for the person's answer, or until ctx is done.
func (qs *questions) ask(ctx context.Context, asked chat.Question) chat.Answer {
	q := &question{Question: asked, ctx: ctx, reply: make(chan chat.Answer, 1)}
	select {
	case qs.incoming <- q:
	case <-ctx.Done():
		return chat.Answer{}
	}
	select {
	case answer := <-q.reply:
		return answer
	case <-ctx.Done():
		return chat.Answer{}
	}
}

// next returns the channel of new questions, or nil while one is unanswered.
func (qs *questions) next() <-chan *question {
	if qs.current != nil {
		return nil
	}
	return qs.incoming
}

func (qs *questions) onScreen() bool { return qs.current != nil && qs.current.answer != nil }

func (qs *questions) waiting() bool { return qs.current != nil && qs.current.answer == nil }

// dropWithdrawn forgets a question whose asker has stopped waiting for it.
func (qs *questions) dropWithdrawn() {
	if qs.current != nil && qs.current.ctx.Err() != nil {
		qs.current = nil
	}
}

// offer puts the waiting question on screen, where it takes the keyboard, unless the
// person is still writing the draft.
func (qs *questions) offer(draft *editor.Editor, lastKey time.Time) {
	q := qs.current
	early := q.Picker && isFilter(draft.Text(), q.Choices)
	if !early && !draft.Empty() && time.Since(lastKey) <= pause {
		return
	}
	q.answer = editor.New()
	if !q.Picker {
		q.modal = newApproval(qs.view, q.Question)
		return
	}
	q.modal = newPicker(qs.view, q.Question)
	if early {
		q.answer.Set(draft.Text())
		draft.Set("")
	}
}

// press reports whether the question on screen took a key that is not for its line.
func (qs *questions) press(key string) bool {
	if !qs.onScreen() {
		return false
	}
	q := qs.current
	if q.Picker && interrupts(key) { // only the picker closes: a turn may be running behind it
		qs.settle(chat.Answer{Verdict: chat.No})
		return true
	}
	q.follow(q.answer.Text())
	if !q.move(key) {
		return false
	}
	if !q.Picker { // a typed letter no longer stands for the selection
		q.answer.Set("")
	}
	return true
}

func (qs *questions) rows(width, height int) []string {
	if !qs.onScreen() {
		return nil
	}
	qs.current.follow(qs.current.answer.Text())
	return qs.current.rows(width, height)
}

// answer acts on Enter.
func (qs *questions) answer() {
	q := qs.current
	q.follow(q.answer.Text())
	answer, done := q.enter()
	switch {
	case done:
		qs.settle(answer)
	case !q.Picker:
		q.answer.Set("")
	}
}

func (qs *questions) settle(answer chat.Answer) {
	if !qs.current.Picker {
		qs.view.screen.space()
	}
	qs.current.reply <- answer
	qs.current = nil
}
