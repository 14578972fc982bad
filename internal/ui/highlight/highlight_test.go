package highlight

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// marked writes each token that is not plain as «class text».
func marked(lang, code string) string {
	lexer := New(lang)
	var out strings.Builder
	for line := range strings.SplitSeq(code, "\n") {
		for _, token := range lexer.Line(line) {
			if token.Class == Plain {
				out.WriteString(token.Text)
			} else {
				out.WriteString("«" + string(" csnk+-"[token.Class]) + " " + token.Text + "»")
			}
		}
		out.WriteString("\n")
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func TestClasses(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ lang, code, want string }{
		{"Go", `if x1 > 0.5 { f("a\"//") } // no`, `«k if» x1 > «n 0.5» { f(«s "a\"//"») } «c // no»`},
		{"go", "`a\\\nif` /* b\n\nc */ nil", "«s `a\\»\n«s if`» «c /* b»\n\n«c c */» «k nil»"},
		{"go", "\"open\nreturn", "«s \"open»\n«k return»"},
		{"rust", `fn f<'a>(c: &'a u8) { '世' }`, `«k fn» f<'a>(c: &'a u8) { «s '世'» }`},
		{"py", "'''a\n# b''' # c", "«s '''a»\n«s # b'''» «c # c»"},
		{"sh", `echo $# it's --if 'a\' # c`, `echo $# it's --if «s 'a\'» «c # c»`},
		{"js", "a.default", "a.default"},
		{"sql", "SELECT 1 -- c", "«k SELECT» «n 1» «c -- c»"},
		{"diff", "--- a\n@@ -1 @@\n-x\n+y\n z", "«c --- a»\n«c @@ -1 @@»\n«- -x»\n«+ +y»\n z"},
		{"unknown", `if "a"`, `if "a"`},
	} {
		got := marked(c.lang, c.code)
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.lang, got, c.want)
		}
	}
}

func TestTokensAreTheLine(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	parts := strings.Split("\" ' ` \\ /* */ // # -- <!-- if 1. 世 \t \xff", " ")
	for _, lang := range slices.Sorted(maps.Keys(languages())) {
		lexer := New(lang)
		for range 100 {
			var line, joined strings.Builder
			for range random.IntN(8) {
				line.WriteString(parts[random.IntN(len(parts))])
			}
			for _, token := range lexer.Line(line.String()) {
				joined.WriteString(token.Text)
			}
			if joined.String() != line.String() {
				t.Fatalf("%s: %q became %q", lang, &line, &joined)
			}
		}
	}
}
