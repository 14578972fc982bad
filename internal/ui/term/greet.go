package term

import (
	"path/filepath"
	"slices"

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
	s, v := ui.app.Session(), ui.view
	v.screen.print(v.paint(cyan, "cell") + " " + v.paint(bold, fromHome(s.Dir, ui.app.Home)))
	if ui.Dumb { // it has no status line
		v.say(plain, modelName(ui.app.Config())+" · "+string(ui.app.Config().Mode))
	}
	hints := []string{"/help commands", "@ attach a file", "shift+tab plan"}
	if slices.ContainsFunc(s.Stored.Messages(), (*chat.Message).Typed) {
		hints = []string{"Resumed where you left off", "/new start afresh", "/help commands"}
	}
	v.say(dim, joinToFit(hints, v.width()))
	ui.showEvents()
	v.screen.space()
	recall(s, v, ui.draft)
}

// fromHome writes a directory in the home folder with a ~.
func fromHome(dir, home string) string {
	rest, err := filepath.Rel(home, dir)
	if err != nil || !filepath.IsLocal(rest) {
		return dir
	}
	return filepath.Join("~", rest)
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
