package agent

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/model/llm"
)

const (
	// How many times running a cycle of rounds earns a note, and ends the turn.
	repeatsNoted   = 3
	repeatsStalled = 6
	// longestCycle is in rounds. A round that repeats the last is a cycle of one.
	longestCycle = 4
)

// digest stands for a round's calls and their results.
type digest [sha256.Size]byte

// repeats finds cycles of rounds in which the same calls gave the same results.
type repeats struct {
	recent []digest // the latest first
	// matched[i] counts the rounds running that were the same as the one i+1 before.
	matched [longestCycle]int
}

// add records a round. A command that sleeps between other calls is how a model
// waits, so such a round ends any cycle longer than one.
func (r *repeats) add(round digest, slept bool) {
	for i, earlier := range r.recent {
		r.matched[i]++
		if round != earlier || slept && i > 0 {
			r.matched[i] = 0
		}
	}
	r.recent = slices.Insert(r.recent[:min(len(r.recent), longestCycle-1)], 0, round)
}

// completed returns the length of the shortest cycle that has just run so many times, or 0.
func (r *repeats) completed(times int) int {
	for i, matched := range r.matched {
		if length := i + 1; matched == (times-1)*length {
			return length
		}
	}
	return 0
}

// watchForLoop keeps an unattended turn from spending without end.
func (t *turn) watchForLoop(reply llm.Reply, results []call.Outcome) error {
	if reply.Stop == llm.StopDone && len(results) == 0 {
		if t.isAnswer() { // and the user has said more
			t.repeats, t.replies.reasks = repeats{}, 0
		}
		return nil
	}
	if slices.ContainsFunc(results, func(o call.Outcome) bool { return o.Waited }) {
		t.repeats = repeats{}
		return nil
	}
	t.repeats.add(digestOf(reply.Message.Calls, results), slices.ContainsFunc(reply.Message.Calls, t.sleeps))

	stalled, noted := t.repeats.completed(repeatsStalled), t.repeats.completed(repeatsNoted)
	switch {
	case stalled == 1 && len(results) == 0:
		return stall(fmt.Sprintf("%d replies in a row were cut off; raise the provider's max_output_tokens", repeatsStalled))
	case stalled > 0:
		return stall("the same calls gave the same results " + howOften(repeatsStalled, stalled))
	case noted > 1, noted == 1 && len(results) > 0:
		return t.space.add(chat.Note("The same calls have given the same results " + howOften(repeatsNoted, noted) +
			". Try something else, or tell the user what is in the way."))
	}
	return nil
}

func howOften(times, length int) string {
	if length == 1 {
		return fmt.Sprintf("%d rounds running", times)
	}
	return fmt.Sprintf("%d times running, in a cycle of %d rounds", times, length)
}

// digestOf is the same for all replies that were cut off before any call, so those repeat too.
func digestOf(calls []chat.Call, results []call.Outcome) digest {
	hash := sha256.New()
	for i, r := range results {
		for _, part := range []string{calls[i].Name, calls[i].Arguments, r.Result.Content, r.Result.Diff} {
			fmt.Fprintf(hash, "%d:%s", len(part), part)
		}
	}
	return digest(hash.Sum(nil))
}

// sleeps reports whether a call is a command with the word sleep in it.
func (t *turn) sleeps(c chat.Call) bool {
	if t.Calls.Kind(c.Name) != chat.CommandTool {
		return false
	}
	line := strings.ReplaceAll(c.Arguments, `\n`, " ")
	return slices.Contains(strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) }), "sleep")
}
