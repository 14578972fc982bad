package prompt

import (
	"strings"
	"testing"
)

func TestScanMarkdown(t *testing.T) {
	for _, c := range []struct{ source, kept, mentioned string }{
		{"@a.md and (@b) me@c.org **@d** @", "", "a.md b) d**"},
		{"[@a.md](a.md) @b.md#part", "", "a.md b.md"},
		{"``a ` @x`` @a ` @b", "", "a b"},
		{"````\n```\n@x\n<!-- kept -->\n````\n@a", "", "a"},
		{"~~~sh\n@x\n~~~\n```one``` @a", "", "a"},
		{"a <!-- @x --> @b", "", "b"},
		{"a\n<!-- @x\n--> @b\n<!-- c -->\nd", "a\n@b\nd", "b"},
		{"<!-- never closed\n@a", "", "a"},
	} {
		kept, mentioned := scanMarkdown(c.source)
		if c.kept == "" {
			c.kept = c.source
		}
		if kept != c.kept+"\n" || strings.Join(mentioned, " ") != c.mentioned {
			t.Errorf("%q: got %q and %q", c.source, kept, mentioned)
		}
	}
}
