// Package unidiff reads a unified diff into numbered lines, each split by syntax
// and by which of its words changed. Front ends choose how they look:
//
//	for _, line := range unidiff.Parse("main.go", diff) {
//		for _, piece := range line.Pieces { … }
//	}
//
// Text around the hunks is kept, and the time taken is linear in the input.
package unidiff

import (
	"path/filepath"
	"strconv"
	"strings"

	"cell/internal/ui/highlight"
)

// Kind says what a line is.
type Kind uint8

// The kinds of line. The last three are lines of a file.
const (
	Other Kind = iota // anything outside the hunks
	File              // "--- a/x" or "+++ b/x"
	Hunk              // "@@ -1,2 +1,3 @@"
	Note              // "\ No newline at end of file"
	Context
	Removed
	Added
)

// Line is one line of a diff.
type Line struct {
	Kind Kind
	// Old and New are its numbers in the two files. Each is 0 where the line is
	// not in that file, or where the diff was cut and the number is unknown.
	Old, New int
	Text     string  // without the sign, if it is a line of a file
	Pieces   []Piece // Text in parts, if it is a line of a file
}

// Piece is a part of a line that looks the same throughout.
type Piece struct {
	highlight.Token
	Changed bool // the line's counterpart does not have it
}

// Sign returns what came before Text in the diff.
func (l Line) Sign() string { return [...]string{Context: " ", Removed: "-", Added: "+"}[l.Kind] }

// Parse returns every line of diff. The language is that of path, until a file
// header names another.
func Parse(path, diff string) []Line {
	if diff == "" {
		return nil
	}
	raw := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	lines := make([]Line, len(raw))
	var p parser
	for i := range raw {
		lines[i] = p.line(raw[i:])
	}
	split(path, lines)
	return lines
}

// side is the place in one of a hunk's two files.
type side struct{ next, left int }

func (s *side) take() int {
	if s.left == 0 {
		return 0
	}
	s.next++
	s.left--
	return s.next - 1
}

// parser counts a hunk's lines, which is what tells a removed "-- x" from a file header.
type parser struct {
	old, new side
	cut      bool // a hunk broke off, so its remaining lines have no numbers
	resumed  bool // and some of them have been seen
	header   bool // the last line was the first of a file header
}

// line reads the first of rest.
func (p *parser) line(rest []string) Line {
	s := rest[0]
	inHunk := p.old.left > 0 || p.new.left > 0
	if p.header || !inHunk && isFileHeader(rest) {
		*p = parser{header: !p.header}
		return Line{Kind: File, Text: s}
	}
	before, after, isHunk := hunkHeader(s)
	if isHunk {
		*p = parser{old: before, new: after}
		return Line{Kind: Hunk, Text: s}
	}
	if strings.HasPrefix(s, `\ `) {
		return Line{Kind: Note, Text: s}
	}
	if s == "" || strings.IndexByte(" -+", s[0]) < 0 || !inHunk && !p.cut {
		*p = parser{cut: inHunk || p.cut && !p.resumed}
		return Line{Text: s}
	}
	p.resumed = p.cut
	switch s[0] {
	case '-':
		return Line{Kind: Removed, Old: p.old.take(), Text: s[1:]}
	case '+':
		return Line{Kind: Added, New: p.new.take(), Text: s[1:]}
	}
	return Line{Kind: Context, Old: p.old.take(), New: p.new.take(), Text: s[1:]}
}

func isFileHeader(rest []string) bool {
	return len(rest) > 1 && strings.HasPrefix(rest[0], "--- ") && strings.HasPrefix(rest[1], "+++ ")
}

func hunkHeader(s string) (before, after side, ok bool) {
	s, opens := strings.CutPrefix(s, "@@ -")
	if !opens {
		return before, after, false
	}
	s, _, closes := strings.Cut(s, " @@")
	from, to, _ := strings.Cut(s, " +")
	before, fromOK := parseRange(from)
	after, toOK := parseRange(to)
	return before, after, closes && fromOK && toOK
}

// parseRange reads "12,3", or "12" for one line.
func parseRange(s string) (side, bool) {
	start, count, counted := strings.Cut(s, ",")
	if !counted {
		count = "1"
	}
	next, startErr := strconv.Atoi(start)
	left, countErr := strconv.Atoi(count)
	return side{next, left}, startErr == nil && countErr == nil && next >= 0 && left >= 0
}

// split gives the lines of files their pieces.
func split(path string, lines []Line) {
	changed := changedWords(lines)
	var before, after highlight.Lexer // a comment may be open in one file only
	for i := range lines {
		line := &lines[i]
		switch line.Kind {
		case File:
			name, _, _ := strings.Cut(line.Text[len("+++ "):], "\t")
			if name != "/dev/null" {
				path = name
			}
		case Hunk:
			name := filepath.Base(path)
			before = highlight.New(name[strings.LastIndexByte(name, '.')+1:])
			after = before
		case Context:
			before.Line(line.Text)
			line.Pieces = pieces(after.Line(line.Text), nil)
		case Removed:
			line.Pieces = pieces(before.Line(line.Text), changed[i])
		case Added:
			line.Pieces = pieces(after.Line(line.Text), changed[i])
		case Other, Note:
		}
	}
}

// pieces cuts tokens where the changed spans start and end.
func pieces(tokens []highlight.Token, changed []span) (all []Piece) {
	at := 0
	for _, token := range tokens {
		for rest := token.Text; rest != ""; {
			for len(changed) > 0 && changed[0].end <= at {
				changed = changed[1:]
			}
			n, inside := len(rest), len(changed) > 0 && changed[0].start <= at
			if inside {
				n = min(n, changed[0].end-at)
			} else if len(changed) > 0 {
				n = min(n, changed[0].start-at)
			}
			all = append(all, Piece{highlight.Token{Class: token.Class, Text: rest[:n]}, inside})
			rest, at = rest[n:], at+n
		}
	}
	return all
}
