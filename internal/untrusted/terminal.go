// Package untrusted handles text that cell did not write: from a model, a
// file, a command or another session.
package untrusted

import (
	"strings"
	"unicode"
)

// Printable drops what a terminal would obey instead of showing. Newlines and
// tabs stay.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, s)
}
