package editor

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/safety/untrusted"
)

func TestView(t *testing.T) {
	t.Parallel()
	a := strings.Repeat("a", 79)
	for _, c := range []struct {
		from, steps, prompt string
		width               int
		want                View
	}{
		{"|", "", "> ", 80, View{[]string{"> "}, 0, 2}},
		{a + "|", "'中", "", 80, View{[]string{a, "中"}, 1, 2}},
		{a + "|", "'中 backspace", "", 80, View{[]string{a}, 0, 79}},
		{a + "|", "'中 left", "", 80, View{[]string{a, "中"}, 1, 0}},
		{a + "|", "'中 backspace", "> ", 80, View{[]string{"> " + a[1:], "a"}, 1, 1}},
		{"abcd|", "", "> ", 6, View{[]string{"> abcd", ""}, 1, 0}},
		{"abcd\nx|", "", "> ", 6, View{[]string{"> abcd", "x"}, 1, 1}},
		{family + "e\u0301|", "", "\x1b[1m>\x1b[m ", 80, View{[]string{"\x1b[1m>\x1b[m " + family + "e\u0301"}, 0, 5}},
		{"\t\x1b[2J\u202e\u009b|", "", "", 80, View{[]string{"    ^[[2J\uFFFD\uFFFD"}, 0, 11}},
		{"|1\n2\n3\n4\n5", "", "> ", 80, View{[]string{"> 1", "2", moreBelow}, 0, 2}},
		{"1\n2\n|3\n4\n5", "", "> ", 80, View{[]string{moreAbove, "3", moreBelow}, 1, 0}},
		{"1\n2\n3\n4\n5|", "", "> ", 80, View{[]string{moreAbove, "4", "5"}, 2, 1}},
		{"|", "ctrl+r 'go", "> ", 80, View{[]string{"search: go", "go vet"}, 0, 10}},
		{"|", "ctrl+r 'z", "> ", 80, View{[]string{"no match: z"}, 0, 11}},
	} {
		e := draft(c.from, "go vet")
		play(t, e, c.steps)
		got := e.View(c.prompt, c.width, 3)
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q, %s: got %#v, want %#v", c.from, c.steps, got, c.want)
		}
	}
}

func TestRandomEditing(t *testing.T) {
	t.Parallel()
	keys := strings.Fields(`left left left right alt+b alt+f home end up down alt+< alt+> backspace
		delete ctrl+w alt+backspace alt+d ctrl+u ctrl+k ctrl+y ctrl+t ctrl+j ctrl+_ ctrl+r esc enter`)
	pieces := []string{
		"a", "some words", " ", "中", "\n", "\r\n", "\t", "\x1b", "\xff", "\u202e", "\u0301", "\u200d", "\ufe0f",
		family, "👩", "🏽", "❤", "1", "🇩", "🇪", "क", "\u094d", "\u093e", "\u1100", "\u1161", "\u0600",
	}
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		e := draft("|", "one\ntwo", "中文 "+family)
		width, maxRows := 1+r.IntN(20), 1+r.IntN(8)
		for range 200 {
			if r.IntN(2) == 0 {
				e.Insert(pieces[r.IntN(len(pieces))])
			} else {
				e.Press(keys[r.IntN(len(keys))])
			}
			at := 0
			for at < e.caret {
				at = next(e.text, at)
			}
			if at != e.caret {
				t.Fatalf("seed %d: the caret splits a grapheme in %+q", seed, marked(e))
			}
			v := e.View("> ", width, maxRows)
			if len(v.Rows) > maxRows || v.Row < 0 || v.Row >= len(v.Rows) || v.Col >= width {
				t.Fatalf("seed %d: %#v is outside %dx%d", seed, v, width, maxRows)
			}
			for _, row := range v.Rows {
				if ansi.StringWidth(row) > width || strings.ContainsAny(row, "\n\t") ||
					strings.ContainsFunc(row, untrusted.Obeyed) {
					t.Fatalf("seed %d: bad row %+q at width %d", seed, row, width)
				}
			}
			fresh := Editor{text: e.text, caret: e.caret, search: e.search}
			want := fresh.View("> ", width, maxRows)
			if !reflect.DeepEqual(v, want) {
				t.Fatalf("seed %d: stale layout %#v, want %#v", seed, v, want)
			}
		}
	}
}

func BenchmarkMegabyte(b *testing.B) {
	for name, unit := range map[string]string{"line": "word ", "lines": "a short line\n", "cjk": "中文", "emoji": family} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name+"/paste", func(b *testing.B) {
			for b.Loop() {
				e := New()
				e.Insert(text)
				e.View("> ", 80, 20)
			}
		})
		b.Run(name+"/key", func(b *testing.B) {
			e := New()
			e.Set(text)
			e.View("> ", 80, 20)
			for b.Loop() {
				e.Insert("x")
				e.View("> ", 80, 20)
			}
		})
	}
}
