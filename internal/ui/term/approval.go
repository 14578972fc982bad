package term

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/ui/term/list"
)

// arrowDelay is how long a new approval ignores the arrows. Up and Enter, meant to
// send a line from the history again, must not approve what appeared just before them.
const arrowDelay = 500 * time.Millisecond

// approval is a [modal] with a few choices, which starts at the safe one. Its line takes
// a choice's name or first letter, or else a reason for saying no.
type approval struct {
	chat.Question
	view  *view
	list  *list.List
	since time.Time
	typed string
	first *chat.Choice // the yes that is still to be confirmed
}

func newApproval(v *view, q chat.Question) *approval {
	a := &approval{Question: q, view: v}
	a.Choices = slices.Clone(q.Choices)
	for i, choice := range a.Choices {
		if choice.Verdict == chat.Always && len(q.Rules) > 0 {
			choice.Label = "Always allow `" + strings.Join(q.Rules, "`, `") + "` here"
		}
		a.Choices[i].Label = untrusted.Visible(choice.Label)
	}
	v.question(q)
	a.listChoices()
	a.restart()
	return a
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
	emphasis := plain // only the mark is yellow, which is faint on a light background
	if q.Subject == "" || q.Why != "" {
		emphasis = bold
	}
	v.sayAfter(v.paint(boldYellow, "?")+" ", emphasis, untrusted.Visible(cmp.Or(q.Title, title)))
	v.say(bold, untrusted.Visible(q.Subject))
	if q.Change != nil {
		v.screen.print(v.proposed(q.Change)...)
	}
}

// listChoices makes the list, and prints the choices that the list cannot show exactly, such as a long rule.
func (a *approval) listChoices() {
	const around = len("> y: ")
	var items []list.Item
	for _, choice := range a.Choices {
		row := choice.Name[:1] + ": " + choice.Label
		items = append(items, list.Item{Label: row, Detail: choice.Detail})
		if a.view.screen.dumb || oneLine(row) != row || ansi.StringWidth(choice.Label)+around > a.view.width() {
			a.view.say(dim, row)
		}
	}
	if a.view.screen.dumb && a.takesReason() {
		a.view.say(dim, "or type a reason")
	}
	a.list = list.New(items)
}

// restart asks from the beginning.
func (a *approval) restart() {
	a.since, a.typed = time.Now(), ""
	a.list.Select(a.unprompted())
}

// unprompted returns the position of the choice that Enter alone takes.
func (a *approval) unprompted() int {
	at := indexOf(a.Choices, a.Default)
	if at < 0 {
		return len(a.Choices) - 1
	}
	return at
}

// takesReason reports whether there is a model to tell why not.
func (a *approval) takesReason() bool { return a.Title == "" }

func (a *approval) prompt() string {
	switch {
	case a.first != nil:
		return "high risk; really? [y/N] "
	case a.Title == "" && len(a.Rules) > 0:
		return "allow? [y/N/a] "
	case a.Title == "":
		return "allow? [y/N] "
	}
	var letters []string
	for _, choice := range a.Choices {
		letters = append(letters, choice.Name[:1])
	}
	letters[a.unprompted()] = strings.ToUpper(letters[a.unprompted()])
	lead := "choose"
	if len(a.Choices) == 2 && ansi.StringWidth(a.Choices[0].Label) <= a.view.width()/2 {
		lead = a.Choices[0].Label + "?"
	}
	return lead + " [" + strings.Join(letters, "/") + "] "
}

// named returns the position of the choice that was typed, or -1.
func (a *approval) named() int {
	return slices.IndexFunc(a.Choices, func(c chat.Choice) bool { return names(c.Name, a.typed) })
}

// names reports whether typed is a choice's name, or its first letter.
func names(choice, typed string) bool {
	return strings.EqualFold(typed, choice) || strings.EqualFold(typed, choice[:1])
}

func (a *approval) hasReason() bool { return a.typed != "" && a.named() < 0 }

func (a *approval) follow(typed string) {
	typed = strings.TrimSpace(typed)
	if typed == a.typed {
		return
	}
	a.typed = typed
	switch {
	case typed == "":
		a.list.Select(a.unprompted())
	case a.hasReason():
		a.list.Select(len(a.Choices) - 1)
	default:
		a.list.Select(a.named())
	}
}

// movable is false where the selection does not show.
func (a *approval) movable() bool {
	return !a.view.screen.dumb && !a.hasReason() && time.Since(a.since) > arrowDelay
}

func (a *approval) move(key string) bool {
	moved := a.movable() && a.list.Press(key)
	if moved {
		a.typed = ""
	}
	return moved
}

func (a *approval) rows(width, height int) []string {
	hints := []string{"enter picks"}
	switch {
	case a.takesReason() && a.hasReason():
		hints[0] = "enter rejects, and tells the model why"
	case a.takesReason():
		hints = append(hints, "type a reason")
	}
	if a.movable() {
		hints = append(hints, "↑↓ move")
	}
	return withHint(a.list, a.view, width, height, hints...)
}

func (a *approval) enter() (chat.Answer, bool) {
	at, _ := a.list.Selected()
	choice := a.Choices[at]
	switch {
	case a.hasReason() && names("always", a.typed):
		a.view.say(dim, "no rule can cover this")
		return chat.Answer{}, false
	case a.hasReason():
		a.view.say(plain, "› "+choice.Label+": "+a.typed)
		return chat.Answer{Verdict: chat.No, Reason: a.typed}, true
	}
	said := "› " + choice.Label
	if a.first != nil && choice.Verdict.Approves() {
		said += ", despite the risk"
	}
	a.view.say(plain, said)
	switch {
	case !choice.Verdict.Approves():
	case a.first != nil && a.first.Verdict == chat.Always:
		choice = *a.first
	case a.first == nil && a.Twice:
		a.first = &choice
		a.restart()
		return chat.Answer{}, false
	}
	return chat.Answer{Verdict: choice.Verdict, Choice: choice.Name}, true
}
