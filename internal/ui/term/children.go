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
	round       int
}

func (v *view) showChild(e chat.Event) {
	i := slices.IndexFunc(v.children, func(c *child) bool { return c.name == e.Agent })
	if i < 0 {
		i, v.children = len(v.children), append(v.children, &child{name: e.Agent})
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
	case chat.TurnEnded:
		v.children = slices.Delete(v.children, i, i+1)
		mark, said := v.paint(green, "◆"), what.Text
		if what.Ending != chat.Answered {
			mark, said = v.paint(red, "✗"), fmt.Sprintf("[%s]", what.Ending)
		}
		if what.Ending == chat.Failed {
			said += " " + what.Err.Error()
		}
		v.screen.print(fit(mark+" "+v.paint(bold, path.Base(c.name))+" "+
			v.paint(dim, seconds(what.Elapsed))+" "+v.paint(cyan, oneLine(said)), v.width()))
	}
}

func (v *view) childRows(spinner string) (rows []string) {
	for i, c := range v.children {
		if i == mostChildRows-1 && len(v.children) > mostChildRows {
			return append(rows, v.paint(dim, "  and "+text.Count(len(v.children)-i, "more agent")))
		}
		rows = append(rows, v.paint(cyan, spinner)+" "+v.paint(plain, path.Base(c.name))+
			v.paint(dim, fmt.Sprintf(" round %d · %s", c.round, c.doing)))
	}
	return rows
}
