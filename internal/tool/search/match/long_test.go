package match

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestFeedSkipsNoMatch(t *testing.T) {
	t.Parallel()
	parts := []string{"Q", "Z", "QZ", "q", "世", "😀", "\x80", " ", strings.Repeat("-", 40), strings.Repeat("界", 15)}
	rng := rand.New(rand.NewPCG(1, 0))
	for _, expr := range []string{
		`QZ`, `(?i)qz`, `Q.?Z`, `QZ|世Q`, `..QZ..`, `^-QZ|Z$`, `\bQZ`, `Q.*Z`, `Q\x{fffd}`, `😀{2}Z`,
	} {
		p, err := Compile(expr, false)
		if err != nil {
			t.Fatal(err)
		}
		m, re := p.Matcher(t.Context()), regexp.MustCompile(expr)
		for range 2000 {
			pieces := make([]string, 1+rng.IntN(3))
			for i := range pieces {
				for range rng.IntN(7) {
					pieces[i] += parts[rng.IntN(len(parts))]
				}
			}
			want, got := re.MatchString(strings.Join(pieces, "")), false
			pieces[len(pieces)-1] += "\n"
			for i, piece := range pieces {
				got = got || m.Feed([]byte(piece), i == 0) >= 0
			}
			if got != want {
				t.Fatalf("%s in %q: got %v", expr, pieces, got)
			}
		}
	}
}
