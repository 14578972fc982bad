package textcall

import "strings"

const space = " \t\r\n"

// unfence returns the code of a reply that is one code block, and any other reply as it is.
func unfence(reply string) string {
	first, code, _ := strings.Cut(reply, "\n")
	fence := fenceOf(first)
	code, closed := strings.CutSuffix(code, fence)
	if fence == "" || !closed || strings.Contains(code, "\n"+fence) {
		return reply
	}
	return strings.Trim(code, space)
}

// fenceOf returns the run of backticks or tildes with which a line opens or closes a code block.
func fenceOf(line string) string {
	line = strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	return line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
}

// nextStart returns where the next call starts, or len(s). It passes over code
// blocks, code spans, block quotes and tags that are only mentioned.
func nextStart(s string, at int) int {
	for at < len(s) {
		switch c := s[at]; {
		case (c == '<' || c == '[') && startsCall(s[at:]) && !mentioned(s, at):
			return at
		case (c == '`' || c == '~') && startsLine(s, at) && fenceOf(s[at:]) != "":
			at += blockLength(s[at:])
		case c == '`':
			at += spanLength(s[at:])
		case c == '>' && startsLine(s, at):
			line, _, _ := strings.Cut(s[at:], "\n")
			at += len(line)
		default:
			at++
		}
	}
	return len(s)
}

// mentioned reports whether the tag at s[at] is in quotation marks, is indented
// as a code block, or is the last word of a sentence.
func mentioned(s string, at int) bool {
	before := s[:at]
	for _, mark := range []string{`"`, "'", "“", "\n\n    ", "\n\n\t"} {
		if strings.HasSuffix(before, mark) {
			return true
		}
	}
	return !startsLine(s, at) && strings.IndexAny(s[at:], ">]") == len(s)-at-1
}

func startsLine(s string, at int) bool {
	before := strings.TrimRight(s[:at], " \t")
	return before == "" || strings.HasSuffix(before, "\n")
}

// blockLength measures the code block that s starts with. One that is not closed takes all of s.
func blockLength(s string) int {
	fence, length := fenceOf(s), 0
	for line := range strings.Lines(s) {
		closes := length > 0 && strings.HasPrefix(fenceOf(line), fence) && strings.Trim(line, space) == fenceOf(line)
		length += len(line)
		if closes {
			break
		}
	}
	return length
}

// spanLength measures the code span that s starts with. One that is not closed ends with its paragraph.
func spanLength(s string) int {
	ticks := len(s) - len(strings.TrimLeft(s, "`"))
	for at := ticks; at < len(s); {
		run := len(s[at:]) - len(strings.TrimLeft(s[at:], "`"))
		if run == ticks || strings.HasPrefix(s[at:], "\n\n") {
			return at + run
		}
		at += max(run, 1)
	}
	return len(s)
}
