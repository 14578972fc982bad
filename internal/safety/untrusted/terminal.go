// Package untrusted handles text that cell did not write: from a model, a
// file, a command or another session.
package untrusted

import (
	"strconv"
	"strings"
	"unicode"
)

// Obeyed reports whether a terminal would act on r instead of showing it.
// Newlines and tabs do no harm.
func Obeyed(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// Printable drops what a terminal would obey.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if Obeyed(r) {
			return -1
		}
		return r
	}, s)
}

// Line is [Printable] as one line, with single spaces between its words.
func Line(s string) string { return strings.Join(strings.Fields(Printable(s)), " ") }

// Visible spells out what a terminal would obey or not show, for text that a
// person is asked to approve: nothing in it may be hidden.
func Visible(s string) string {
	var out strings.Builder
	for _, r := range s {
		if Obeyed(r) || unicode.Is(unicode.Cf, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
