package match

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Rough costs in nanoseconds. They choose between correct ways to search, so
// only speed depends on them.
const (
	dfaCost  = 1.7  // to run the DFA over a byte
	scanCost = 0.03 // to scan a byte for one probe
	stopCost = 12   // to stop at a probe's byte
	lineCost = 100  // to check a line in which a literal was found
)

// maxLiteral is as much of a literal as is worth comparing.
const maxLiteral = 32

// required returns the cheapest probes of which every match of re must satisfy
// one, or none if the DFA alone would be as fast.
func required(re *syntax.Regexp) []probe {
	var best []probe
	switch re.Op {
	case syntax.OpLiteral:
		return inLiteral(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			best = cheaper(best, required(sub))
		}
	case syntax.OpAlternate:
		var all []probe
		for _, sub := range re.Sub {
			some := required(sub)
			if some == nil {
				return nil
			}
			all = append(all, some...)
		}
		return cheaper(nil, all)
	}
	return best
}

// inLiteral chooses among the stretches of a literal that can be compared as
// bytes. U+FFFD cannot, since any invalid byte matches it; nor, when case is
// ignored, can a letter outside ASCII, but each of its cases can.
func inLiteral(literal []rune, fold bool) []probe {
	var best []probe
	start := 0
	for i, r := range slices.Concat(literal, []rune{utf8.RuneError}) {
		invalid := r == utf8.RuneError || !utf8.ValidRune(r)
		if !invalid && (!fold || isASCIILetter(r) || len(cases(r)) == 1) {
			continue
		}
		best, start = cheaper(best, probesFor(literal[start:i], fold)), i+1
		if !invalid {
			var each []probe
			for _, c := range cases(r) {
				each = append(each, probesFor([]rune{c}, false)...)
			}
			best = cheaper(best, each)
		}
	}
	return best
}

func isASCIILetter(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' }

// probesFor returns the probes that between them find every spelling of text.
func probesFor(text []rune, fold bool) []probe {
	if len(text) == 0 {
		return nil
	}
	text = text[:min(len(text), maxLiteral)]
	p := probe{literal: []byte(string(text)), fold: fold}
	if fold {
		for i, b := range p.literal {
			p.literal[i] = lower(b)
		}
	}
	p.offset, p.second = rarestTwo(p.literal)
	p.rare = p.literal[p.offset]
	probes := []probe{p}
	if !fold {
		return probes
	}
	if isASCIILetter(rune(p.rare)) {
		p.rare &^= 0x20
		probes = append(probes, p)
	}
	// Two ASCII letters have a third case: the Kelvin sign and the long s.
	for _, third := range [][2]rune{{'k', '\u212a'}, {'s', '\u017f'}} {
		if bytes.ContainsRune(p.literal, third[0]) {
			probes = append(probes, probesFor(third[1:], false)...)
		}
	}
	return probes
}

// rarestTwo returns two offsets, which are the same only for a single byte.
func rarestTwo(literal []byte) (first, second int) {
	for i, b := range literal {
		switch {
		case frequency(b) < frequency(literal[first]):
			first, second = i, first
		case second == first, frequency(b) < frequency(literal[second]):
			second = i
		}
	}
	return first, second
}

func cheaper(a, b []probe) []probe {
	if cost(b) < cost(a) {
		return b
	}
	return a
}

// cost estimates the time to search one byte of source code.
func cost(probes []probe) float64 {
	if len(probes) == 0 {
		return dfaCost
	}
	total := 0.0
	for _, p := range probes {
		found := frequency(p.rare)
		for range len(p.literal) - 1 {
			found /= 4
		}
		total += scanCost + stopCost*frequency(p.rare) + lineCost*found
	}
	return total
}

// frequency estimates the share of b in source code, by Zipf's law.
func frequency(b byte) float64 {
	const commonestFirst = " et\tr\nnas0io,cuxlfdp.)(m1/g\"h2v=AbS_:ERT6yI4CO3PM8{}" +
		"NDLkVw5F9U7B[]-GWX*\\H+&!z<K>'Yq|Z;j%Q`#$J"
	rank := strings.IndexByte(commonestFirst, b)
	switch {
	case rank >= 0:
		return 0.25 / float64(rank+2) * min(1, 30/float64(rank+1))
	case b >= 0xc0: // leads a character, and is shared by a whole script
		return 0.001
	}
	return 0.0003
}
