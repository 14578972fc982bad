// Package text turns bytes into text, and shortens text without splitting a
// character.
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads UTF-8, or what the BOM says. Invalid bytes become U+FFFD.
func Decode(data []byte) string {
	// These decoders replace what they cannot read, and never fail.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return strings.ToValidUTF8(string(decoded), "\uFFFD")
}

// Head returns at most the first n bytes of s.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:max(n, 0)]
}

// Tail returns at most the last n bytes of s.
func Tail(s string, n int) string {
	from := max(len(s)-max(n, 0), 0)
	for from < len(s) && !utf8.RuneStart(s[from]) {
		from++
	}
	return s[from:]
}

// Middle keeps about n bytes of the start and end of s, and says how much it
// left out between them.
func Middle(s string, n int) string {
	if len(s) <= n {
		return s
	}
	head, tail := Head(s, n*2/3), Tail(s, n/3)
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, len(s)-len(head)-len(tail), tail)
}

// Excerpt returns the start of s as one line of at most n bytes and an ellipsis.
func Excerpt(s string, n int) string {
	s = strings.TrimSpace(s)
	head := Head(s, n)
	line := strings.Join(strings.Fields(head), " ")
	if len(head) < len(s) {
		line += "…"
	}
	return line
}

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Short writes 1234 as 1.2k.
func Short(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 100_000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	case n < 1_000_000:
		return fmt.Sprintf("%dk", n/1000)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}

// ShellQuote puts s in single quotes, so that a POSIX shell takes it as one word and expands nothing in it.
func ShellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
