package chat

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestManyChangesStayApart(t *testing.T) {
	var before, after strings.Builder
	for n := range 500 {
		fmt.Fprintf(&before, "func f%d() {\n\told()\n}\n\n", n)
		fmt.Fprintf(&after, "func f%d() {\n\tnew()\n}\n\n", n)
	}
	diff := (&Change{Old: []byte(before.String()), New: []byte(after.String())}).Diff()
	if removed, added := strings.Count(diff, "\n-"), strings.Count(diff, "\n+"); removed != 500 || added != 500 {
		t.Errorf("-%d +%d, want 500 of each", removed, added)
	}
}

func TestLineEditsGiveTheNewText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := func() string {
		lines := make([]string, random.IntN(300))
		for i := range lines {
			lines[i] = fmt.Sprint(random.IntN(400))
		}
		return strings.Join(lines, "\n") + strings.Repeat("\n", random.IntN(2))
	}
	for range 100 {
		before, after := text(), text()
		got, err := udiff.Apply(before, lineEdits(before, after))
		if err != nil || got != after {
			t.Fatalf("from %q: got %q, want %q: %v", before, got, after, err)
		}
	}
}
