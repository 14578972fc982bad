package unidiff

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// mostCompared is the most words of a line that are compared one by one, which
	// takes quadratic time. A longer stretch of differences is marked whole.
	mostCompared = 64
	// lookAhead is how many added lines are tried as a removed line's counterpart.
	lookAhead = 4
)

// span is a range of bytes in a line.
type span struct{ start, end int }

// changedWords pairs removed lines with the added ones that follow and resemble
// them, and returns what differs, by the line's index.
func changedWords(lines []Line) map[int][]span {
	changed := map[int][]span{}
	for i := 0; i < len(lines); {
		var removed, added []int
		for ; i < len(lines) && (lines[i].Kind == Removed || lines[i].Kind == Note); i++ {
			if lines[i].Kind == Removed {
				removed = append(removed, i)
			}
		}
		for ; i < len(lines) && lines[i].Kind == Added; i++ {
			added = append(added, i)
		}
		if len(removed)+len(added) == 0 {
			i++
		}
		for _, r := range removed {
			for n, a := range added[:min(len(added), lookAhead)] {
				gone, come, alike := compare(lines[r].Text, lines[a].Text)
				if alike {
					changed[r], changed[a], added = gone, come, added[n+1:]
					break
				}
			}
		}
	}
	return changed
}

// compare returns what only a has and what only b has. The lines are alike if
// they share a third of their text; otherwise marks would cover nearly all of it.
func compare(a, b string) (onlyA, onlyB []span, alike bool) {
	if max(len(a), len(b)) > 6*min(len(a), len(b)) {
		return nil, nil, false
	}
	head, tail := commonEnds(a, b)
	restA, restB := span{head, len(a) - tail}, span{head, len(b) - tail}
	onlyA, onlyB = unshared(a, b, words(a, restA), words(b, restB))

	size := len(strings.TrimSpace(a)) + len(strings.TrimSpace(b))
	differing := 0
	for _, s := range onlyA {
		differing += len(strings.TrimSpace(a[s.start:s.end]))
	}
	for _, s := range onlyB {
		differing += len(strings.TrimSpace(b[s.start:s.end]))
	}
	return onlyA, onlyB, 3*differing <= 2*size
}

// commonEnds returns how many bytes of whole words a and b share at each end.
func commonEnds(a, b string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for !breaks(a, head) || !breaks(b, head) {
		head--
	}
	for tail < shorter-head && a[len(a)-tail-1] == b[len(b)-tail-1] {
		tail++
	}
	for !breaks(a, len(a)-tail) || !breaks(b, len(b)-tail) {
		tail--
	}
	return head, tail
}

// breaks reports whether a word may start or end at s[i].
func breaks(s string, i int) bool {
	if i == 0 || i == len(s) {
		return true
	}
	if !utf8.RuneStart(s[i]) {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(s[:i])
	after, _ := utf8.DecodeRuneInString(s[i:])
	return !unicode.IsMark(after) && (!joins(before) || !joins(after))
}

// joins reports whether r makes a word with its neighbours. Chinese and Japanese
// have no spaces, so each of their characters stands alone.
func joins(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// words splits a part of s, or returns it whole if it has too many words.
func words(s string, part span) (all []span) {
	start := part.start
	for i := start + 1; i <= part.end; i++ {
		if len(all) == mostCompared {
			return []span{part}
		}
		if breaks(s, i) {
			all, start = append(all, span{start, i}), i
		}
	}
	return all
}

// unshared returns the words outside the longest subsequence that a and b share.
func unshared(a, b string, wordsA, wordsB []span) (onlyA, onlyB []span) {
	same := func(i, j int) bool { return a[wordsA[i].start:wordsA[i].end] == b[wordsB[j].start:wordsB[j].end] }
	var shared [mostCompared + 1][mostCompared + 1]uint8 // its length, from words i and j on
	for i := range slices.Backward(wordsA) {
		for j := range slices.Backward(wordsB) {
			shared[i][j] = max(shared[i+1][j], shared[i][j+1])
			if same(i, j) {
				shared[i][j] = shared[i+1][j+1] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(wordsA) || j < len(wordsB); {
		switch {
		case i < len(wordsA) && j < len(wordsB) && same(i, j):
			i, j = i+1, j+1
		case j == len(wordsB) || i < len(wordsA) && shared[i+1][j] >= shared[i][j+1]:
			onlyA, i = extend(a, onlyA, wordsA[i]), i+1
		default:
			onlyB, j = extend(b, onlyB, wordsB[j]), j+1
		}
	}
	return onlyA, onlyB
}

// extend adds a word to spans, as part of the last if at most a space lies between.
func extend(s string, spans []span, word span) []span {
	last := len(spans) - 1
	if last >= 0 && (spans[last].end == word.start || s[spans[last].end:word.start] == " ") {
		spans[last].end = word.end
		return spans
	}
	return append(spans, word)
}
