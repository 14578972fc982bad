package untrusted

import "testing"

func TestTerminalText(t *testing.T) {
	const hostile = "a\x1b[2J\r\u009b\u202e\x9b\u200b\t中\n"
	got, want := Printable(hostile), "a[2J\uFFFD\u200b\t中\n"
	if got != want {
		t.Errorf("Printable gave %q, want %q", got, want)
	}
	got, want = Visible(hostile), `a\x1b[2J\r\u009b\u202e`+"\uFFFD"+`\u200b`+"\t中\n"
	if got != want {
		t.Errorf("Visible gave %q, want %q", got, want)
	}
}
