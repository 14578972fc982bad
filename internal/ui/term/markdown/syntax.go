package markdown

import "strings"

// maxMarkers bounds nesting. Deeper marks stay as text.
const maxMarkers = 16

// markers are the indentation, quote marks and list marks that start a line.
type markers struct {
	spans  []span
	quotes int
	indent int // columns after the last quote mark
	item   bool
}

func splitMarkers(line string) (m markers, body string) {
	line = strings.TrimRight(line, blanks)
	for range maxMarkers {
		body = strings.TrimLeft(line, blanks)
		space := line[:len(line)-len(body)]
		m.spans = append(m.spans, span{text: strings.ReplaceAll(space, "\t", "    ")})
		m.indent += indentOf(space)
		if rest, ok := cutQuote(body); ok {
			m.spans = append(m.spans, span{"│ ", dim})
			m.quotes, m.indent, line = m.quotes+1, 0, rest
			continue
		}
		n := listMark(body)
		if n == 0 || isRule(body) {
			return m, body
		}
		mark := body[:n]
		if n == 1 {
			mark = "•"
		}
		m.spans = append(m.spans, span{text: mark})
		m.item, m.indent, line = true, m.indent+n, body[n:]
	}
	return m, line
}

// cutQuote takes off one quote mark. A line that starts with >= has none.
func cutQuote(s string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(strings.TrimLeft(s, blanks), ">")
	return strings.TrimPrefix(rest, " "), ok && !strings.HasPrefix(rest, "=")
}

// listMark returns the length of the bullet or number that starts s, or 0.
func listMark(s string) int {
	n, ends := run(s, "0123456789"), ".)"
	if n == 0 {
		ends = "-*+"
	}
	if n > 9 || n+1 >= len(s) || strings.IndexByte(ends, s[n]) < 0 || run(s[n+1:], blanks) == 0 {
		return 0
	}
	return n + 1
}

func isRule(s string) bool {
	return run(s, "-*_=") > 0 && run(s, s[:1]+blanks) == len(s) && strings.Count(s, s[:1]) >= 3
}

func headingLevel(s string) int {
	n := run(s, "#")
	if n <= 6 && run(s[n:], blanks) > 0 {
		return n
	}
	return 0
}

// headingText drops the closing marks of "Title ##", but not the # of "C#".
func headingText(s string) string {
	bare := strings.TrimRight(s, "#")
	if strings.HasSuffix(bare, " ") {
		s = bare
	}
	return strings.Trim(s, blanks)
}

// run counts the bytes at the start of s that are in set.
func run(s, set string) int { return len(s) - len(strings.TrimLeft(s, set)) }

func indentOf(s string) int {
	space := s[:run(s, blanks)]
	return len(space) + 3*strings.Count(space, "\t")
}
