package gate

import (
	"context"

	"cell/internal/chat"
)

// Denial is a question that got no yes.
type Denial struct {
	chat.Answer
	Why string // why it was asked, so that the model can tell which part to leave out
}

// EndsTurn reports a plain no. With a reason, or nobody to ask, the turn goes on.
func (d *Denial) EndsTurn() bool { return d.Verdict == chat.No && d.Reason == "" }

func (d *Denial) Error() string {
	switch {
	case d.Verdict == chat.Nobody:
		why := ""
		if d.Why != "" {
			why = " (" + d.Why + ")"
		}
		return "not run: it needs an approval" + why +
			", and there is nobody to ask. Go on without it if you can, and say what was left undone"
	case d.Reason != "":
		return "not run: the user said no, and added: " + d.Reason
	}
	return "not run: the user said no"
}

func (g *Gate) ask(ctx context.Context, q chat.Question) error {
	answer := g.Ask(ctx, q)
	if err := ctx.Err(); err != nil {
		return err
	}
	if !answer.Verdict.Approves() {
		return &Denial{Answer: answer, Why: q.Why}
	}
	return nil
}
