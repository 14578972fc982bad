package term

import (
	"cmp"
	"fmt"

	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/ui/term/editor"
)

// What is reprinted of a resumed conversation.
const (
	recalledTexts = 5
	recalledBytes = 4000
)

func (ui *UI) greet() {
	s, cfg := ui.app.Session(), ui.app.Config()
	model := "none"
	p := cfg.Current()
	if p != nil {
		model = p.Name + ":" + cmp.Or(cfg.CurrentModel, "default")
	}
	ui.view.say(dim, fmt.Sprintf("cell: cwd=%s session=%s model=%s sandbox=%s", s.Dir, s.ID, model, cfg.Mode))
	ui.showEvents()
	recall(s, ui.view, ui.draft)
}

// recall shows where a resumed conversation left off, and seeds the history from it.
func recall(session *app.Session, v *view, draft *editor.Editor) {
	s := session.Stored
	var said []*chat.Message
	draft.Forget()
	for _, m := range s.Messages() {
		if m.Typed() {
			draft.Remember(m.Words())
		}
		if m.Typed() || m.Role == chat.Assistant && m.Content != "" {
			said = append(said, m)
		}
	}
	for _, m := range said[max(len(said)-recalledTexts, 0):] {
		v.screen.space()
		if m.Typed() {
			v.echo(m.Words())
		} else {
			v.print(inAnswer, append(v.answer.Write(text.Middle(m.Content, recalledBytes)), v.answer.Flush()...)...)
		}
	}
	if len(said) > 0 {
		v.screen.space()
	}
	reason := s.Interruption()
	if reason != "" {
		v.say(yellow, "the last turn is unfinished ("+oneLine(reason)+"); /reload continues it")
	}
	v.section = atPrompt
}
