package agent

import (
	"cell/internal/agent/call"
	"cell/internal/chat"
	"cell/internal/tool"
)

// The results of calls for which there is no room. The first explains, and the
// others are as short as can be, since there may be thousands.
const (
	noRoom = "[not run: this reply's results have filled their share of the context. " +
		"This call and all after it were left out; make them again, fewer at a time.]"
	notRun = "[not run]"
)

// mostFraming is the most that surrounds a result's body, apart from what its arguments put there.
const mostFraming = 128

// nextBatch returns how many of the waiting calls can run together in room bytes, and
// the limit of each result. It keeps back enough to tell the rest that they were not run.
func (t *turn) nextBatch(waiting []chat.Call, room int) (n, limit int) {
	room -= len(noRoom) + len(waiting)*len(notRun)
	limit = max(min(tool.MaxResult, room/len(waiting)), call.MinResult)
	for _, c := range waiting {
		// A result may repeat its call's path, and the names of arguments that were ignored.
		room -= max(limit, call.MinResult+mostFraming+min(len(c.Arguments), call.MinResult))
		reads := t.Calls.Kind(c.Name).OnlyReads()
		if room < 0 || n > 0 && !reads {
			break
		}
		n++
		if !reads {
			break
		}
	}
	return n, limit
}

// leaveOut ends the calls for which there is no room, without planning them.
func (t *turn) leaveOut(calls []chat.Call) (outcomes []call.Outcome, err error) {
	results := make([]*chat.Message, len(calls))
	for i, c := range calls {
		results[i] = &chat.Message{Role: chat.Tool, CallID: c.ID, Name: c.Name, Content: notRun, IsError: true}
		if i == 0 {
			results[i].Content = noRoom
		}
		ended, source := chat.CallEnded{Body: results[i].Content, Result: results[i]}, t.Source
		source.Call = c.ID
		t.Sink(chat.Event{Source: source, What: chat.CallStarted{Call: c, Kind: t.Calls.Kind(c.Name)}})
		t.Sink(chat.Event{Source: source, What: ended})
		outcomes = append(outcomes, call.Outcome{CallEnded: ended})
	}
	return outcomes, t.Transcript.Append(results...)
}
