// Package untrusted handles text that cell did not write: from a model, a
// file, a command or another session.
package untrusted

import (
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
