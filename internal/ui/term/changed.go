package term

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
	"cell/internal/ui/term/list"
)

const mostChangedRows = 10

// changedFiles returns the table that a turn ends with.
func (p palette) changedFiles(files []chat.ChangedFile, width int) (rows []string) {
	shown := files
	if len(files) > mostChangedRows {
		shown = files[:mostChangedRows-1]
	}
	names, counts := make([]string, len(shown)), make([]string, len(shown))
	nameWidth, countWidth := 0, 0
	for i, f := range shown {
		names[i], counts[i] = untrusted.Line(f.Path), p.lineCounts(f)
		if f.From != "" {
			names[i] = untrusted.Line(f.From) + " → " + names[i]
		}
		nameWidth = max(nameWidth, ansi.StringWidth(names[i]))
		countWidth = max(countWidth, ansi.StringWidth(counts[i]))
	}
	nameWidth = max(min(nameWidth, width-len("changed ")-countWidth), 2)
	for i, f := range shown {
		name := list.KeepEnd(names[i], nameWidth)
		if counts[i] != "" {
			name += strings.Repeat(" ", nameWidth-ansi.StringWidth(name))
		}
		rows = append(rows, fit(p.paint(dim, fmt.Sprintf("%-8s", f.Verb))+p.paint(plain, name)+counts[i], width))
	}
	if len(shown) < len(files) {
		more := "… " + text.Count(len(files)-len(shown), "more file") + " · /diff shows all"
		rows = append(rows, fit(p.paint(dim, more), width))
	}
	return rows
}

func (p palette) lineCounts(f chat.ChangedFile) (counts string) {
	if f.Added > 0 {
		counts += " " + p.paint(green, fmt.Sprint("+", f.Added))
	}
	if f.Removed > 0 {
		counts += " " + p.paint(red, fmt.Sprint("-", f.Removed))
	}
	return counts
}
