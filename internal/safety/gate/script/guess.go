package script

import (
	"strings"
	"unicode"
)

// Guess reads a line in a language that cannot be parsed here, such as PowerShell. The
// result is opaque unless the line is a plain list of words.
func Guess(line, dir string, vars map[string]string) Script {
	r := newReader(dir, vars)
	if strings.ContainsFunc(strings.TrimSpace(line), func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune(` ./\-_:=*~+`, c)
	}) {
		r.opaque("it is not a plain list of words")
		r.unread = true
	}
	r.guess(line)
	return r.Script
}

// guess splits the line at anything that may separate commands, even inside quotes.
// Finding too many commands is safe: it can only lead to a question or a refusal.
func (r *reader) guess(line string) {
	separates := func(c rune) bool { return strings.ContainsRune("\n\r;&|(){}`<>", c) }
	for part := range strings.FieldsFuncSeq(line, separates) {
		var words []Word
		for text := range strings.FieldsSeq(part) {
			words = append(words, Word{Text: r.words.expandLeading(strings.Trim(text, `"'`))})
		}
		r.command(words, 0)
	}
}
