package agent

import (
	"fmt"
	"slices"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/model/llm"
)

// How many identical rounds in a row earn a note, and end the turn.
const (
	repeatsNoted   = 3
	repeatsStalled = 6
)

// repeats counts rounds in which the same calls gave the same results.
type repeats struct {
	last  []string
	count int
}

// watchForLoop keeps an unattended turn from spending without end.
func (t *turn) watchForLoop(reply llm.Reply, results []call.Outcome) error {
	if reply.Stop == llm.StopDone && len(results) == 0 {
		t.repeats = repeats{} // an answer, and the user has said more
		return nil
	}
	if slices.ContainsFunc(results, func(o call.Outcome) bool { return o.Waited }) {
		t.repeats = repeats{}
		return nil
	}
	// Replies that are cut off time after time have no calls, and so match too.
	var round []string
	for i, r := range results {
		made := reply.Message.Calls[i]
		round = append(round, made.Name, made.Arguments, r.Result.Content)
	}
	if !slices.Equal(round, t.repeats.last) {
		t.repeats = repeats{last: round}
	}
	t.repeats.count++

	switch {
	case t.repeats.count == repeatsStalled && len(results) == 0:
		return stall(fmt.Sprintf("%d replies in a row were cut off; raise the provider's max_output_tokens", repeatsStalled))
	case t.repeats.count == repeatsStalled:
		return stall(fmt.Sprintf("the same calls gave the same results %d rounds running", repeatsStalled))
	case t.repeats.count == repeatsNoted && len(results) > 0:
		return t.add(chat.Note(fmt.Sprintf("The same calls have given the same results %d rounds running. "+
			"Try something else, or tell the user what is in the way.", repeatsNoted)))
	}
	return nil
}
