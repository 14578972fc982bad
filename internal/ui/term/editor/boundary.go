package editor

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// next returns the end of the grapheme that starts at at.
func next(s string, at int) int {
	return at + len(graphemes.FromString(s[at:]).First())
}

// previous returns the start of the grapheme that holds the byte before at.
// Graphemes can only be read forwards, so it backs up to a sure start first.
func previous(s string, at int) int {
	start := max(at-1, 0)
	for start > 0 && !surelyStarts(s, start) {
		start--
	}
	for start < at {
		end := next(s, start)
		if end >= at {
			break
		}
		start = end
	}
	return start
}

// surelyStarts reports whether the runes on either side of at are enough to
// tell that a grapheme starts there. They are not after a joiner or a mark,
// which may link what follows to something further back, nor among flags.
func surelyStarts(s string, at int) bool {
	if !startsRune(s, at) {
		return false
	}
	r, size := utf8.DecodeLastRuneInString(s[:at])
	if s[at] >= utf8.RuneSelf && (unicode.In(r, unicode.M, unicode.Cf) || unicode.Is(unicode.Regional_Indicator, r)) {
		return false
	}
	return next(s, at-size) == at
}

func startsRune(s string, at int) bool { return at == len(s) || utf8.RuneStart(s[at]) }

func lineStart(s string, at int) int { return strings.LastIndexByte(s[:at], '\n') + 1 }

func lineEnd(s string, at int) int {
	n := strings.IndexByte(s[at:], '\n')
	if n >= 0 {
		return at + n
	}
	return len(s)
}

func inWord(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r)
}

func notSpace(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return !unicode.IsSpace(r)
}

// wordStart goes back over a gap and then a word. Like inWord, inside judges
// the grapheme that its argument starts with.
func wordStart(s string, at int, inside func(string) bool) int {
	for _, want := range []bool{false, true} {
		for at > 0 {
			_, size := utf8.DecodeLastRuneInString(s[:at])
			start := at - size
			// Flags are passed by the rune: pairing them up from behind is quadratic.
			r, _ := utf8.DecodeRuneInString(s[start:])
			if !unicode.Is(unicode.Regional_Indicator, r) {
				start = previous(s, at)
			}
			if inside(s[start:]) != want {
				break
			}
			at = start
		}
	}
	if at == len(s) {
		return at
	}
	return previous(s, at+1)
}

func wordEnd(s string, at int) int {
	for _, want := range []bool{false, true} {
		for at < len(s) && inWord(s[at:]) == want {
			at = next(s, at)
		}
	}
	return at
}
