package editor

import (
	"strings"
	"testing"
)

func TestChips(t *testing.T) {
	lines, line := strings.Repeat("line\n", 9), strings.Repeat("字", 1500)
	e := New()
	for _, pasted := range []string{"short\ntext ", lines, line, lines + "more\r\n", string(firstChip)} {
		e.Chips.Add(pasted)
		e.Insert(pasted)
	}
	whole := "short\ntext " + lines + line + lines + "more\n\uFFFD"
	const short = "short\ntext [pasted 9 lines][pasted 1.5k characters][pasted 10 lines]\uFFFD"
	check := func(when string) {
		t.Helper()
		shown := strings.Join(e.View("", 80, 5).Rows, "\n")
		if e.Text() != whole || shown != short || e.Chips.Shorten(whole) != short {
			t.Errorf("%s: shown as %q, with the text %.80q", when, shown, e.Text())
		}
	}
	check("pasted")
	e.Press("ctrl+u")
	e.Press("ctrl+y")
	check("cut and put back")
	e.Remember(e.Text())
	e.Set("")
	e.Press("up")
	check("from the history")
}
