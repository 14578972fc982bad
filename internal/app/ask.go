package app

import (
	"context"

	"cell/internal/chat"
)

// AtPrompt reports whether a person is at cell's own prompt, to answer [App.Ask].
func (a *App) AtPrompt() bool { return a.options.Interactive }

// Ask puts a question that is not an approval, such as a picker, to the person at
// the prompt. Anywhere else the verdict is [chat.Nobody], whatever the flags say.
func (a *App) Ask(ctx context.Context, q chat.Question) chat.Answer {
	if !a.AtPrompt() {
		return chat.Answer{}
	}
	q.Session, q.PersonOnly = a.Session().ID, true // --yes is for approvals
	return a.options.Ask(ctx, q)
}
