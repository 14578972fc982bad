package files

import (
	"errors"
	"fmt"
	"strings"

	"cell/internal/sys/heap"
)

// maxMatches is how many matches are looked for. It bounds the time that a
// repetitive file can take.
const maxMatches = 200

// occurrences returns where search starts in text, overlaps included.
func occurrences(text, search string) []int {
	var found []int
	for from := 0; len(found) < maxMatches; from++ {
		i := strings.Index(text[from:], search)
		if i < 0 {
			break
		}
		from += i
		found = append(found, from)
	}
	return found
}

// match finds the one place that a non-empty search means, and returns the
// splice that puts content there. The note says what had to be overlooked.
func match(text, search, content string) (s splice, note string, err error) {
	s, note, err = matchAsSpelled(text, search, content)
	if errors.Is(err, errNoMatch) {
		s, note, err = matchLookAlikes(text, search, content)
	}
	if errors.Is(err, errNoMatch) {
		return splice{}, "", noMatch(text, search)
	}
	s.with = strings.Clone(s.with) // a part of text would keep all of it in memory
	return s, note, err
}

var errNoMatch = errors.New("no match for search")

// matchAsSpelled is match without regard for look-alikes.
func matchAsSpelled(text, search, content string) (s splice, note string, err error) {
	found := occurrences(text, search)
	bare := strings.TrimSuffix(search, "\n")
	if len(found) == 0 && bare != search && bare != "" {
		found = occurrences(text, bare)
		if len(found) > 0 {
			search, content = bare, strings.TrimSuffix(content, "\n")
			note = "search matched without its final newline"
		}
	}
	switch {
	case len(found) == 1:
		return splice{found[0], found[0] + len(search), content}, note, nil
	case len(found) > 1:
		return splice{}, "", ambiguous(text, found, linesAt(text, found), "")
	}
	return matchLoosely(text, search, content)
}

// matchLoosely compares whole lines, without the space at their ends.
func matchLoosely(text, search, content string) (s splice, note string, err error) {
	if strings.TrimSpace(search) == "" {
		return splice{}, "", errNoMatch
	}
	heap.MakeRoom(len(text))
	bare := trimLines(text)
	found := occurrences(bare, trimLines(search))
	lines := linesAt(bare, found)
	switch {
	case len(found) == 0:
		return splice{}, "", errNoMatch
	case len(found) > 1:
		return splice{}, "", ambiguous(text, make([]int, len(found)), lines, ", if indentation is overlooked")
	}
	start := lineStart(text, lines[0])
	old := text[start:]
	old = old[:lineStart(old, countLines(search)+1)]
	content = reindent(content, search, old)
	if unended(search) {
		old = strings.TrimSuffix(old, "\n")
	} else if unended(old) {
		content = strings.TrimSuffix(content, "\n")
	}
	note = "search differed in indentation or trailing space; the file's own indentation was kept"
	return splice{start, start + len(old), content}, note, nil
}

// trimLines puts a newline on both sides of each trimmed line, so that one
// result occurs in another only as whole lines.
func trimLines(text string) string {
	var b strings.Builder
	b.Grow(len(text) + 2)
	b.WriteByte('\n')
	for line := range strings.Lines(text) {
		b.WriteString(strings.Trim(line, " \t\n"))
		b.WriteByte('\n')
	}
	return b.String()
}

// maxListed is how many matches an error quotes. The rest get only a number.
const maxListed = 20

// ambiguous reports the matches on some lines. Of a long line it shows the part
// around the offset in found.
func ambiguous(text string, found, lines []int, how string) error {
	var rows []string
	for i, n := range lines[:min(len(lines), maxListed)] {
		rows = append(rows, excerpt(text, lineRange{n, n}, found[i], 0))
	}
	if len(found) > maxListed {
		rows = append(rows, fmt.Sprint("and on lines ", lines[maxListed:]))
	}
	return fmt.Errorf("search has %s%s, so nothing was changed; add the text around it, "+
		"use from and to in its place, or for exact matches set replace_all\n%s",
		countMatches(found), how, strings.Join(rows, "\n"))
}

func countMatches(found []int) string {
	switch len(found) {
	case 1:
		return "1 match"
	case maxMatches:
		return fmt.Sprintf("%d or more matches", maxMatches)
	}
	return fmt.Sprintf("%d matches", len(found))
}

func noMatch(text, search string) error {
	if strings.Contains(search, base64Mark) {
		return errors.New("no match for search: the file holds base64 where read shows its size; " +
			"search for the text on one side of it")
	}
	near := "; read the file again"
	if r := nearest(text, search); r.first > 0 {
		near = "; the nearest text is\n" + excerpt(text, r, 0, 2000)
	}
	return fmt.Errorf("no match for search (it is literal, and has no line numbers)%s", near)
}

// nearest returns the run of lines, as long as search, that shares the most
// pairs of bytes with it for its size. It is zero if nothing is shared.
func nearest(text, search string) lineRange {
	var wanted [1 << 16]bool
	pair := func(s string, i int) int { return int(s[i-1])<<8 | int(s[i]) }
	size := 0
	for line := range strings.Lines(search) {
		line = strings.TrimSpace(line)
		for i := 1; i < len(line); i++ {
			wanted[pair(line, i)] = true
			size++
		}
	}
	type tally struct{ shared, size int }
	window := make([]tally, countLines(search))
	var sum tally
	var best lineRange
	bestScore, n := 0.0, 0
	for line := range strings.Lines(text) {
		var t tally
		line = strings.TrimSpace(line)
		for i := 1; i < len(line); i++ {
			t.size++
			if wanted[pair(line, i)] {
				t.shared++
			}
		}
		oldest := &window[n%len(window)]
		sum = tally{sum.shared + t.shared - oldest.shared, sum.size + t.size - oldest.size}
		*oldest, n = t, n+1
		score := float64(min(sum.shared, size)) / float64(sum.size+size+1)
		if score > bestScore {
			bestScore, best = score, lineRange{max(n-len(window)+1, 1), n}
		}
	}
	return best
}
