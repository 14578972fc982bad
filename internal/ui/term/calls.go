package term

import (
	"slices"

	"cell/internal/chat"
	"cell/internal/sys/text"
)

// progressLines is how much of a running command's output is shown.
const progressLines = 5

// call is a tool call that is running.
type call struct {
	chat.CallStarted
	id     string
	output string // the end of what it has printed so far
}

func (v *view) startCall(id string, started chat.CallStarted) {
	v.calls = append(v.calls, &call{CallStarted: started, id: id})
}

func (v *view) findCall(id string) int {
	return slices.IndexFunc(v.calls, func(c *call) bool { return c.id == id })
}

func (v *view) progress(id, output string) {
	i := v.findCall(id)
	if i >= 0 {
		v.calls[i].output = text.Tail(v.calls[i].output+output, 4096)
	}
}

// endCall prints the call only now, so that calls that ran at once stay apart.
func (v *view) endCall(id string, ended chat.CallEnded) {
	i := v.findCall(id)
	if i < 0 {
		return
	}
	c := v.calls[i]
	v.calls = slices.Delete(v.calls, i, i+1)

	v.last = &result{palette: v.palette, CallEnded: ended, call: c.CallStarted}
	if v.verbose || c.ByUser {
		v.print(inCalls, v.last.whole(v.width())...)
	} else {
		v.print(inCalls, v.last.brief(v.width())...)
	}
}

func (p palette) callTitle(mark string, c chat.CallStarted) string {
	return mark + " " + p.paint(bold, oneLine(c.Call.Name)) + " " + p.paint(plain, oneLine(c.Subject))
}

// running returns the rows of the calls that have not ended.
func (v *view) running() (rows []string) {
	if len(v.calls) > 0 && v.section != inCalls && !v.screen.gap {
		rows = append(rows, "")
	}
	for _, c := range v.calls {
		rows = append(rows, fit(v.callTitle(v.paint(dim, "○"), c.CallStarted), v.width()))
		lines := v.lines(dim, c.output)
		for _, line := range lines[max(len(lines)-progressLines, 0):] {
			rows = append(rows, fit("  "+line, v.width()))
		}
	}
	return rows
}
