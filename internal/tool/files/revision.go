package files

import (
	"errors"
	"fmt"
	"strings"
)

// revision is what an edit comes to in a file's text.
type revision struct {
	splice
	touched  lineRange // the lines that must have been read
	searched bool      // the model quoted the text, so it may have moved
	blind    bool      // it discards lines that the model only numbered
	note     string
}

// revision places a request in a file's text.
func (r request) revision(text string) (revision, error) {
	total := countLines(text)
	switch {
	case r.mode == modeAppend:
		return insertLines(text, total, r.content), nil
	case r.search != "":
		return r.atMatch(text)
	case r.mode == modeInsert && r.from <= total:
		return insertLines(text, r.from, r.content), nil
	case total == 0:
		return revision{}, errors.New("the file is empty; use mode=append")
	case r.mode == modeInsert || r.to > total:
		return revision{}, fmt.Errorf("there is no line %d; the file has %s", r.to, count(total, "line"))
	}
	return replaceLines(text, lineRange{r.from, r.to}, r.content), nil
}

func (r request) atMatch(text string) (revision, error) {
	s, note, err := match(text, r.search, r.content)
	if err != nil {
		return revision{}, err
	}
	touched := lineRange{lineAt(text, s.start), lineAt(text, max(s.end-1, s.start))}
	if r.mode == modeInsert {
		s.start = s.end
		// The match lost the search's newline, and content must not run into it.
		if !unended(r.search) && unended(text[:s.end]) {
			s.with = "\n" + s.with
		}
	}
	runsOn := unended(s.with) || s.with == "" && unended(text[:s.start])
	if runsOn && s.end < len(text) && !unended(text[:s.end]) {
		touched.last++ // the next line is joined to this one
	}
	return revision{splice: s, touched: touched, searched: true, note: note}, nil
}

// insertLines puts content on lines of its own after a line.
func insertLines(text string, after int, content string) revision {
	at := lineStart(text, after+1)
	switch {
	case unended(text[:at]):
		content = "\n" + content
	case unended(content) && text != "":
		content += "\n"
	}
	anchor := lineRange{max(after, 1), min(max(after, 1), countLines(text))}
	return revision{splice: splice{at, at, content}, touched: anchor}
}

// replaceLines swaps whole lines for content, which may be no lines at all.
func replaceLines(text string, lines lineRange, content string) revision {
	s := splice{lineStart(text, lines.first), lineStart(text, lines.last+1), content}
	switch {
	case !unended(text[:s.end]):
		if unended(content) {
			s.with += "\n"
		}
	case content != "": // from here on, the file has no final newline and gains none
		if bare := strings.TrimSuffix(content, "\n"); unended(bare) {
			s.with = bare
		}
	case s.start > 0 && unended(text[:s.start-1]):
		s.start--
	}
	return revision{splice: s, touched: lines, blind: true}
}
