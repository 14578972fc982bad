package editor

import (
	"strconv"
	"strings"
	"testing"
)

const family = "👨\u200d👩\u200d👧"

// draft returns an editor whose caret is at the | in marked.
func draft(marked string, history ...string) *Editor {
	e := New()
	for _, entry := range history {
		e.Remember(entry)
	}
	e.Set(strings.Replace(marked, "|", "", 1))
	e.caret = strings.Index(marked, "|")
	return e
}

// play presses each key. A step that starts with ' is typed.
func play(t *testing.T, e *Editor, steps string) {
	t.Helper()
	for step := range strings.FieldsSeq(steps) {
		text, typed := strings.CutPrefix(step, "'")
		if typed {
			for _, r := range text {
				e.Insert(string(r))
			}
		} else if !e.Press(step) {
			t.Fatalf("%s was not taken", step)
		}
	}
}

func marked(e *Editor) string { return e.BeforeCaret() + "|" + e.Text()[len(e.BeforeCaret()):] }

func TestKeys(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ from, steps, want string }{
		{"a中文|", "left ctrl+b", "a|中文"},
		{"|e\u0301" + family + "x", "right ctrl+f", "e\u0301" + family + "|x"},
		{"|", "left right backspace delete ctrl+t ctrl+w alt+d ctrl+u ctrl+k ctrl+y ctrl+_", "|"},
		{"a b/c_d |", "ctrl+left alt+b", "a |b/c_d "},
		{"|a, cafe\u0301 x", "ctrl+right alt+f", "a, cafe\u0301| x"},
		{"a\nb|c\nd", "home '1 end '2 ctrl+a '3 ctrl+e", "a\n31bc2|\nd"},
		{"a\nb|c\nd", "ctrl+home '1 ctrl+end", "1a\nbc\nd|"},
		{"a" + family + "e\u0301|", "backspace ctrl+h", "a|"},
		{"🇩🇪🇫🇷🇯🇵|", "left backspace", "🇩🇪|🇯🇵"},
		{"|中" + family + "x", "delete ctrl+d", "|x"},
		{"👨|👩", "'\u200d", "👨\u200d👩|"},
		{"see a/b.go |", "ctrl+w", "see |"},
		{"see a/b.go|", "alt+backspace", "see a/b.|"},
		{"a| bc d", "alt+d", "a| d"},
		{"a\nb|c\nd", "ctrl+u ctrl+k", "a\n|\nd"},
		{"a\n|\nd", "ctrl+u ctrl+k", "a|d"},
		{"a b |c d", "ctrl+w alt+d ctrl+w ctrl+y ctrl+y", "a b ca b c| d"},
		{"a b|", "ctrl+w left ctrl+w ctrl+y", "a| "},
		{"a|中b", "ctrl+t", "中a|b"},
		{"a中|\nb", "ctrl+t", "中a|\nb"},
		{"a\n|b", "ctrl+t", "a\n|b"},
		{"a|", "alt+enter shift+enter ctrl+j", "a\n\n\n|"},
		{"|", "'one '-two ctrl+_", "one|"},
		{"a b| c", "ctrl+u 'x ctrl+_ ctrl+_", "a b| c"},
		{"中文字\nx\nabcd|", "up ctrl+p", "中文|字\nx\nabcd"},
		{"abc|\n\n中文", "down ctrl+n", "abc\n\n中|文"},
		{"a\nb|", "up up", "go vet|"},
		{"a\nb|", "up up up down down down", "a\nb|"},
		{"x|", "up '! up down", "go vet!|"},
		{"x|", "alt+< up", "Go build|"},
		{"x|", "alt+shift+, alt+>", "x|"},
		{"x|", "up alt+shift+.", "x|"},
		{"x|", "ctrl+r 'go enter", "go vet|"},
		{"x|", "ctrl+r 'go ctrl+r ctrl+r enter", "Go build|"},
		{"x|", "ctrl+r 'go ctrl+r ctrl+s tab", "go vet|"},
		{"x|", "ctrl+r 'Go home", "|Go build"},
		{"x|", "ctrl+r 'zl backspace backspace 'ls enter", "ls|"},
		{"x|", "ctrl+r 'vet enter down", "x|"},
		{"x|", "ctrl+r 'zzz enter", "x|"},
		{"x|y", "ctrl+r 'go esc ctrl+r 'go ctrl+g ctrl+r 'go ctrl+c", "x|y"},
	} {
		e := draft(c.from, "Go build", "ls", "go vet")
		play(t, e, c.steps)
		got := marked(e)
		if got != c.want || e.Searching() {
			t.Errorf("%q, %s: got %q (searching: %v), want %q", c.from, c.steps, got, e.Searching(), c.want)
		}
	}
}

func TestKeysLeftToTheCaller(t *testing.T) {
	t.Parallel()
	for key := range strings.FieldsSeq("enter tab esc ctrl+c ctrl+l ctrl+g ctrl+d a space") {
		if New().Press(key) {
			t.Errorf("%s was taken", key)
		}
	}
	e := New()
	e.Press("ctrl+r")
	if e.Press("a") || !e.Searching() {
		t.Error("a printable key must leave a search going")
	}
}

func TestPasteAndCompletion(t *testing.T) {
	t.Parallel()
	e := draft("|!")
	e.Insert("a\r\nb\rc\t\xff @ma")
	e.ReplaceBeforeCaret(2, "main.go")
	got, want := marked(e), "a\nb\nc\t\uFFFD @main.go|!"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHistoryLimit(t *testing.T) {
	t.Parallel()
	e := New()
	for i := range 500 {
		e.Remember(strconv.Itoa(i / 2))
		e.Remember(" ")
	}
	play(t, e, "alt+<")
	if e.Text() != "50" {
		t.Errorf("the oldest entry is %q, want 50", e.Text())
	}
	e.Set("")
	e.Forget()
	play(t, e, "up")
	if !e.Empty() {
		t.Errorf("recalled %q after Forget", e.Text())
	}
}
