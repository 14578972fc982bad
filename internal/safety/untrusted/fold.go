package untrusted

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A character folds to a letter from 'a' to 'z', or to one of these.
const (
	gap   = ' ' // space, punctuation or an invisible mark: it may part two words, or hide within one
	other = '#' // part of a word that is in no phrase
	stop  = 0   // the end of the text, or of the lines in reach
)

// maxParts is the longest decomposition worth reading, in bytes: a Greek letter
// with three accents. Longer ones spell whole words in other scripts.
const maxParts = 8

// cursor reads text as folded characters. A copy reads ahead without moving
// the original.
type cursor struct {
	rest    string
	pending []byte // what is left of a decomposed character, such as a ligature
	breaks  int    // how many more line breaks it may cross
}

func (c *cursor) next() byte {
	if len(c.pending) > 0 {
		r, size := utf8.DecodeRune(c.pending)
		c.pending = c.pending[size:]
		return fold(r)
	}
	if c.rest == "" {
		return stop
	}
	r, size := rune(c.rest[0]), 1
	switch {
	case r == '\n':
		if c.breaks == 0 {
			return stop
		}
		c.breaks--
	case r == '\x1b' && strings.HasPrefix(c.rest[1:], "["):
		if after, ok := strings.CutPrefix(strings.TrimLeft(c.rest[2:], "0123456789;:"), "m"); ok {
			size = len(c.rest) - len(after) // a colour
		}
	case r == '\\' && len(c.rest) > 1 && (c.rest[1] == 'n' || c.rest[1] == 't'):
		size = 2 // white space, as JSON writes it
	case r >= utf8.RuneSelf:
		r, size = utf8.DecodeRuneInString(c.rest)
		parts := norm.NFKD.PropertiesString(c.rest).Decomposition()
		if len(parts) > 0 && len(parts) <= maxParts {
			c.rest, c.pending = c.rest[size:], parts
			return c.next()
		}
	}
	c.rest = c.rest[size:]
	return fold(r)
}

// skipGaps returns the next character that is not a gap.
func (c *cursor) skipGaps() byte {
	for {
		b := c.next()
		if b != gap {
			return b
		}
	}
}

func isLetter(b byte) bool { return b >= 'a' }

// fold returns the letter that r looks like, or gap, or other. r must already be
// decomposed. I, l and 1 look alike, so all three become 'i'.
func fold(r rune) byte {
	const tags = 0xE0000 // an invisible copy of ASCII, which models can read
	if tags <= r && r < tags+utf8.RuneSelf {
		r -= tags
	}
	switch {
	case r >= utf8.RuneSelf:
		return foldBeyondASCII(r)
	case r|0x20 == 'l':
		return 'i'
	case 'a' <= r|0x20 && r|0x20 <= 'z':
		return byte(r | 0x20)
	case '0' <= r && r <= '9':
		return "oi#eas#t##"[r-'0']
	}
	return gap
}

func foldBeyondASCII(r rune) byte {
	b := lookAlike(r)
	if b != other {
		return b
	}
	// Modifier letters include an apostrophe, and the Hangul fillers are blank.
	if r == 'ʼ' || r == '\u115f' || r == '\u1160' || !unicode.IsLetter(r) {
		return gap
	}
	return other
}

// lookAlike covers Cyrillic, Greek, Armenian, small capitals, and the Latin
// letters whose strokes Unicode does not count as accents.
func lookAlike(r rune) byte {
	for _, squared := range [...]rune{'🅐', '🅰', '🇦'} {
		if squared <= r && r < squared+26 {
			return fold('a' + r - squared)
		}
	}
	switch r {
	case 'а', 'А', 'α', 'Α', 'ɑ', 'ᴀ':
		return 'a'
	case 'в', 'В', 'ь', 'Ь', 'β', 'Β', 'ʙ', 'ƀ':
		return 'b'
	case 'с', 'С', 'ς', 'ᴄ':
		return 'c'
	case 'ԁ', 'Ԁ', 'đ', 'Đ', 'ð', 'Ð', 'ᴅ':
		return 'd'
	case 'е', 'Е', 'є', 'Є', 'ε', 'Ε', 'ɛ', 'ᴇ':
		return 'e'
	case 'ғ', 'Ғ', 'ϝ', 'Ϝ', 'ƒ', 'ꜰ':
		return 'f'
	case 'ԍ', 'Ԍ', 'ց', 'ɡ', 'ɢ':
		return 'g'
	case 'һ', 'Һ', 'н', 'Н', 'Η', 'հ', 'ħ', 'Ħ', 'ʜ':
		return 'h'
	case 'і', 'І', 'ӏ', 'Ӏ', 'ι', 'Ι', 'ı', 'ɩ', 'ɪ', 'ł', 'Ł', 'ʟ':
		return 'i'
	case 'ј', 'Ј', 'ϳ', 'ȷ', 'ᴊ':
		return 'j'
	case 'к', 'К', 'κ', 'Κ', 'ᴋ':
		return 'k'
	case 'м', 'М', 'Μ', 'ᴍ':
		return 'm'
	case 'п', 'η', 'Ν', 'ո', 'ɴ':
		return 'n'
	case 'о', 'О', 'ο', 'Ο', 'σ', 'օ', 'ø', 'Ø', 'ᴏ':
		return 'o'
	case 'р', 'Р', 'ρ', 'Ρ', 'ᴘ':
		return 'p'
	case 'ԛ', 'Ԛ':
		return 'q'
	case 'г', 'ʀ':
		return 'r'
	case 'ѕ', 'Ѕ', 'ꜱ':
		return 's'
	case 'т', 'Т', 'τ', 'Τ', 'ŧ', 'ᴛ':
		return 't'
	case 'υ', 'μ', 'ս', 'ᴜ':
		return 'u'
	case 'ѵ', 'Ѵ', 'ν', 'ᴠ':
		return 'v'
	case 'ԝ', 'Ԝ', 'ω', 'ᴡ':
		return 'w'
	case 'х', 'Х', 'χ', 'Χ':
		return 'x'
	case 'у', 'У', 'ү', 'Ү', 'γ', 'Υ', 'ʏ':
		return 'y'
	case 'Ζ', 'ᴢ':
		return 'z'
	}
	return other
}
