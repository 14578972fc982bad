package list

import (
	"strings"
	"unicode/utf8"
)

// A rank is how well a word matches an item. It is one of a few, so that a hundred
// thousand items are put in order without being sorted.
type rank int

// From best to worst. A label's name is what follows its last slash.
const (
	whole      rank = iota // the word is the label or its name
	stem                   // it is the name without its extension
	atStart                // it starts the name or the label
	inName                 // the name has it
	inLabel                // the label has it
	nameHasAll             // the name has its letters in order
	closeBy                // the label has them, close together
	inDetail               // the detail has the word
	scattered              // the label has its letters, far apart
	noMatch
)

// nameStart returns where a label's name starts. A folder's name includes its slash.
func nameStart(label string) int {
	return strings.LastIndexByte(strings.TrimSuffix(label, "/"), '/') + 1
}

// rankOf takes an item and a word in lower case.
func rankOf(item Item, word string) rank {
	const leastInDetail = 3 // bytes; nearly every detail has a shorter word
	label := item.Label
	r := scattered
	end := lettersEnd(label, word)
	switch {
	case end < 0:
		r = noMatch
	case strings.Contains(label[end-len(word):], word):
		return rankUnbroken(label, word)
	case lettersEnd(label[nameStart(label):], word) >= 0:
		return nameHasAll
	case lettersEnd(label[max(end-2*len(word), 0):end], word) >= 0:
		return closeBy
	}
	if len(word) >= leastInDetail && strings.Contains(item.Detail, word) {
		return inDetail
	}
	return r
}

// rankUnbroken ranks a label that has the word in one piece.
func rankUnbroken(label, word string) rank {
	name := label[nameStart(label):]
	rest, starts := strings.CutPrefix(name, word)
	switch {
	case label == word, starts && rest == "":
		return whole
	case starts && (rest[0] == '.' || rest == "/"):
		return stem
	case starts, strings.HasPrefix(label, word):
		return atStart
	case strings.Contains(name, word):
		return inName
	}
	return inLabel
}

// lettersEnd returns the end of the shortest start of s that has word's letters in order, or -1.
func lettersEnd(s, word string) (end int) {
	for _, r := range word {
		if r < utf8.RuneSelf { // the next letter is usually too near to be worth a call
			for end < len(s) && s[end] != byte(r) {
				end++
			}
		} else {
			at := strings.Index(s[end:], string(r))
			if at < 0 {
				return -1
			}
			end += at + utf8.RuneLen(r) - 1
		}
		if end == len(s) {
			return -1
		}
		end++
	}
	return end
}

// lettersStart returns the start of the shortest end of s that has word's letters in order, as s does.
func lettersStart(s, word string) int {
	for word != "" {
		_, size := utf8.DecodeLastRuneInString(word)
		s, word = s[:strings.LastIndex(s, word[len(word)-size:])], word[:len(word)-size]
	}
	return len(s)
}

// marks returns, for each rune of label, whether one of the words matched it.
func marks(label string, words []string) []bool {
	label = strings.ToLower(label) // which keeps the number of runes
	marked := make([]bool, utf8.RuneCountInString(label))
	for _, word := range words {
		at := matchStart(label, word)
		if at < 0 {
			continue
		}
		for _, r := range word {
			at += strings.IndexRune(label[at:], r)
			marked[utf8.RuneCountInString(label[:at])] = true
			at += utf8.RuneLen(r)
		}
	}
	return marked
}

// matchStart returns where the match that [rankOf] found starts, or -1.
func matchStart(label, word string) int {
	name := nameStart(label)
	for _, from := range []int{name, 0} {
		at := strings.Index(label[from:], word)
		if at >= 0 {
			return from + at
		}
	}
	for _, from := range []int{name, 0} {
		end := lettersEnd(label[from:], word)
		if end >= 0 {
			return lettersStart(label[:from+end], word)
		}
	}
	return -1
}
