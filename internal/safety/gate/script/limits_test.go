package script

import (
	"slices"
	"strings"
	"testing"
)

func TestLinesPastALimit(t *testing.T) {
	const n = 20_000
	nest := func(open, inner, end string, n int) string {
		return strings.Repeat(open, n) + inner + strings.Repeat(end, n)
	}
	lines := []string{
		nest("(", "", "", 200_000), nest("( ", "a", " )", 101), nest("$(", "a", ")", n), nest("${a:-", "b", "}", n),
		nest("{ ", "a", ";}", n), nest(`"$(`, "a", `)"`, n), nest("<(", "a", ")", n), "`" + nest("$(", "a", ")", n) + "`",
		nest("if ", "a", "", n), nest("f() ", "a", "", n), nest("time ", "a", "", n), nest("a&&", "a", "", n),
		"[[ " + nest("! ", "a", "", n) + " ]]", "$((" + nest("1+", "1", "", n) + "))", "$((" + nest("!", "1", "", n) + "))",
		nest("eval ", "a", "", n), nest("env ", "a", "", n), "sh -c '" + nest("(", "", "", n) + "'",
		"echo " + nest("{a,", "b", "}", n), "echo " + nest("{a,b}", "", "", n), "echo {1..9999}" + nest("x", "", "", n),
		nest("cd abc;", "", "", n), nest("x", "", "", maxLine+1),
	}
	for _, line := range lines {
		if s := Parse(line, "/", nil); s.Err == nil || s.Opaque == "" {
			t.Errorf("%.30q was read", line)
		}
	}
	if words := Words(nest("$(", "a", ")", n)); words != nil {
		t.Errorf("words: %.30q", words)
	}
	for _, line := range []string{
		nest("( ", "a", " )", 100), nest(`"$(`, "a", `)"`, 100), "echo '" + nest("(", "", "", n) + "'", "echo {1..9999999}",
		"cat <<E\n" + nest("{(", "", "", n) + "\nE", nest("a&&", "a", "", 1000), nest("`a` ", "", "", 1000),
	} {
		if err := Parse(line, "/", nil).Err; err != nil {
			t.Errorf("%.30q: %v", line, err)
		}
	}
}

func TestACommandIsFoundHoweverItIsTyped(t *testing.T) {
	for _, keys := range []string{
		"rm -rf x\n", "ls\rrm -rf x\r", "r\\\nm -rf x\n", "'r'm \\\n-rf x\n", "if a\nthen rm -rf x\nfi\n",
		"rx\x7fm -rf x\n", "ls \x15rm -rf x\n", "echo '\x03rm -rf x\n", "r\x04m -rf x\n",
	} {
		for size := 1; size <= len(keys); size++ {
			typing, found := Typing{Dir: "/"}, false
			for piece := range slices.Chunk([]byte(keys), size) {
				typing = typing.With(string(piece))
				found = found || slices.ContainsFunc(typing.Parse(nil).Commands, func(c Command) bool {
					return c.Program() == "rm" && hasWord(c.Args(), "-rf") && hasWord(c.Args(), "x")
				})
				typing = typing.Settled(nil)
			}
			if !found || typing.Keys() != "" {
				t.Errorf("%q in pieces of %d: found %t, left %q", keys, size, found, typing.Keys())
			}
		}
	}
}
