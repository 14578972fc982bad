package search

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxLine is the most bytes that are shown of one line.
const maxLine = 400

// A hit is a matching line and its context, as rows of the result. A line of
// context between two hits belongs to one of them only.
type hit struct{ before, line, after string }

// A hitList is told of a file's lines in order, and keeps the ones to show.
type hitList struct {
	q      *query
	count  int
	hits   []hit
	binary bool

	number  int      // of the last line met
	shown   int      // the number of the last line kept
	waiting []string // the last rows not kept, in case a hit follows
	owed    int      // lines of context still due to the last hit
	size    int
}

// full reports whether the list holds more than a report can show.
func (l *hitList) full() bool { return l.q.overflows(len(l.hits), l.size) }

// addLine takes the next line, as it is to be shown.
func (l *hitList) addLine(text string, matches bool) {
	l.number++
	switch {
	case matches:
		l.count++
		if !l.q.countOnly {
			l.addHit(l.row(": ", text))
		}
	case l.owed > 0:
		row := l.row("- ", text)
		l.hits[len(l.hits)-1].after += row
		l.owed, l.shown, l.size = l.owed-1, l.number, l.size+len(row)
	case l.q.context > 0:
		l.waiting = append(l.waiting, l.row("- ", text))
		l.waiting = l.waiting[max(0, len(l.waiting)-l.q.context):]
	}
}

func (l *hitList) addHit(row string) {
	before := strings.Join(l.waiting, "")
	if l.q.context > 0 && l.shown > 0 && l.number-len(l.waiting) > l.shown+1 {
		before = "--\n" + before
	}
	l.hits = append(l.hits, hit{before: before, line: row})
	l.waiting, l.owed, l.shown, l.size = nil, l.q.context, l.number, l.size+len(before)+len(row)
}

// addMisses takes whole lines that do not match. Only those at either end can
// be context, and the others are merely counted.
func (l *hitList) addMisses(text []byte) {
	for l.owed > 0 && len(text) > 0 {
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		l.addLine(window(line, 0), false)
	}
	tail := len(text)
	for n := 0; n < l.q.context && tail > 0; n++ {
		tail = bytes.LastIndexByte(text[:tail-1], '\n') + 1
	}
	l.number += bytes.Count(text[:tail], []byte("\n"))
	for line := range bytes.Lines(text[tail:]) {
		l.addLine(window(line[:len(line)-1], 0), false)
	}
}

func (l *hitList) row(mark, text string) string {
	return strconv.Itoa(l.number) + mark + text + "\n"
}

// window returns a line as it is shown: whole, or else the part around at.
func window(line []byte, at int) string { return excerpt(line, at, false, false) }

// excerpt is [window] for a part of a line, which may have more before or after.
func excerpt(text []byte, at int, moreBefore, moreAfter bool) string {
	// at is where a match ends, so most of the window lies before it.
	start := max(0, min(at-maxLine*2/3, len(text)-maxLine))
	end := min(start+maxLine, len(text))
	for i := 1; i < utf8.UTFMax; i++ {
		if (moreBefore || start > 0) && start < end && !utf8.RuneStart(text[start]) {
			start++
		}
		if end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
	}
	shown := strings.ToValidUTF8(string(text[start:end]), "\ufffd")
	if moreBefore || start > 0 {
		shown = "[…]" + shown
	}
	if moreAfter || end < len(text) {
		shown += "[…]"
	}
	return shown
}
