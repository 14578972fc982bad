package term

import (
	"cmp"
	"context"
	"strings"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/ui/term/editor"
)

// pause is how long a person who is writing a draft must have stopped before a
// question takes the keyboard.
const pause = 700 * time.Millisecond

// question is one that has been asked and not yet answered.
type question struct {
	chat.Question
	ctx    context.Context
	reply  chan chat.Answer
	answer *editor.Editor // nil until the question is on screen
	first  chat.Verdict   // the yes that is still to be confirmed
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

// show puts the waiting question on screen, where it takes the keyboard.
func (qs *questions) show() {
	qs.view.question(qs.current.Question)
	qs.current.answer = editor.New()
}

func (v *view) question(q chat.Question) {
	title := q.Tool + " needs your approval"
	if q.Agent != "" {
		title = q.Agent + ": " + title
	}
	if q.Why != "" {
		title += ": " + q.Why
	}
	v.screen.space()
	v.say(yellow, "? "+untrusted.Visible(cmp.Or(q.Title, title)))
	v.say(bold, untrusted.Visible(q.Subject))
	if q.Change != nil {
		v.screen.print(v.colourDiff(untrusted.Visible(strings.ReplaceAll(q.Change.Diff(), "\r\n", "\n")))...)
	}
	if len(q.Rules) > 0 {
		v.say(dim, "a: always allow `"+untrusted.Visible(strings.Join(q.Rules, "`, `"))+"` here")
	}
	if q.Title == "" {
		v.say(dim, "y: once · n: stop · or type a reason")
	}
}

func (q *question) prompt() string {
	switch {
	case q.first != chat.Nobody:
		return "high risk; really? [y/N] "
	case q.Title != "":
		return q.Choices[0].Label + "? [y/N] "
	case len(q.Rules) > 0:
		return "allow? [y/N/a] "
	}
	return "allow? [y/N] "
}

// answer takes what was typed as the answer. The question stays if it needs another.
func (qs *questions) answer() {
	q := qs.current
	typed := strings.TrimSpace(q.answer.Text())
	qs.view.say(plain, q.prompt()+typed)
	q.answer.Set("")

	answer := chat.Answer{Verdict: chat.No}
	choice, chosen := q.choose(typed)
	answer.Choice = choice.Name
	switch {
	case chosen && choice.Verdict.Approves():
		answer.Verdict = max(q.first, choice.Verdict)
	case chosen:
		answer.Verdict = choice.Verdict
	case names("always", typed):
		qs.view.say(dim, "no rule can cover this")
		return
	default:
		answer.Reason = typed
	}
	if q.Twice && q.first == chat.Nobody && answer.Verdict != chat.No {
		q.first = answer.Verdict
		return
	}
	qs.settle(answer)
}

// choose finds the choice that was typed. Enter alone takes the last, which is the safe one.
func (q *question) choose(typed string) (chat.Choice, bool) {
	for i, choice := range q.Choices {
		if names(choice.Name, typed) || typed == "" && i == len(q.Choices)-1 {
			return choice, true
		}
	}
	return chat.Choice{}, false
}

// names reports whether typed is a choice's name, or its first letter.
func names(choice, typed string) bool {
	return strings.EqualFold(typed, choice) || strings.EqualFold(typed, choice[:1])
}

func (qs *questions) settle(answer chat.Answer) {
	qs.view.screen.space()
	qs.current.reply <- answer
	qs.current = nil
}
