package term

import (
	"strings"
	"testing"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"cell/internal/chat"
)

func TestARowGivesUpItsLeastImportantParts(t *testing.T) {
	t.Parallel()
	for width, want := range map[int]string{
		29: "  p:模型 · auto · 12% context",
		28: "  p:模型 · auto · 12%",
		20: "  模型 · auto · 12%",
		18: "  模型 · auto",
		12: "  auto",
		4:  "  a…",
	} {
		got := palette(false).partsRow([]part{
			{text: "p:模型", short: "模型", rank: 1}, {text: "auto"}, {text: "12% context", short: "12%", rank: 2},
		}, width)
		if got != want {
			t.Errorf("at %d columns: got %q, want %q", width, got, want)
		}
	}
}

func TestNotificationSuitsTheTerminal(t *testing.T) {
	t.Parallel()
	for want, environment := range map[string][]map[string]string{
		"\a":                             {{"TERM": "xterm"}, {"TERM_PROGRAM": "iTerm.app", "TMUX": "1"}},
		"\x1b]9;cell: a,b\x1b\\":         {{"TERM_PROGRAM": "iTerm.app"}, {"TERM": "xterm-kitty"}},
		"\x1b]777;notify;cell;a,b\x1b\\": {{"TERM": "foot"}},
	} {
		for _, variables := range environment {
			got := notification(func(name string) string { return variables[name] }, "a;b")
			if got != want {
				t.Errorf("%v: got %q, want %q", variables, got, want)
			}
		}
	}
}

func TestTextCannotEndItsSequence(t *testing.T) {
	t.Parallel()
	got := safeInSequence("a\a\x1b\\\u009c\x9c\x18\r\nb" + strings.Repeat("中", 1000))
	if strings.ContainsAny(got, "\a\x1b\u009c\x18\r\n") || strings.ToValidUTF8(got, "") != got || len(got) > 300 {
		t.Errorf("got %q", got)
	}
}

func TestWhichTurnsAreNews(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		ending chat.Ending
		took   time.Duration
		want   string
	}{
		{chat.Answered, time.Second, ""},
		{chat.Answered, longTurn, "done"},
		{chat.Failed, longTurn, "failed"},
		{chat.Cancelled, longTurn, ""},
	} {
		got := news(chat.Outcome{Ending: c.ending, Elapsed: c.took}, false)
		if got != c.want {
			t.Errorf("%s after %s: got %q, want %q", c.ending, c.took, got, c.want)
		}
	}
}

func TestKittyKeysHaveTheirUsualNames(t *testing.T) {
	t.Parallel()
	for sequence, want := range map[string]string{
		"\x1b[57414u":      "enter",       // on the keypad
		"\x1b[57414;2u":    "shift+enter", // likewise
		"\x1b[57417;129u":  "left",        // likewise, with Num Lock
		"\x1b[13;5u":       "enter",
		"\x1b[91;5u":       "esc",
		"\x1b[109;69u":     "enter",  // Ctrl+M with Caps Lock
		"\x1b[1089::99;5u": "ctrl+c", // Russian
		"\x1b[99::105;5u":  "ctrl+c", // Dvorak
		"\x1b[44:60;4u":    "alt+shift+,",
	} {
		_, event := new(uv.EventDecoder).Decode([]byte(sequence))
		key, _ := event.(uv.KeyPressEvent)
		got := usualKey(uv.Key(key)).Keystroke()
		if got != want {
			t.Errorf("%q: got %s, want %s", sequence, got, want)
		}
	}
}
