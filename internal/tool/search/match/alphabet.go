package match

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// alphabet sorts characters into classes that a program cannot tell apart, so
// that a state needs a transition for each class and not for each character.
// Class 0 is no character's: it marks the bytes that need decoding.
type alphabet struct {
	firsts []rune // class i runs from firsts[i-1] to just before firsts[i]
	ofByte [256]uint8
}

func newAlphabet(prog *syntax.Prog) *alphabet {
	edges := map[rune]bool{0: true}
	split := func(ranges ...rune) {
		for r := range slices.Chunk(ranges, 2) {
			edges[r[0]], edges[r[1]+1] = true, true
		}
	}
	split('\n', '\n', '0', '9', 'A', 'Z', '_', '_', 'a', 'z') // what assertions look at
	// The copies that \pL{1000} expands to share their ranges.
	done := map[*rune]bool{}
	for _, inst := range prog.Inst {
		if len(inst.Rune) == 0 || done[&inst.Rune[0]] {
			continue
		}
		if len(inst.Rune) > 1 {
			done[&inst.Rune[0]] = true
			split(inst.Rune...)
			continue
		}
		for _, r := range cases(inst.Rune[0]) {
			split(r, r)
		}
	}
	a := &alphabet{}
	for r := range edges {
		a.firsts = append(a.firsts, r)
	}
	slices.Sort(a.firsts)
	for b := range rune(utf8.RuneSelf) {
		a.ofByte[b] = uint8(a.class(b))
	}
	return a
}

func (a *alphabet) size() int { return len(a.firsts) + 1 }

func (a *alphabet) class(r rune) int {
	i, _ := slices.BinarySearch(a.firsts, r+1)
	return i
}

// cases returns r and the characters that equal it when case is ignored.
func cases(r rune) []rune {
	all := []rune{r}
	for c := unicode.SimpleFold(r); c != r; c = unicode.SimpleFold(c) {
		all = append(all, c)
	}
	return all
}
