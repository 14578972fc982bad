package list

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func unpainted(_, text string) string { return text }

func TestBestMatchesComeFirst(t *testing.T) {
	want := []string{"x/Opts", "lib/opts.js", "optset.go", "myopts.go", "opts/a.go", "options.md", "op/t/s.go",
		"other", "o/long/path/to/its.go"}
	items := []Item{{Label: "stop"}}
	for _, label := range slices.Backward(want) {
		items = append(items, Item{Label: label})
	}
	items[2].Detail = "has OPTS"
	items[5].Label, want[4] = "a/opts/a.go", "a/opts/a.go"
	l := New(items)
	l.Filter("opts")
	var got []string
	for range l.Len() {
		index, _ := l.Selected()
		got = append(got, l.Item(index).Label)
		l.Press("down")
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRowsMarkAndScroll(t *testing.T) {
	var items []Item
	for i := range 10 {
		items = append(items, Item{fmt.Sprint("文件", i), "about it"})
	}
	l := New(items)
	l.Filter("件")
	l.Press("up")
	got := l.Rows(16, 3, func(style, text string) string {
		if strings.HasPrefix(style, "1") {
			return "\x1b[1m" + text + "\x1b[m"
		}
		return text
	})
	want := []string{"  文\x1b[1m件\x1b[m8  about …", "› 文\x1b[1m件\x1b[m9  about …", "  10/10"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnyRowsFitAndShowTheSelection(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "İ", "K", "/", " ", "中", "e\u0301", "👨‍👩‍👧", "\x1b[2J",
		"\n", "\xff", "\uFFFD"}
	some := func(most int) (s string) {
		for range random.IntN(most) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 2000 {
		items := make([]Item, random.IntN(9))
		for i := range items {
			items[i] = Item{some(20), some(10)}
		}
		l := New(items)
		l.Paths = random.IntN(2) == 0
		l.Filter(some(3))
		l.Press([]string{"up", "down", "pgup", "pgdown"}[random.IntN(4)])
		width, height := 2+random.IntN(30), 1+random.IntN(6)
		rows := l.Rows(width, height, unpainted)
		all := strings.Join(rows, "")
		if len(rows) > height || strings.Count(all, "›") != min(l.Len(), 1) || strings.ContainsAny(all, "\x1b\n") ||
			slices.ContainsFunc(rows, func(row string) bool { return ansi.StringWidth(row) > width }) {
			t.Fatalf("%q at %d by %d gives %q", items, width, height, rows)
		}
	}
}
