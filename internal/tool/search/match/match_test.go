package match

import (
	"context"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// letters has characters with three cases, cases of unequal length, and U+FFFD.
var letters = []string{
	"a", "b", "A", "Q", "q", "k", "K", "\u212a", "s", "S", "ſ", "é", "É", "σ", "ς", "Σ", "ß", "ẞ", "世", "😀", "\ufffd", " ",
	"_", "1", "@", "`",
}

func pick(rng *rand.Rand, from ...string) string { return from[rng.IntN(len(from))] }

func randomPattern(rng *rand.Rand, depth int) string {
	if depth == 0 {
		if rng.IntN(3) > 0 {
			return pick(rng, letters...) + pick(rng, "", pick(rng, letters...))
		}
		return pick(rng, ".", "(?s:.)", `\w`, `\W`, `\s`, `\d`, `\pL`, `\p{Greek}`, "[^a]", "[a-k]", "[é-世]",
			`[^\x00-\x{10FFFF}]`,
			"^", "$", `\A`, `\z`, "(?m:^)", "(?m:$)", `\b`, `\B`, `\n`, `\r`, "")
	}
	sub := func() string { return randomPattern(rng, rng.IntN(depth)) }
	switch rng.IntN(5) {
	case 0:
		return "(" + sub() + "|" + sub() + ")"
	case 1:
		return "(?:" + sub() + ")" + pick(rng, "*", "+", "?", "+?", "{2}", "{0,2}", "{1,}")
	case 2:
		return pick(rng, "(?i:", "(?-i:") + sub() + ")"
	}
	return sub() + sub()
}

func randomLines(rng *rand.Rand) []string {
	pieces := slices.Concat(letters, []string{"\xff", "\xe4\xb8", "\x96", "\xc3", "\xed\xa0\x80", "\r"})
	lines := make([]string, 40)
	for i := range lines {
		for range rng.IntN(12) {
			lines[i] += pick(rng, pieces...)
		}
	}
	return lines
}

func TestAgreesWithRegexp(t *testing.T) {
	t.Parallel()
	filtered, hits := 0, 0
	for seed := range uint64(4000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		expr, flags := randomPattern(rng, 4), pick(rng, "", "(?i)")
		plain := regexp.MustCompile(flags + expr)
		p, err := Compile(expr, flags != "")
		if err != nil {
			t.Fatal(err)
		}
		m := p.Matcher(t.Context())
		if seed%4 == 0 { // a cache that is always full
			m.dfa.limit = 0
			m.dfa.reset()
		}
		for range 2 { // a matcher is used again for the next text
			lines := randomLines(rng)
			text := strings.Join(lines, "\n") + "\n"
			var got, want []string
			for hit := range m.Lines([]byte(text)) {
				got = append(got, text[hit.Start:hit.End])
			}
			for _, line := range lines {
				matches := plain.MatchString(line)
				if matches {
					want = append(want, line)
				}
				if feed(m, line+"\n") != matches {
					t.Fatalf("seed %d: %q fed %q: want %v", seed, plain, line, matches)
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: %q:\n got %q\nwant %q", seed, plain, got, want)
			}
			hits += len(want)
		}
		filtered += min(1, len(p.probes))
	}
	if filtered < 1000 || hits < 10000 {
		t.Errorf("only %d patterns used the filter, and %d lines matched", filtered, hits)
	}
}

// feed gives m a line one character at a time.
func feed(m *Matcher, line string) bool {
	for i := 0; i < len(line); {
		_, size := utf8.DecodeRuneInString(line[i:])
		if m.Feed([]byte(line[i:i+size]), i == 0) >= 0 {
			return true
		}
		i += size
	}
	return false
}

func TestCommonPatternsAreFiltered(t *testing.T) {
	t.Parallel()
	for _, expr := range []string{
		"ErrUnexpectedEOF", "(?i)deadline exceeded", `func \(\w+\) Close`, "TODO|FIXME", "(?i)привет",
	} {
		if p, err := Compile(expr, false); err != nil || len(p.probes) == 0 {
			t.Errorf("%s: no filter (%v)", expr, err)
		}
	}
}

// This pattern has a million states.
func TestCostlyPattern(t *testing.T) {
	t.Parallel()
	p, err := Compile("[ac][ab]{20}$", false)
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 0))
	text := make([]byte, 100_000)
	for i := range text {
		text[i] = "ab"[rng.IntN(2)]
	}
	text = append(text, strings.Repeat("a", 21)+"\n"...)

	m := p.Matcher(t.Context())
	if hits := slices.Collect(m.Lines(text)); len(hits) != 1 || len(m.dfa.nodes) > maxCache/64 {
		t.Errorf("got %d hits, and %d states kept", len(hits), len(m.dfa.nodes))
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	m = p.Matcher(ctx)
	if hits := slices.Collect(m.Lines(text)); len(hits) != 0 || len(m.dfa.nodes) > 1 {
		t.Errorf("cancelled: got %d hits, and %d states built", len(hits), len(m.dfa.nodes))
	}
}
