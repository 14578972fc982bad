package mcp

import (
	"io"
	"strings"
	"testing"
)

func TestOnlyMessagesAreRead(t *testing.T) {
	t.Parallel()
	const answer, ping = `{"jsonrpc":"2.0","id":1,"result":{}}`, `{"id":2,"method":"ping","jsonrpc":"2.0"}`
	long := `{"jsonrpc":"2.0","id":1,"result":"` + strings.Repeat("x", 200_000) + `"}`
	for printed, want := range map[string]string{
		"Server is running.\n\n" + answer + "\nbye":              answer + "\n",
		"\uFEFF" + answer + "\r\n" + ping + "\r\n":               answer + "\n" + ping + "\n",
		"\x1b[32mready\x1b[m> " + answer:                         answer + "\n",
		"42\n\"ok\"\n[INFO] up\n{\n  port: 1\n}\n" + long + "\n": long + "\n",
		`{"level":30,"sent":` + answer + "}\n":                   "",
		"received " + ping + "\n":                                "",
		"[" + answer + "]\n":                                     "[" + answer + "]\n",
		`{"jsonrpc":"2.0","id":1,"res` + "\n":                    `{"jsonrpc":"2.0","id":1,"res` + "\n",
	} {
		got, err := io.ReadAll(newMessagesOnly(io.NopCloser(strings.NewReader(printed))))
		if err != nil || string(got) != want {
			t.Errorf("%.100q gave %.100q and %v, want %.100q", printed, got, err, want)
		}
	}
}
