package files

import (
	"bytes"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxLine is how many bytes of a long line are shown.
const maxLine = 2000

func countLines(text string) int {
	n := strings.Count(text, "\n")
	if unended(text) {
		n++
	}
	return n
}

// unended reports whether text stops in the middle of a line.
func unended(text string) bool { return text != "" && text[len(text)-1] != '\n' }

// lineAt returns the number of the line that holds an offset.
func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// linesAt is [lineAt] for ascending offsets, in one pass.
func linesAt(text string, offsets []int) []int {
	lines, n, done := make([]int, len(offsets)), 1, 0
	for i, at := range offsets {
		n += strings.Count(text[done:at], "\n")
		lines[i], done = n, at
	}
	return lines
}

// lineStart returns the offset of line n, or the end if there is no such line.
func lineStart(text string, n int) int {
	offset := 0
	for line := range strings.Lines(text) {
		n--
		if n <= 0 {
			break
		}
		offset += len(line)
	}
	return offset
}

// numbered yields the lines of text that are in r, without their endings.
func numbered(text string, r lineRange) iter.Seq2[int, string] {
	return (&cursor{text: text}).numbered(r)
}

// cursor goes through a text once, however many ranges of lines are wanted.
type cursor struct {
	text   string // what is left
	passed int    // lines
}

// numbered yields the lines in r that the cursor has not yet passed.
func (c *cursor) numbered(r lineRange) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for c.text != "" && c.passed < r.last {
			line, rest, ended := strings.Cut(c.text, "\n")
			c.text = rest
			c.passed++
			if ended {
				line = strings.TrimSuffix(line, "\r")
			}
			if c.passed >= r.first && !yield(c.passed, line) {
				return
			}
		}
	}
}

// appendNumber starts a line as "%6d: " would, in a fraction of the time.
func appendNumber(out []byte, n int) []byte {
	for width := 100_000; width > max(n, 1); width /= 10 {
		out = append(out, ' ')
	}
	return append(strconv.AppendInt(out, int64(n), 10), ": "...)
}

// runeStart moves an offset in valid UTF-8 back to the start of its character.
func runeStart[T string | []byte](text T, offset int) int {
	for offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}

// excerpt shows the lines r of text, as many as fit in room bytes. Of a long
// line it shows a window: around the offset focus, if that is in the line.
func excerpt(text string, r lineRange, focus, room int) string {
	const window = 300
	var out []byte
	n, offset := max(r.first, 1), lineStart(text, r.first)
	for whole := range strings.Lines(text[offset:]) {
		if n > r.last {
			break
		}
		line := strings.TrimSuffix(strings.TrimSuffix(whole, "\r\n"), "\n")
		if len(line) > window {
			from := 0
			if at := focus - offset; at <= len(line) {
				from = runeStart(line, max(at-window/3, 0))
			}
			line = elide(line, from, runeStart(line, min(from+window, len(line))))
		}
		line = plain(line)
		if len(out) > 0 && len(out)+len(line)+10 > room {
			return fmt.Sprintf("%s[cut; read with offset=%d for the rest]", out, n-1)
		}
		out = append(append(appendNumber(out, n), line...), '\n')
		n, offset = n+1, offset+len(whole)
	}
	return string(bytes.TrimSuffix(out, []byte("\n")))
}

func elide(line string, from, to int) string {
	kept := line[from:to]
	if from > 0 {
		kept = "[…]" + kept
	}
	if to < len(line) {
		kept += "[…]"
	}
	return kept
}
