package command

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// split cuts at spaces, except inside quotes that open a word or follow a colon,
// as in rules:"append only". Backslashes and apostrophes stay: they are in paths
// and prose.
func split(s string) (words []string) {
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		end := strings.IndexFunc(s+" ", unicode.IsSpace)
		word := s[:end]
		open := strings.IndexAny(word, `"'`)
		if open == 0 || open > 0 && s[open-1] == ':' {
			quoted, _, closed := strings.Cut(s[open+1:], s[open:open+1])
			if closed {
				word, end = s[:open]+quoted, open+len(quoted)+2
			}
		}
		words, s = append(words, word), s[end:]
	}
	return words
}

// arg returns an argument, or "" if there are too few.
func (c *call) arg(i int) string {
	if i < len(c.args) {
		return c.args[i]
	}
	return ""
}

// printf prints a line.
func (c *call) printf(format string, args ...any) { fmt.Fprintf(c.out, format+"\n", args...) }

// table prints rows in aligned columns.
func (c *call) table(rows [][]string) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // a builder takes every write
	for line := range strings.Lines(aligned.String()) {
		c.printf("%s", strings.TrimRight(line, " \n"))
	}
}

// age says roughly how long ago t was.
func age(t time.Time) string {
	d := time.Since(t)
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%.0fm ago", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0fh ago", d.Hours())
	default:
		return fmt.Sprintf("%.0fd ago", d.Hours()/24)
	}
}

// mark returns the sign that marks the current row of a list, or a space.
func mark(current bool, sign string) string {
	if current {
		return sign
	}
	return " "
}
