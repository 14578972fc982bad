package unidiff

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"cell/internal/chat"
	"cell/internal/ui/highlight"
)

// marked writes each line as its kind, its numbers and its text, with «changed words».
func marked(diff string) string {
	var rows []string
	for _, line := range Parse("", diff) {
		text := line.Text
		if line.Pieces != nil {
			text = ""
		}
		for _, piece := range line.Pieces {
			if piece.Changed {
				piece.Text = "«" + piece.Text + "»"
			}
			text += piece.Text
		}
		rows = append(rows, fmt.Sprintf("%c%d,%d %s", "ofhn=-+"[line.Kind], line.Old, line.New, text))
	}
	return strings.Join(rows, "|")
}

func TestParse(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ diff, want string }{
		{"", ""},
		{"@@ -7,2 +9,2 @@\n a\n-f(one, b, 2)\n+f(only, b, 3)\n",
			"h0,0 @@ -7,2 +9,2 @@|=7,9 a|-8,0 f(«one», b, «2»)|+0,10 f(«only», b, «3»)"},
		{"@@ -1 +1 @@\n--- comment\n+++ other\n--- a/x\n+++ b/x\n  text",
			"h0,0 @@ -1 +1 @@|-1,0 -- comment|+0,1 ++ other|f0,0 --- a/x|f0,0 +++ b/x|o0,0   text"},
		{"@@ -1 +1,2 @@\n-你好世界\n\\ No newline\n+new\n+你好中界",
			"h0,0 @@ -1 +1,2 @@|-1,0 你好«世»界|n0,0 \\ No newline|+0,1 new|+0,2 你好«中»界"},
		{"@@ -0,0 +1,9 @@\n+a\n[cut]\nalf\n+z\nafter\n+1",
			"h0,0 @@ -0,0 +1,9 @@|+0,1 a|o0,0 [cut]|o0,0 alf|+0,0 z|o0,0 after|o0,0 +1"},
	} {
		got := marked(c.diff)
		if got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.diff, got, c.want)
		}
	}
}

func TestEachSideHasItsOwnSyntax(t *testing.T) {
	t.Parallel()
	lines := Parse("x.txt", "--- a/x.go\n+++ /dev/null\n@@ -1 +1 @@\n-/* open\n+return\n")
	if lines[3].Pieces[0].Class != highlight.Comment || lines[4].Pieces[0].Class != highlight.Keyword {
		t.Errorf("got %v", lines)
	}
}

func TestNumbersAndPiecesMatchTheFiles(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	parts := strings.Split("-- |++ |@@ -1 +1 @@|a|b| |世|e\u0301|\"|/*|\\ |\r|\t", "|")
	line := func() (s string) {
		for range random.IntN(6) {
			s += parts[random.IntN(len(parts))]
		}
		return s
	}
	for range 300 {
		var before, after []string
		for range 1 + random.IntN(60) {
			s := line()
			before, after = append(before, s), append(after, s)
			switch random.IntN(16) {
			case 0:
				before = append(before, line())
			case 1:
				after = append(after, line())
			case 2:
				after[len(after)-1] = line() + s + line()
			}
		}
		change := chat.Change{Old: []byte(strings.Join(before, "\n")), New: []byte(strings.Join(after, "\n"))}
		for _, l := range Parse("x.go", change.Diff()) {
			var joined strings.Builder
			for _, piece := range l.Pieces {
				joined.WriteString(piece.Text)
			}
			if l.Kind == Other || l.Kind == File || l.Kind >= Context && joined.String() != l.Text ||
				l.Old > 0 && before[l.Old-1] != l.Text || l.New > 0 && after[l.New-1] != l.Text {
				t.Fatalf("%+v is wrong in\n%s", l, change.Diff())
			}
		}
	}
}

func BenchmarkHugeLines(b *testing.B) {
	for _, n := range []int{1 << 14, 1 << 18} {
		diff := "@@ -1 +1 @@\n-" + strings.Repeat("a(1),", n) + "\n+" + strings.Repeat("a(2),", n)
		b.Run(fmt.Sprint(len(diff)), func(b *testing.B) {
			b.SetBytes(int64(len(diff)))
			for b.Loop() {
				Parse("x.js", diff)
			}
		})
	}
}
