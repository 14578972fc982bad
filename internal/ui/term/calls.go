package term

import (
	"cmp"
	"slices"
	"strings"

	"cell/internal/chat"
	"cell/internal/sys/text"
)

// How many lines of each kind are shown.
const (
	excerptLines  = 3
	progressLines = 5
	diffLines     = 40
)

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

	mark, s := v.paint(green, "●"), cyan
	if ended.Result.IsError {
		mark, s = v.paint(red, "✗"), red
	}
	v.print(inCalls, v.heading(mark, c))
	switch {
	case ended.Result.Diff != "":
		v.screen.print(v.diff(ended.Result.Diff)...)
	case v.verbose || c.ByUser:
		v.say(cyan, ended.Body)
	default:
		v.screen.print(v.excerpt(s, c.Kind, cmp.Or(ended.Display, ended.Body))...)
	}
}

func (v *view) heading(mark string, c *call) string {
	return fit(mark+" "+v.paint(bold, oneLine(c.Call.Name))+" "+v.paint(plain, oneLine(c.Subject)), v.width())
}

// excerpt shows the start of a result, or the end of a command's, which says how it went.
func (v *view) excerpt(s style, kind chat.ToolKind, body string) (shown []string) {
	lines := strings.Split(strings.TrimSpace(body), "\n")
	more := max(len(lines)-excerptLines, 0)
	if more == 1 {
		more = 0 // show the last line, since "1 more" would take a line too
	}
	if kind == chat.CommandTool {
		lines = lines[more:]
	} else {
		lines = lines[:len(lines)-more]
	}
	for _, line := range lines {
		if line != "" {
			shown = append(shown, fit("  "+v.paint(s, text.Head(line, 1000)), v.width()))
		}
	}
	if more == 0 {
		return shown
	}
	rest := v.paint(dim, "  … "+text.Count(more, "more line"))
	if kind == chat.CommandTool {
		return append([]string{rest}, shown...)
	}
	return append(shown, rest)
}

func (v *view) diff(diff string) []string {
	lines := v.colourDiff(strings.ReplaceAll(diff, "\t", "    "))
	more := len(lines) - diffLines
	if more > 1 && !v.verbose {
		lines = append(lines[:diffLines], v.paint(dim, "… "+text.Count(more, "more line")+"; /diff shows all"))
	}
	return lines
}

func (p palette) colourDiff(diff string) (lines []string) {
	for line := range strings.Lines(diff) {
		s := plain
		switch line[0] {
		case '+':
			s = green
		case '-':
			s = red
		case '@', '\\':
			s = dim
		}
		lines = append(lines, p.paint(s, strings.TrimSuffix(line, "\n")))
	}
	return lines
}

// running returns the rows of the calls that have not ended.
func (v *view) running() (rows []string) {
	if len(v.calls) > 0 && v.section != inCalls && !v.screen.gap {
		rows = append(rows, "")
	}
	for _, c := range v.calls {
		rows = append(rows, v.heading(v.paint(dim, "○"), c))
		lines := v.lines(dim, c.output)
		for _, line := range lines[max(len(lines)-progressLines, 0):] {
			rows = append(rows, fit("  "+line, v.width()))
		}
	}
	return rows
}
