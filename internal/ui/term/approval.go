package term

import (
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

// question is an approval on its way through the terminal.
type question struct {
	chat.Question
	ctx    context.Context
	reply  chan chat.Answer
	answer *editor.Editor // nil until the question is on screen
	first  chat.Verdict   // the yes that is still to be confirmed
}

// Ask puts a question to the person.
func (ui *UI) Ask(ctx context.Context, asked chat.Question) chat.Answer {
	q := &question{Question: asked, ctx: ctx, reply: make(chan chat.Answer, 1)}
	for send := ui.questions; ; {
		select {
		case send <- q:
			send = nil
		case answer := <-q.reply:
			return answer
		case <-ctx.Done():
			return chat.Answer{}
		}
	}
}

func (ui *UI) nextQuestion() <-chan *question {
	if ui.asking != nil {
		return nil
	}
	return ui.questions
}

func (ui *UI) asked() bool { return ui.asking != nil && ui.asking.answer != nil }

// offerQuestion shows the waiting question once no key typed before could answer it.
func (ui *UI) offerQuestion(ctx context.Context) {
	if ui.asking != nil && ui.asking.ctx.Err() != nil {
		ui.asking = nil
	}
	if ui.asking == nil || ui.asked() {
		return
	}
	ui.takeTyped(ctx)
	if q := ui.asking; q != nil && (ui.draft.Empty() || time.Since(ui.lastKey) > pause) {
		ui.view.question(q.Question)
		q.answer = editor.New()
	}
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
	v.say(yellow, "? "+untrusted.Visible(title))
	v.say(bold, untrusted.Visible(q.Subject))
	if q.Change != nil {
		v.screen.print(v.colourDiff(untrusted.Visible(strings.ReplaceAll(q.Change.Diff(), "\r\n", "\n")))...)
	}
	if len(q.Rules) > 0 {
		v.say(dim, "a: always allow `"+untrusted.Visible(strings.Join(q.Rules, "`, `"))+"` here")
	}
	v.say(dim, "y: once · n: stop · or type a reason")
}

func (q *question) prompt() string {
	switch {
	case q.first != chat.Nobody:
		return "high risk; really? [y/N] "
	case len(q.Rules) > 0:
		return "allow? [y/N/a] "
	}
	return "allow? [y/N] "
}

func (ui *UI) answer() {
	q := ui.asking
	typed := strings.TrimSpace(q.answer.Text())
	ui.view.say(plain, q.prompt()+typed)
	q.answer.Set("")

	answer := chat.Answer{Verdict: chat.No}
	switch choice, chosen := q.choose(typed); {
	case chosen && choice.Verdict.Approves():
		answer.Verdict = max(q.first, choice.Verdict)
	case chosen:
		answer.Verdict = choice.Verdict
	case names("always", typed):
		ui.view.say(dim, "no rule can cover this")
		return
	default:
		answer.Reason = typed
	}
	if q.Twice && q.first == chat.Nobody && answer.Verdict != chat.No {
		q.first = answer.Verdict
		return
	}
	ui.settle(answer)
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

func (ui *UI) settle(answer chat.Answer) {
	ui.screen.space()
	ui.asking.reply <- answer
	ui.asking = nil
}
