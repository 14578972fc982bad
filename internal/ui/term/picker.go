package term

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/chat"
	"cell/internal/ui/term/list"
)

// mostListed is how many choices are printed for a terminal that cannot redraw a list.
const mostListed = 20

// picker is a [modal] whose line filters its choices. It leaves nothing in the scrollback.
type picker struct {
	chat.Question
	view *view
	list *list.List
}

func newPicker(v *view, q chat.Question) *picker {
	p := &picker{Question: q, view: v, list: listOf(q.Choices)}
	p.list.Select(indexOf(q.Choices, q.Default))
	if v.screen.dumb {
		for _, choice := range q.Choices[:min(len(q.Choices), mostListed)] {
			v.say(plain, fit("  "+oneLine(choice.Label)+"  "+oneLine(choice.Detail), v.width()))
		}
		if len(q.Choices) > mostListed {
			v.say(plain, fmt.Sprintf("  and %d more", len(q.Choices)-mostListed))
		}
		v.say(plain, "type to filter · enter picks the one in brackets · esc closes")
	}
	return p
}

func listOf(choices []chat.Choice) *list.List {
	items := make([]list.Item, len(choices))
	for i, choice := range choices {
		items[i] = list.Item{Label: oneLine(choice.Label), Detail: choice.Detail}
	}
	return list.New(items)
}

// indexOf returns the position of the named choice, or -1.
func indexOf(choices []chat.Choice, name string) int {
	return slices.IndexFunc(choices, func(c chat.Choice) bool { return c.Name == name })
}

// isFilter reports whether a draft that was typed while a picker loaded was meant for it.
func isFilter(draft string, choices []chat.Choice) bool {
	if draft == "" || strings.ContainsFunc(draft, unicode.IsSpace) {
		return false
	}
	matches := listOf(choices)
	matches.Filter(draft)
	return matches.Len() > 0
}

func (p *picker) prompt() string {
	if !p.view.screen.dumb {
		return p.view.paint(bold, p.Title+":") + " "
	}
	label := "no match"
	at, ok := p.list.Selected()
	if ok {
		label = p.view.paint(plain, p.list.Item(at).Label)
	}
	return p.Title + " [" + ansi.Truncate(label, p.view.width()/3, "…") + "]: "
}

func (p *picker) follow(typed string) { p.list.Filter(typed) }

func (p *picker) move(key string) bool { return p.list.Press(key) }

func (p *picker) rows(width, height int) []string {
	if p.list.Len() == 0 {
		return []string{p.view.hintRow(width, "no match", "esc closes")}
	}
	return withHint(p.list, p.view, width, height, "type to filter", "enter picks", "esc closes")
}

// withHint draws a list, and under it a hint if there is room.
func withHint(l *list.List, v *view, width, height int, hints ...string) []string {
	const leastRows = 3
	if height <= leastRows {
		return l.Rows(width, height, v.sgr)
	}
	return append(l.Rows(width, height-1, v.sgr), v.hintRow(width, hints...))
}

func (p *picker) enter() (chat.Answer, bool) {
	at, ok := p.list.Selected()
	if !ok {
		return chat.Answer{}, false
	}
	return chat.Answer{Verdict: p.Choices[at].Verdict, Choice: p.Choices[at].Name}, true
}
