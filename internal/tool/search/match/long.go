package match

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// farReach stands for a match of any length.
const farReach = 1 << 29

// Feed searches a line too long to hold, a piece at a time. Pieces are cut
// between characters, and the last ends with the newline. Feed returns where in
// the piece a match ends, or -1; after a match the line needs no more feeding.
func (m *Matcher) Feed(piece []byte, first bool) (at int) {
	if first {
		m.state = lineStart
	}
	from, to := m.barren(piece)
	m.state, at = m.dfa.run(m.state, piece[:from])
	if at >= 0 || from == len(piece) {
		return at
	}
	m.state, at = m.dfa.run(lineStart, piece[to:])
	if at >= 0 {
		at += to
	}
	return at
}

// barren returns a stretch that no match touches, or else the empty one at the
// end. In a piece with none of the literals, a match must cross an edge.
func (m *Matcher) barren(piece []byte) (from, to int) {
	from, to = m.reach+1, len(piece)-m.reach-1 // a match is seen one character late
	for from < to && !utf8.RuneStart(piece[from]) {
		from++
	}
	for from < to && !utf8.RuneStart(piece[to]) {
		to--
	}
	found := func(p probe) bool { return p.find(piece, 0) < len(piece) }
	if from >= to || len(m.filter.probes) == 0 || slices.ContainsFunc(m.filter.probes, found) {
		return len(piece), len(piece)
	}
	return from, to
}

// reach bounds the bytes in a match of a simplified expression. An assertion
// counts as far, since the DFA could not start afresh in the middle of a line.
func reach(re *syntax.Regexp) (n int) {
	switch re.Op {
	case syntax.OpLiteral:
		n = utf8.UTFMax * len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		n = utf8.UTFMax
	case syntax.OpEmptyMatch, syntax.OpCapture, syntax.OpQuest, syntax.OpConcat, syntax.OpAlternate:
		for _, sub := range re.Sub {
			n = min(n+reach(sub), farReach)
		}
	default:
		n = farReach
	}
	return n
}
