package term

import (
	"fmt"
	"path"
	"slices"

	"cell/internal/chat"
	"cell/internal/sys/text"
)

const mostChildRows = 8

// child is a child agent that is running.
type child struct {
	name, doing string
	round       int // zero during a call that follows its turn: the merge of its work
}

func (v *view) showChild(e chat.Event) {
	i := slices.IndexFunc(v.children, func(c *child) bool { return c.name == e.Agent })
	if i < 0 {
		switch e.What.(type) {
		case chat.RoundStarted, chat.CallStarted, chat.TurnEnded: // only these have an end that removes the row
			i, v.children = len(v.children), append(v.children, &child{name: e.Agent})
		default:
			return
		}
	}
	c := v.children[i]
	switch what := e.What.(type) {
	case chat.RoundStarted:
		c.round, c.doing = what.Round, "thinking"
	case chat.TextDelta:
		c.doing = "writing"
	case chat.Retry:
		c.doing = "waiting to try again"
	case chat.Compacting:
		c.doing = "compacting"
	case chat.CallStarted:
		c.doing = what.Call.Name + " " + oneLine(what.Subject)
	case chat.CallEnded:
		if c.round == 0 {
			v.endChild(i, !what.Result.IsError, "", what.Body)
		}
	case chat.TurnEnded:
		said := what.Text
		if what.Ending != chat.Answered {
			said = fmt.Sprintf("[%s]", what.Ending)
		}
		if what.Ending == chat.Failed {
			said += " " + what.Err.Error()
		}
		v.endChild(i, what.Ending == chat.Answered, seconds(what.Elapsed)+" ", said)
	}
}

// endChild replaces a child's live row by a line in the scrollback.
func (v *view) endChild(i int, well bool, took, said string) {
	mark := v.paint(green, "◆")
	if !well {
		mark = v.paint(red, "✗")
	}
	name := v.paint(bold, path.Base(v.children[i].name))
	v.screen.print(fit(mark+" "+name+" "+v.paint(dim, took)+v.paint(cyan, oneLine(said)), v.width()))
	v.children = slices.Delete(v.children, i, i+1)
}

func (v *view) childRows(spinner string) (rows []string) {
	for i, c := range v.children {
		if i == mostChildRows-1 && len(v.children) > mostChildRows {
			return append(rows, v.paint(dim, "  and "+text.Count(len(v.children)-i, "more agent")))
		}
		doing := c.doing
		if c.round > 0 {
			doing = fmt.Sprintf("round %d · %s", c.round, doing)
		}
		rows = append(rows, v.paint(cyan, spinner)+" "+v.paint(plain, path.Base(c.name))+" "+v.paint(dim, doing))
	}
	return rows
}
