package editor

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"cell/internal/sys/text"
)

// A paste with more lines or characters than these becomes a chip.
const (
	mostPastedLines = 8
	mostPastedRunes = 1000
)

// In the draft a chip is one rune, from a plane that Unicode has left empty.
// So every key treats it as one letter, with no code of its own.
const (
	firstChip rune = 0xD0000
	lastChip  rune = 0xDFFFD
)

// Chips holds the long pastes, which the draft shows as "[pasted 120 lines]".
type Chips struct {
	// Paint styles a chip in the draft. It may be nil.
	Paint func(label string) string
	// Whole reports whether a draft that starts so must hide nothing. It may be nil.
	Whole func(start string) bool

	all     []chip // the one for the rune r is at r - firstChip
	longest []chip // the same, longest first, since one paste may hold another
}

type chip struct{ mark, label, text string }

// Add makes pasted text a chip if it is long, wherever it is in a draft from now on.
func (c *Chips) Add(pasted string) {
	pasted = clean(pasted)
	lines, runes := strings.Count(strings.TrimSuffix(pasted, "\n"), "\n")+1, utf8.RuneCountInString(pasted)
	mark := firstChip + rune(len(c.all))
	if lines <= mostPastedLines && runes <= mostPastedRunes || mark > lastChip || strings.TrimSpace(pasted) == "" ||
		slices.ContainsFunc(c.all, func(had chip) bool { return had.text == pasted }) {
		return
	}
	size := text.Count(lines, "line")
	if lines <= mostPastedLines {
		size = text.Short(runes) + " characters"
	}
	added := chip{string(mark), "[pasted " + size + "]", pasted}
	c.all, c.longest = append(c.all, added), append(c.longest, added)
	slices.SortStableFunc(c.longest, func(a, b chip) int { return len(b.text) - len(a.text) })
}

// Shorten returns a draft's text with a label in the place of each long paste.
func (c *Chips) Shorten(whole string) string {
	return c.replace(c.fold("", whole), func(found chip) string { return found.label })
}

// fold turns each long paste in s, which follows before, into its rune. unfold turns it back.
func (c *Chips) fold(before, s string) string {
	if c.Whole != nil && c.Whole(cmp.Or(before, s)) {
		return s
	}
	for _, chip := range c.longest {
		s = strings.ReplaceAll(s, chip.text, chip.mark)
	}
	return s
}

func (c *Chips) unfold(s string) string {
	return c.replace(s, func(found chip) string { return found.text })
}

func (c *Chips) replace(s string, with func(chip) string) string {
	if len(c.all) == 0 {
		return s
	}
	var b strings.Builder
	for i, r := range s {
		found, ok := c.at(s[i:])
		if ok {
			b.WriteString(with(found))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// at returns the chip that s starts with.
func (c *Chips) at(s string) (_ chip, ok bool) {
	r, _ := utf8.DecodeRuneInString(s)
	if r < firstChip || int(r-firstChip) >= len(c.all) {
		return chip{}, false
	}
	return c.all[r-firstChip], true
}

// glyph is like the function of that name, and also knows the chips.
func (c *Chips) glyph(s string) (size int, shown string, width int) {
	found, ok := c.at(s)
	if !ok {
		return glyph(s)
	}
	shown = found.label
	if c.Paint != nil {
		shown = c.Paint(shown)
	}
	return next(s, 0), shown, len(found.label)
}

// notChip keeps text from outside from passing for a chip.
func notChip(r rune) rune {
	if firstChip <= r && r <= lastChip {
		return utf8.RuneError
	}
	return r
}
