// Package markdown renders a streaming reply for a scrolling terminal.
//
// What has scrolled cannot be repainted, so a line's look depends only on the
// lines before it, and it is final at its newline. Tables are the exception:
// they wait for their last row. Lines have no margins and are not wrapped, so
// they copy cleanly, and each resets its own styles. Without colour, emphasis
// and code keep their Markdown marks.
package markdown

import (
	"strings"
	"unicode/utf8"

	"cell/internal/safety/untrusted"
	"cell/internal/sys/text"
)

// pendingBytes is about how much unfinished text Pending looks at.
const pendingBytes = 4096

// Stream renders one reply after another. It is not safe for concurrent use.
type Stream struct {
	partial strings.Builder // the line that has no newline yet
	doc     document
}

// New returns a Stream. It calls width for the terminal's columns whenever it
// lays out a table or a rule. Without color it writes no escape sequence.
func New(color bool, width func() int) *Stream {
	return &Stream{doc: document{renderer: newRenderer(color, width)}}
}

// Write takes the next piece of the reply, which may end anywhere, and returns
// the lines that are now final.
func (s *Stream) Write(delta string) (lines []string) {
	for {
		head, rest, ended := strings.Cut(delta, "\n")
		s.partial.WriteString(head)
		if !ended {
			return s.doc.take()
		}
		s.doc.line(untrusted.Printable(s.partial.String()))
		s.partial.Reset()
		delta = rest
	}
}

// Pending returns how the unfinished part looks now. It shows only the end of
// a long line or table, so it is cheap enough for every frame.
func (s *Stream) Pending() []string {
	doc := s.doc
	doc.held = text.Tail(doc.held, pendingBytes)
	if doc.table != nil {
		doc.table = doc.table.tail(pendingBytes)
	}
	partial := trimSplitRune(s.partial.String())
	return doc.end(text.Tail(partial, pendingBytes))
}

// Flush ends the reply and returns its remaining lines. The Stream is then
// ready for the next reply.
func (s *Stream) Flush() (lines []string) {
	lines = s.doc.end(s.partial.String())
	*s = Stream{doc: document{renderer: s.doc.renderer}}
	return lines
}

// trimSplitRune drops a last character whose other bytes have yet to arrive.
func trimSplitRune(s string) string {
	for i := len(s) - 1; i >= max(0, len(s)-utf8.UTFMax); i-- {
		if utf8.RuneStart(s[i]) && !utf8.FullRuneInString(s[i:]) {
			return s[:i]
		}
	}
	return s
}
