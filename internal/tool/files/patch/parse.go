// Package patch reads the patches that GPT models write, and finds their chunks in a text:
//
//	*** Begin Patch
//	*** Update File: greet.py
//	@@ def greet():
//	-    print("hi")
//	+    print("hello")
//	*** End Patch
//
// A patch has no line numbers. A chunk is placed by the lines that it quotes.
package patch

import (
	"errors"
	"fmt"
	"strings"

	"cell/internal/sys/text"
)

// Begin is a patch's first line.
const Begin = "*** Begin Patch"

const (
	end       = "*** End Patch"
	endOfFile = "*** End of File"
	moveTo    = "*** Move to:"
)

// Operation is what a section does to its file. Its value starts the section's header.
type Operation string

// The operations.
const (
	Add    Operation = "*** Add File:"
	Delete Operation = "*** Delete File:"
	Update Operation = "*** Update File:"
)

// Section is the part of a patch under one header.
type Section struct {
	Operation Operation
	Path      string
	Content   string  // of an added file
	MoveTo    string  // an updated file's new path, if any
	Chunks    []Chunk // of an updated file
}

// Chunk is a run of lines that are kept, removed or added.
type Chunk struct {
	Anchors []string // lines to find first, each below the one before
	Lines   []Line
	AtEnd   bool // its last line is the file's last
}

// Line is a line of a chunk, without its ending.
type Line struct {
	Mark byte // ' ' to keep it, '-' to remove it, or '+' to add it
	Text string
}

// Parse reads a whole patch. One that was cut off is an error.
func Parse(input string) ([]Section, error) {
	lines := unwrapped(strings.Split(strings.TrimSpace(strings.ReplaceAll(input, "\r\n", "\n")), "\n"))
	last := len(lines) - 1
	switch {
	case trimEnd(lines[0]) != Begin:
		return nil, fmt.Errorf("a patch must start with the line %q", Begin)
	case trimEnd(lines[last]) != end:
		return nil, fmt.Errorf("a patch must end with the line %q; if it was cut off, send it in smaller parts", end)
	}
	p := parser{lines: lines[:last], at: 1}
	var sections []Section
	for p.skipEmpty(); p.more(); p.skipEmpty() {
		s, err := p.section()
		if err != nil {
			return nil, err
		}
		sections = append(sections, s)
	}
	if len(sections) == 0 {
		return nil, errors.New("the patch names no file")
	}
	return sections, nil
}

// unwrapped takes off a code fence or a here-document that is around the patch.
func unwrapped(lines []string) []string {
	if len(lines) < 3 {
		return lines
	}
	first, last := lines[0], lines[len(lines)-1]
	word, isHere := strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(first, "apply_patch")), "<<")
	if isHere && strings.Trim(word, ` '"`) == last || strings.HasPrefix(first, "```") && last == "```" {
		return lines[1 : len(lines)-1]
	}
	return lines
}

func trimEnd(line string) string { return strings.TrimRight(line, " \t") }

type parser struct {
	lines []string
	at    int
}

func (p *parser) more() bool { return p.at < len(p.lines) }

func (p *parser) sees(prefix string) bool {
	return p.more() && strings.HasPrefix(p.lines[p.at], prefix)
}

// take passes the next line if it has a prefix, and returns the rest of it.
func (p *parser) take(prefix string) (rest string, ok bool) {
	if !p.sees(prefix) {
		return "", false
	}
	p.at++
	return strings.TrimSpace(p.lines[p.at-1][len(prefix):]), true
}

func (p *parser) skipEmpty() {
	for p.more() && p.lines[p.at] == "" {
		p.at++
	}
}

func (p *parser) fault(at int, problem string) error {
	return fmt.Errorf("line %d of the patch, %q: %s", at+1, text.Excerpt(p.lines[at], 100), problem)
}

func (p *parser) section() (s Section, err error) {
	header := p.at
	for _, operation := range []Operation{Add, Delete, Update} {
		if path, ok := p.take(string(operation)); ok {
			s = Section{Operation: operation, Path: path}
			break
		}
	}
	switch {
	case s.Path == "":
		err = p.fault(header, fmt.Sprintf("expected %q, %q or %q, and a path", Add, Update, Delete))
	case s.Operation == Add:
		s.Content, err = p.content()
	case s.Operation == Update:
		err = p.update(&s)
	}
	return s, err
}

// body reads lines with one of the marks, up to the next header or chunk. An
// empty line has lost its mark, and takes the first; at the end it is only spacing.
func (p *parser) body(marks, rule string) ([]Line, error) {
	var lines []Line
	marked := 0
	for ; p.more() && !p.sees("***") && !p.sees("@@"); p.at++ {
		switch line := p.lines[p.at]; {
		case line == "":
			lines = append(lines, Line{Mark: marks[0]})
		case strings.IndexByte(marks, line[0]) < 0:
			return nil, p.fault(p.at, rule)
		default:
			lines = append(lines, Line{line[0], line[1:]})
			marked = len(lines)
		}
	}
	return lines[:marked], nil
}

func (p *parser) content() (string, error) {
	lines, err := p.body("+", "each line of an added file must start with +")
	var content strings.Builder
	for _, line := range lines {
		content.WriteString(line.Text + "\n")
	}
	return content.String(), err
}

func (p *parser) update(s *Section) error {
	header := p.at - 1
	path, moves := p.take(moveTo)
	if moves && path == "" {
		return p.fault(p.at-1, "the new path is missing")
	}
	s.MoveTo = path
	changes := moves
	for p.skipEmpty(); p.more() && !p.sees("***"); p.skipEmpty() {
		c, err := p.chunk()
		if err != nil {
			return err
		}
		for _, line := range c.Lines {
			changes = changes || line.Mark != ' '
		}
		s.Chunks = append(s.Chunks, c)
	}
	if !changes {
		return p.fault(header, "no line under it starts with - or +")
	}
	return nil
}

func (p *parser) chunk() (c Chunk, err error) {
	start := p.at
	for p.sees("@@") {
		rest, _ := p.take("@@")
		if anchor := anchorIn(rest); anchor != "" {
			c.Anchors = append(c.Anchors, anchor)
		}
	}
	c.Lines, err = p.body(" -+", "each line of a chunk must start with a space, - or +")
	if err == nil && len(c.Lines) == 0 {
		err = p.fault(start, "the chunk has no lines")
	}
	_, c.AtEnd = p.take(endOfFile)
	return c, err
}

// anchorIn returns the anchor in what follows "@@". The line numbers of a
// unified diff are none, since models seldom count them right.
func anchorIn(rest string) string {
	numbers, _, _ := strings.Cut(rest, "@@")
	hasRanges := strings.HasPrefix(numbers, "-") && strings.Contains(numbers, " +")
	if hasRanges && strings.Trim(numbers, "-+, 0123456789") == "" {
		return ""
	}
	return strings.TrimSpace(strings.TrimSuffix(rest, "@@"))
}
