package app

import (
	"time"

	"cell/internal/agent"
	"cell/internal/chat"
	"cell/internal/tool/shell"
)

// Fill estimates what the next request would hold. It needs no provider.
func (a *App) Fill() agent.Fill {
	l, main := a.current(), new(agent.Agent)
	if a.Config().Tools {
		main.Tools = l.kit.tools
	}
	history := l.History()
	if len(history) == 0 {
		history = []*chat.Message{a.prompt(l, main).Update(nil, time.Now())}
	}
	return agent.Measure(history, agent.Specs(main.Tools))
}

// Jobs returns the main agent's background commands.
func (a *App) Jobs() []shell.Job { return a.current().kit.shell.Jobs() }
