package shell

import (
	"slices"
	"strings"
	"testing"
)

func TestCleanerHoweverTheBytesArrive(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, in, want string }{
		{"plain", "a\tb\n\nc", "a\tb\n\nc"},
		{"colour", "\x1b[1;31m界\x1b[0m\tb\n", "界\tb\n"},
		{"link", "\x1b]8;;file:///x\x1b\\x\x1b]8;;\x07\n", "x\n"},
		{"unterminated sequence", "\x1b]0;title\nnext\n", "\nnext\n"},
		{"CRLF", "a\r\nb\r\r\n", "a\nb\n"},
		{"progress", "1%\r50%\r\x1b[K100%\r\ndone\n", "100%\ndone\n"},
		{"progress, then erased", "99%\r\x1b[K", "99%"},
		{"endless progress", strings.Repeat("working\r", 9000) + "done\n", "done\n"},
		{"invalid bytes", "a\xffb\x00c\n", "a\ufffdb\ufffdc\n"},
		{"long line", strings.Repeat("界", 30000), strings.Repeat("界", 30000)},
		{"long coloured line", strings.Repeat("\x1b[38;5;1m界", 9000), strings.Repeat("界", 9000)},
	} {
		for _, size := range []int{1, 7, 4096, 1 << 20} {
			var got strings.Builder
			w := &cleaner{emit: func(text []byte) { got.Write(text) }}
			for chunk := range slices.Chunk([]byte(c.in), size) {
				_, _ = w.Write(chunk)
				if len(w.pending) > maxPending {
					t.Fatalf("%s: holds back %d bytes", c.name, len(w.pending))
				}
			}
			w.close()
			if got.String() != c.want {
				t.Errorf("%s, %d bytes at a time: got %.80q, want %.80q", c.name, size, got.String(), c.want)
			}
		}
	}
}
