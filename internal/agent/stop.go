package agent

import (
	"context"
	"fmt"
)

// mostObjections is how often hooks may send one turn on after its answer.
const mostObjections = 8

// mayStop reports whether a turn that has its answer may end. If not, the model has been told why.
func (t *turn) mayStop(ctx context.Context) (bool, error) {
	if t.Stopping == nil {
		return true, nil
	}
	objection := t.Stopping(ctx, t.outcome.Text, t.objections > 0)
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case objection == nil:
		return true, nil
	}
	if err := t.space.add(objection); err != nil {
		return false, err
	}
	if t.objections == mostObjections {
		return false, stall(fmt.Sprintf("a hook still objects to the answer, after %d more tries", mostObjections))
	}
	t.objections++
	return false, nil
}
