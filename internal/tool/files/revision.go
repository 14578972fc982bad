package files

import (
	"errors"
	"fmt"
	"strings"

	"cell/internal/sys/text"
)

// revision is what an edit comes to in a file's text.
type revision struct {
	splice
	touched  lineRange // the lines that must have been read
	searched bool      // the model gave no line number, so the text may have moved
	blind    bool      // it discards lines that the model only numbered
	note     string
}

// revision places a request in a file's text.
func (r request) revision(body string) (revision, error) {
	total := countLines(body)
	switch {
	case r.mode == modeAppend:
		rev := insertLines(body, total, r.content)
		rev.searched = true
		return rev, nil
	case r.search != "":
		return r.atMatch(body)
	case r.mode == modeInsert && r.from <= total:
		return insertLines(body, r.from, r.content), nil
	case total == 0:
		return revision{}, errors.New("the file is empty; use mode=append")
	case r.mode == modeInsert || r.to > total:
		return revision{}, fmt.Errorf("there is no line %d; the file has %s", r.to, text.Count(total, "line"))
	}
	return replaceLines(body, lineRange{r.from, r.to}, r.content), nil
}

// maxReplaced is the most matches that one call changes.
const maxReplaced = 10_000

// revisions is revision, or with replace_all, one for each exact match.
func (r request) revisions(body string) ([]revision, error) {
	count := 0
	if r.all {
		count = strings.Count(body, r.search)
	}
	if count > maxReplaced {
		return nil, fmt.Errorf("search has %d matches, and the limit is %d; use a command", count, maxReplaced)
	}
	if count == 0 {
		rev, err := r.revision(body)
		if err != nil {
			return nil, err
		}
		return []revision{rev}, r.checkSpan(rev)
	}
	revs := make([]revision, count)
	line, done := 1, 0
	for i := range revs {
		start := done + strings.Index(body[done:], r.search)
		line += strings.Count(body[done:start], "\n")
		done = start + len(r.search)
		revs[i] = r.at(body, splice{start, done, r.content}, line)
		line += strings.Count(r.search, "\n")
	}
	revs[0].note = "1 match"
	if count > 1 {
		revs[0].note = fmt.Sprintf("all %d matches", count)
	}
	return revs, r.checkSpan(revs...)
}

// checkSpan refuses replace_all beside line numbers that leave out a match: the model may
// have meant either. If they hold every match, both meanings are the same edit.
func (r request) checkSpan(revs ...revision) error {
	if !r.all || r.to == 0 {
		return nil
	}
	for _, rev := range revs {
		if rev.touched.first < r.from || rev.touched.last > r.to {
			return fmt.Errorf("replace_all changes every match in the file, and the one on %v is outside from..to; "+
				"leave out from and to, or replace_all", rev.touched)
		}
	}
	return nil
}

func (r request) atMatch(body string) (revision, error) {
	s, note, err := match(body, r.search, r.content)
	if err != nil {
		return revision{}, err
	}
	if strings.HasPrefix(note, lookAlikeNote) && r.mode != modeInsert {
		s.with = keepLooks(body[s.start:s.end], s.with)
	}
	rev := r.at(body, s, lineAt(body, s.start))
	rev.note = note
	return rev, nil
}

// at is the revision for a match, which starts on a line.
func (r request) at(body string, s splice, line int) revision {
	touched := lineRange{line, line + strings.Count(body[s.start:max(s.end-1, s.start)], "\n")}
	if r.mode == modeInsert {
		s.start = s.end
		switch {
		case unended(r.search): // content's first line continues the match, so it has no indentation to adjust
			s.with = firstLine(r.content) + s.with[len(firstLine(s.with)):]
		case unended(body[:s.end]): // the match lost the search's newline, and content must not run into it
			s.with = "\n" + s.with
		}
	}
	runsOn := unended(s.with) || s.with == "" && unended(body[:s.start])
	if runsOn && s.end < len(body) && !unended(body[:s.end]) {
		touched.last++ // the next line is joined to this one
	}
	return revision{splice: s, touched: touched, searched: true}
}

// insertLines puts content on lines of its own after a line.
func insertLines(body string, after int, content string) revision {
	at := lineStart(body, after+1)
	switch {
	case unended(body[:at]):
		content = "\n" + content
	case unended(content) && body != "":
		content += "\n"
	}
	anchor := lineRange{max(after, 1), min(max(after, 1), countLines(body))}
	return revision{splice: splice{at, at, content}, touched: anchor}
}

// replaceLines swaps whole lines for content, which may be no lines at all.
func replaceLines(body string, lines lineRange, content string) revision {
	s := splice{lineStart(body, lines.first), lineStart(body, lines.last+1), content}
	switch {
	case !unended(body[:s.end]):
		if unended(content) {
			s.with += "\n"
		}
	case content != "": // from here on, the file has no final newline and gains none
		if bare := strings.TrimSuffix(content, "\n"); unended(bare) {
			s.with = bare
		}
	case s.start > 0 && unended(body[:s.start-1]):
		s.start--
	}
	return revision{splice: s, touched: lines, blind: true}
}
