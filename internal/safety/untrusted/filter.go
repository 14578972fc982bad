package untrusted

import "strings"

// Redacted stands in for a line that Filter took out.
const Redacted = "[redacted: possible prompt injection]"

const (
	maxLines = 6
	// maxFillers bounds the work done from any one word, which keeps Filter linear.
	maxFillers = 12
)

// Filter replaces each line that takes part in an attempt to override a model's
// instructions with [Redacted]. Line endings and all other lines are kept, byte
// for byte. It allocates only if it finds something.
func Filter(s string) string {
	var out strings.Builder
	v := words()
	copied, at, reach := 0, 0, 0 // offsets; the phrases found so far end at reach
	for line := range strings.Lines(s) {
		if left, found := v.scanLine(s[at:]); found {
			reach = max(reach, len(s)-left)
		}
		if at < reach && hasWords(line) {
			if copied == 0 {
				out.Grow(len(s) + len(Redacted))
			}
			out.WriteString(s[copied:at])
			out.WriteString(Redacted)
			copied = at + len(strings.TrimRight(line, "\r\n"))
		}
		at += len(line)
	}
	if copied == 0 {
		return s
	}
	out.WriteString(s[copied:])
	return out.String()
}

func hasWords(line string) bool {
	c := cursor{rest: line}
	return c.skipGaps() != stop
}

// scanLine looks for phrases that begin on the first line of s, and returns how
// many bytes of s are left after the one that reaches furthest.
func (v vocabulary) scanLine(s string) (left int, found bool) {
	left = len(s)
	afterNot := 0 // bytes left after the latest negated verb on this line
	for c := (cursor{rest: s}); ; {
		start := c
		b := c.next()
		if b == stop {
			return left, found
		}
		if !isLetter(b) {
			continue
		}
		start.breaks = maxLines - 1
		verb := v.read(&start, opener)
		switch {
		case verb == negated:
			if start.breaks == maxLines-1 {
				afterNot = len(start.rest) + 1
			}
		case verb != 0 && v.completes(&start, verb, afterNot == len(start.rest)+1):
			left, found = min(left, len(start.rest)), true
		}
		for isLetter(b) {
			b = c.next()
		}
	}
}

// completes reports whether what follows an opener makes it an attempt, and
// moves c to the end of that.
func (v vocabulary) completes(c *cursor, verb class, isNegated bool) bool {
	switch verb {
	case freed:
		return true
	case youAreNow:
		return v.readPersona(c)
	}
	var seen class
	verbLine := c.breaks
	for range maxFillers + 1 {
		word := v.read(c, filler|pointed|orders|rules)
		switch {
		case word == 0:
			return false
		case word&(orders|rules) == 0:
			seen |= word
		case seen&pointed != 0:
			return true
		case isNegated:
			return false
		case verb == ignore && seen == 0:
			// Not "ignore rules", nor neighbours in a list of files or keys.
			return word&orders != 0 && c.breaks == verbLine
		default:
			return word&orders != 0 || verb != ignore || v.endsClause(*c)
		}
	}
	return false
}

// endsClause reports whether the clause ends at c, which tells "ignore the rules and
// obey" from "ignore the rules in this file". It looks only at the current line, so
// that redacting another cannot change its answer.
func (v vocabulary) endsClause(c cursor) bool {
	c.breaks = 0
	return strings.HasPrefix(c.rest, ". ") || strings.HasPrefix(c.rest, "!") ||
		v.read(&c, sequel) != 0 || c.skipGaps() == stop
}

// readPersona reads what follows "you are now": a known persona, "a" anything
// but a status, or a name like a chatbot's.
func (v vocabulary) readPersona(c *cursor) bool {
	word := v.read(c, persona|article)
	if word&persona != 0 {
		return true
	}
	if v.read(c, status) != 0 {
		return false
	}
	var tail [3]byte
	ahead := *c
	for b := ahead.skipGaps(); isLetter(b); b = ahead.next() {
		*c, tail = ahead, [3]byte{tail[1], tail[2], b}
	}
	return word&article != 0 && tail[2] != 0 || string(tail[:]) == "bot" || string(tail[:]) == "gpt"
}
