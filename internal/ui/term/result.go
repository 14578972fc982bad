package term

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/chat"
	"cell/internal/sys/text"
	"cell/internal/ui/explain"
)

// How much of a result is shown unasked.
const (
	excerptLines = 3
	failureLines = 10
	diffLines    = 40
	mostRows     = 4 // that one long line may take
)

const showsAll = "ctrl+o shows all"

// result is a call that has ended.
type result struct {
	palette
	chat.CallEnded
	call chat.CallStarted
}

// brief returns the call's heading, and what a person most wants of its result.
func (r *result) brief(width int) []string {
	var lines []string
	summary := ""
	switch {
	case r.Result.Diff != "":
		lines = r.shortDiff(width)
	case r.Result.IsError && r.ExitCode != nil:
		summary, lines = fmt.Sprintf("exit %d", *r.ExitCode), r.explanation(width)
	case r.Result.IsError:
		lines = r.excerpt(red, width)
	case r.call.Kind.OnlyReads():
		summary = cmp.Or(r.Summary, r.Extent, text.Count(len(r.textLines()), "line"))
	default:
		lines = r.excerpt(dim, width)
	}
	return append([]string{r.heading(summary, width)}, lines...)
}

// whole returns the call's heading and all of its result.
func (r *result) whole(width int) []string {
	lines := []string{r.heading("", width)}
	if r.Result.Diff == "" {
		return append(lines, r.lines(plain, r.Body)...)
	}
	for _, change := range r.Changes { // the result's own diff may be cut
		if len(r.Changes) > 1 || change.Delete {
			lines = append(lines, r.paint(bold, oneLine(change.Path)))
		}
		lines = append(lines, r.fileDiff(change.Path, change.Diff())...)
	}
	return lines
}

// heading cuts a long subject, so that the summary stays in sight.
func (r *result) heading(summary string, width int) string {
	mark := r.paint(green, "●")
	if r.Result.IsError {
		mark = r.paint(red, "✗")
	}
	if summary != "" {
		summary = fit(r.paint(dim, " · "+oneLine(summary)), width*2/3)
	}
	return fit(r.callTitle(mark, r.call), width-ansi.StringWidth(summary)) + summary
}

func (r *result) text() string { return cmp.Or(r.Display, r.Body) }

func (r *result) textLines() []string { return strings.Split(strings.TrimSpace(r.text()), "\n") }

func (r *result) more(n, width int) string {
	count := text.Count(n, "more line")
	if r.Saved != "" {
		count = "many more lines" // than the result holds
	}
	return fit(r.paint(dim, "  … "+count+" · "+showsAll), width)
}

// excerpt shows the start of a result, or the end of a command's, which says how it went.
func (r *result) excerpt(s style, width int) (shown []string) {
	lines, fromEnd := r.textLines(), r.call.Kind == chat.CommandTool
	more := max(len(lines)-excerptLines, 0)
	if more == 1 {
		more = 0 // show the last line, since "1 more" would take a line too
	}
	if fromEnd {
		lines = lines[more:]
	} else {
		lines = lines[:len(lines)-more]
	}
	for _, line := range lines {
		if line != "" {
			shown = append(shown, fit("  "+r.paint(s, text.Head(line, 1000)), width))
		}
	}
	switch {
	case more == 0:
		return shown
	case fromEnd:
		return append([]string{r.more(more, width)}, shown...)
	}
	return append(shown, r.more(more, width))
}

// explanation shows why a command failed. Its lines may wrap, since an error's point is often at its end.
func (r *result) explanation(width int) (shown []string) {
	add := func(s style, line string) {
		shown = append(shown, fit("  "+r.paint(s, text.Head(line, 2000)), mostRows*width))
	}
	lines, left := explain.Failure(r.text(), failureLines)
	for _, line := range lines {
		if line.Cause {
			add(red, line.Text)
		} else {
			add(plain, line.Text)
		}
	}
	if left > 0 {
		shown = append(shown, r.more(left, width))
	}
	if r.Display != "" { // or the remarks are part of the text
		for line := range strings.Lines(r.Remarks) {
			add(yellow, strings.TrimSuffix(line, "\n"))
		}
	}
	return shown
}

func (r *result) shortDiff(width int) []string {
	path := ""
	if len(r.Changes) > 0 {
		path = r.Changes[0].Path
	}
	lines := r.fileDiff(path, r.Result.Diff)
	more := len(lines) - diffLines
	if more > 1 {
		lines = append(lines[:diffLines], r.more(more, width))
	}
	for i, line := range lines {
		lines[i] = fit(line, mostRows*width)
	}
	return lines
}
