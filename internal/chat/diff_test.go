package chat

import (
	"fmt"
	"strings"
	"testing"
)

func TestDiffOfALargeFileIsThatOfTheWhole(t *testing.T) {
	t.Parallel()
	var b strings.Builder
	for n := range 20_000 {
		fmt.Fprintf(&b, "<%d> and some words to fill the line\n", n)
	}
	old := b.String()
	for _, pairs := range [][]string{
		{},
		{"<0>", "top"},
		{"<19999> and some words to fill the line\n", "no newline"},
		{"<9000> and some words to fill the line\n", ""},
		{"<2>", "a\nb\nc", "<5>", "near", "<9000>", "far\n", "<19998>", "end"},
	} {
		now := strings.NewReplacer(pairs...).Replace(old)
		got := (&Change{Old: []byte(old), New: []byte(now)}).Diff()
		if want := hunks(old, now, 0, 0); got != want {
			t.Errorf("%q gave\n%.2000s\nwant\n%s", pairs, got, want)
		}
	}
}

func TestDiffCutsAHugeLine(t *testing.T) {
	t.Parallel()
	half := strings.Repeat("x", maxWhole)
	diff := (&Change{Old: []byte("a\n" + half + "old" + half), New: []byte("a\n" + half + "new" + half)}).Diff()
	kept := half[:maxContext]
	want := fmt.Sprintf("@@ -2 +2 @@\n-[…]%[1]sold%[1]s[…]\n+[…]%[1]snew%[1]s[…]\n", kept)
	if diff != want {
		t.Errorf("got %d bytes, want %d: %.40q", len(diff), len(want), diff)
	}
}
