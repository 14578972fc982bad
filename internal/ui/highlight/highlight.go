// Package highlight splits source code into classes of tokens, a line at a
// time. It knows how languages spell comments, strings and keywords, and no
// grammar, which keeps it linear in its input and free at start-up.
package highlight

import "strings"

// Class says what a token is. The caller chooses how it looks.
type Class uint8

// The classes of tokens. Added and Removed are whole lines of a diff.
const (
	Plain Class = iota
	Comment
	String
	Number
	Keyword
	Added
	Removed
)

// Token is a piece of a line.
type Token struct {
	Class Class
	Text  string
}

// Lexer reads the lines of one block of code. A copy goes on from the same
// state, so an unfinished line can be tried on one.
type Lexer struct {
	lang *language
	open *region // the comment or string that the last line ended in
}

// New returns a Lexer for a language's name or file extension, in any case.
// In an unknown language every line is Plain.
func New(name string) Lexer {
	return Lexer{lang: languages()[strings.ToLower(name)]}
}

// Line returns the tokens of the next line. Joined, they are the line.
func (l *Lexer) Line(line string) []Token {
	switch {
	case line == "":
		return nil
	case l.lang == nil:
		return []Token{{Plain, line}}
	case l.lang.diff:
		return []Token{{diffClass(line), line}}
	}
	var tokens []Token
	start, class := 0, Plain
	for i := 0; i < len(line); {
		next, n := l.scan(line, i)
		if next != class && i > start {
			tokens = append(tokens, Token{class, line[start:i]})
			start = i
		}
		class = next
		i += n
	}
	return append(tokens, Token{class, line[start:]})
}

// scan returns the class and the length, at least 1, of the token at line[i].
func (l *Lexer) scan(line string, i int) (Class, int) {
	rest := line[i:]
	open := l.open
	if open != nil {
		return open.class, l.finish(open, rest)
	}
	for j := range l.lang.regions {
		r := &l.lang.regions[j]
		if r.opens(line, i) {
			return r.class, len(r.start) + l.finish(r, rest[len(r.start):])
		}
	}
	if rest[0] == '\\' {
		return Plain, min(2, len(rest))
	}
	if !isWord(rest[0]) {
		return Plain, 1
	}
	n, number := 1, isDigit(rest[0])
	for n < len(rest) && (isWord(rest[n]) || number && rest[n] == '.' && n+1 < len(rest) && isDigit(rest[n+1])) {
		n++
	}
	word := rest[:n]
	if l.lang.anyCase {
		word = strings.ToLower(word)
	}
	switch {
	case number:
		return Number, n
	case l.lang.keywords[word] && (i == 0 || line[i-1] != '.' && line[i-1] != '-'):
		return Keyword, n
	}
	return Plain, n
}

// finish returns how much of s is inside r, and notes whether r goes on.
func (l *Lexer) finish(r *region, s string) int {
	l.open = nil
	for i := 0; r.end != "" && i < len(s); i++ {
		if r.escapes && s[i] == '\\' {
			i++
		} else if strings.HasPrefix(s[i:], r.end) {
			return i + len(r.end)
		}
	}
	if r.multiline {
		l.open = r
	}
	return len(s)
}

// region is one way to write a comment or a string.
type region struct {
	class      Class
	start, end string // with no end, it takes the rest of the line
	escapes    bool   // a backslash hides the next byte
	multiline  bool
	afterSpace bool // not the # of $# or of a URL
	afterBreak bool // not the apostrophe inside a word
	oneRune    bool // not the ' of a lifetime or a type variable
}

func (r *region) opens(line string, i int) bool {
	switch {
	case line[i] != r.start[0] || !strings.HasPrefix(line[i:], r.start):
		return false
	case r.afterSpace:
		return i == 0 || line[i-1] == ' ' || line[i-1] == '\t'
	case r.afterBreak:
		return i == 0 || !isWord(line[i-1])
	case r.oneRune:
		next := []rune(line[i+1 : min(i+6, len(line))])
		return len(next) > 1 && (next[0] == '\\' || next[1] == '\'')
	}
	return true
}

func diffClass(line string) Class {
	for _, header := range []string{"@@", "+++ ", "--- ", "diff ", "index "} {
		if strings.HasPrefix(line, header) {
			return Comment
		}
	}
	switch line[0] {
	case '+':
		return Added
	case '-':
		return Removed
	}
	return Plain
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWord(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80
}
