package session

import (
	"cmp"
	"slices"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
)

const outcomeUnknown = "This call was interrupted: cell stopped before it had the result, " +
	"so its outcome is unknown. Check before you repeat it."

// repair makes loaded messages fit to send: every call is followed by one
// result, no result is without its call, and a user speaks first. The same file
// always gets the same repairs, so requests still extend one another.
//
// The results that the last reply lacks are returned separately, for the caller to
// append to the file.
func repair(loaded []*chat.Message) (messages, missingResults []*chat.Message) {
	messages = make([]*chat.Message, 0, len(loaded))
	var open []chat.Call
	turn, userSpoke := 0, false
	for _, m := range loaded {
		if m.Role == chat.Tool {
			i := slices.IndexFunc(open, func(c chat.Call) bool { return c.ID == m.CallID })
			if i < 0 {
				continue
			}
			m.Name = cmp.Or(m.Name, open[i].Name)
			open = slices.Delete(open, i, i+1)
		} else {
			messages = append(messages, interrupted(open, turn)...)
			open = slices.Clone(m.Calls)
		}
		if m.Role == chat.Assistant && !userSpoke {
			messages = append(messages, chat.Note("The start of this conversation was lost."))
		}
		userSpoke = userSpoke || m.Role != chat.System

		// Lines from other programs have no turn.
		if m.Turn == 0 {
			m.Turn = turn
			if m.Typed() {
				m.Turn++
			}
		}
		turn = max(turn, m.Turn)
		messages = append(messages, m)
	}
	return messages, interrupted(open, turn)
}

func interrupted(calls []chat.Call, turn int) []*chat.Message {
	var results []*chat.Message
	for _, c := range calls {
		results = append(results, &chat.Message{
			Role: chat.Tool, CallID: c.ID, Name: c.Name, IsError: true, Turn: turn,
			Content: untrusted.Wrap(c.Name, "", outcomeUnknown),
		})
	}
	return results
}
