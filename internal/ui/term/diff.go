package term

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/ui/highlight"
	"cell/internal/ui/unidiff"
)

// The styles that only diffs use. Changed words are reversed, not given a
// background, since no fixed background suits both dark and light themes.
const (
	keyword      style = "35"
	addedWords   style = "7;32"
	removedWords style = "7;31"
)

// colourDiff paints text that holds unified diffs, each with its file header.
func (p palette) colourDiff(diff string) []string { return p.fileDiff("", diff) }

// proposed paints a change that is to be approved, of which nothing may be hidden.
func (p palette) proposed(c *chat.Change) []string {
	diff, crlf := c.Diff(), []byte("\r\n")
	converts := len(c.Old) > 0 && len(c.New) > 0 && bytes.Contains(c.Old, crlf) != bytes.Contains(c.New, crlf)
	if !converts {
		diff = strings.ReplaceAll(diff, "\r\n", "\n")
	}
	return p.fileDiff(c.Path, untrusted.Visible(diff))
}

// fileDiff paints a diff of the file at path, or of those that its headers name.
func (p palette) fileDiff(path, diff string) (painted []string) {
	lines, highest := unidiff.Parse(path, diff), 0
	for _, line := range lines {
		highest = max(highest, line.Old, line.New)
	}
	digits := len(strconv.Itoa(highest))
	var previous unidiff.Line
	for i, line := range lines {
		switch line.Kind {
		case unidiff.Other:
			painted = append(painted, p.paint(plain, line.Text))
		case unidiff.File:
			if strings.HasPrefix(line.Text, "---") {
				painted = append(painted, p.fileHeading(previous, line.Text, lines[i+1].Text)...)
			}
		case unidiff.Hunk:
			if previous.Kind >= unidiff.Note {
				painted = append(painted, p.paint(dim, fmt.Sprintf("  %*s", digits, "⋮")))
			}
		case unidiff.Note:
			painted = append(painted, p.paint(dim, fmt.Sprintf("  %*s %s", digits, "", line.Text)))
		default:
			painted = append(painted, p.codeLine(line, digits))
		}
		previous = line
	}
	return painted
}

// fileHeading words the two lines of a file header as one, or as none if the line above names the file.
func (p palette) fileHeading(above unidiff.Line, from, to string) []string {
	const absent = "/dev/null"
	from, to = from[len("--- "):], to[len("+++ "):]
	name, remark := to, ""
	switch {
	case to == absent:
		name, remark = strings.TrimPrefix(from, "a/"), " (deleted)"
	case from == absent:
		name, remark = strings.TrimPrefix(to, "b/"), " (new)"
	case from != to:
		name = strings.TrimPrefix(to, "b/")
	case above.Kind == unidiff.Other && strings.HasSuffix(above.Text, " "+name):
		return nil
	}
	heading := p.paint(bold, strings.ReplaceAll(name, "\t", " ")) + p.paint(dim, remark)
	if above.Kind != unidiff.Other {
		return []string{"", heading}
	}
	return []string{heading}
}

// codeLine paints a line of a file after its number and sign.
func (p palette) codeLine(line unidiff.Line, digits int) string {
	number, s := line.New, dim
	switch line.Kind {
	case unidiff.Removed:
		number, s = line.Old, red
	case unidiff.Added:
		s = green
	}
	label := ""
	if number > 0 {
		label = strconv.Itoa(number)
	}
	var out strings.Builder
	run := []string{fmt.Sprintf("  %*s %s", digits, label, line.Sign())} // neighbours of one style
	for _, piece := range line.Pieces {
		next := pieceStyle(line.Kind, piece)
		if next != s {
			out.WriteString(p.paint(s, strings.Join(run, "")))
			run, s = run[:0], next
		}
		run = append(run, strings.ReplaceAll(piece.Text, "\t", "    "))
	}
	return out.String() + p.paint(s, strings.Join(run, ""))
}

// pieceStyle keeps red for what is removed, and green for what is added.
func pieceStyle(kind unidiff.Kind, piece unidiff.Piece) style {
	added := kind == unidiff.Added
	switch {
	case piece.Changed && added:
		return addedWords
	case piece.Changed:
		return removedWords
	case kind == unidiff.Removed:
		return red
	case piece.Class == highlight.Keyword:
		return keyword
	case piece.Class == highlight.String, piece.Class == highlight.Number:
		return cyan
	case added: // a comment too, since dim green is hard to read
		return green
	case piece.Class == highlight.Comment:
		return dim
	}
	return plain
}
