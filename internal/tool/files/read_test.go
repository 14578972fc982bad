package files

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRead(t *testing.T) {
	t.Parallel()
	const two = "     1: a\n     2: é"
	const hint = "\n[\uFFFD stands for invalid bytes; if the file has another encoding, read it with encoding=NAME]"
	for _, c := range []struct {
		name, file string
		with       args
		want       string
	}{
		{"LF", "a\né\n", args{}, two},
		{"no final newline", "a\né", args{}, two},
		{"CRLF", "a\r\né\r\n", args{}, two},
		{"UTF-8 BOM", "\xef\xbb\xbfa\né\n", args{}, two},
		{"UTF-16LE", "\xff\xfea\x00\r\x00\n\x00\xe9\x00", args{}, two},
		{"UTF-16BE", "\xfe\xff\x00a\x00\n\x00\xe9", args{}, two},
		{"UTF-32LE", "\xff\xfe\x00\x00a\x00\x00\x00\n\x00\x00\x00\xe9\x00\x00\x00", args{}, two},
		{"UTF-16 by name", "a\x00\n\x00\xe9\x00", args{"encoding": "UTF_16LE"}, two},
		{"the BOM wins", "\xef\xbb\xbfa\né\n", args{"encoding": "gbk"}, two},
		{"latin1", "a\n\xe9\n", args{"encoding": "latin-1"}, two},
		{"gbk", "\xd6\xd0\xce\xc4", args{"encoding": "gbk"}, "     1: 中文"},
		{"shift_jis", "\x93\xfa\x96\x7b", args{"encoding": "shift_jis"}, "     1: 日本"},
		{"no guessing", "caf\xe9\n", args{}, "     1: caf\uFFFD" + hint},
		{"invalid in gbk", "a\xff\n", args{"encoding": "gbk"}, "     1: a\uFFFD" + hint},
		{"a real U+FFFD", "\uFFFD\n", args{}, "     1: \uFFFD"},
		{"empty", "", args{}, "[empty file]"},
		{"only a BOM", "\xef\xbb\xbf", args{}, "[empty file]"},
		{"text with a signature", "BM is a name\n", args{}, "     1: BM is a name"},
		{"junk", "a\né\n", args{"offset": "x", "limit": nil, "encoding": args{}}, two},
		{"unknown encoding", "a\né\n", args{"encoding": "auto"},
			two + "\n[unknown encoding \"auto\" was ignored; try utf-16le, gbk, big5, shift_jis, euc-kr or latin1]"},
		{"window", lines(5), args{"offset": "1", "limit": 2},
			"     2: line 2\n     3: line 3\n[cut: lines 2-3 of 5; continue with offset=3]"},
		{"window at the end", lines(2), args{"offset": 1, "limit": 1}, "     2: line 2"},
		{"wide number", strings.Repeat("\n", 1_000_000) + "x", args{"offset": 999_999}, "1000000: \n1000001: x"},
		{"binary", "\x7fELF\x00\x01", args{},
			"f: application/octet-stream, 6 bytes; binary, so not shown (UTF-16 with no BOM needs encoding=utf-16le)"},
		{"archive", "PK\x03\x04\x00", args{}, "f: application/zip, 5 bytes; binary, so not shown"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			a := newAgent(t)
			a.put("f", c.file)
			equal(t, a.ok("read", c.with), c.want)
		})
	}
}

func TestReadRefusals(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.put("src/main.go", "a\nb")
	a.refused("read", args{"path": ""}, `"path" is required`)
	a.refused("read", args{"path": "src"}, "folder", "ls")
	a.refused("read", args{"path": "src/mian.go"}, "does not exist", "src/main.go?")
	a.refused("read", args{"path": "src/main.rs"}, "src/main.go?")
	a.refused("read", args{"path": "sr/main.go"}, "did you mean src?")
	a.refused("read", args{"path": "src/main.go", "offset": 2}, "has 2 lines")
}

func TestReadPagesReachEveryLine(t *testing.T) {
	t.Parallel()
	a := having(t, lines(3000))
	a.limit = 4000
	n := 0
	for more := true; more; {
		var out string
		out, _, more = strings.Cut(a.ok("read", args{"offset": n}), "\n[cut: ")
		for line := range strings.SplitSeq(out, "\n") {
			n++
			equal(t, line, fmt.Sprintf("%6d: line %d", n, n))
		}
	}
	if n != 3000 {
		t.Errorf("saw %d lines", n)
	}
}

func TestFiveMegabyteLine(t *testing.T) {
	t.Parallel()
	half := strings.Repeat("語", 5<<20/6)
	a := having(t, half+"needle"+half+"\r\nnext\r\n")
	short := func(out string, want ...string) {
		t.Helper()
		contains(t, out, want...)
		if len(out) > 2500 || !utf8.ValidString(out) || strings.Contains(out, "\uFFFD") {
			t.Errorf("the result of %d bytes is long, or splits a character", len(out))
		}
	}
	short(a.ok("read", args{}), "line cut, 5242884 bytes", "     2: next")
	contains(t, a.ok("read", args{"limit": 1}), half[:30_000])
	short(a.ok("edit", args{"mode": "query", "search": "needle"}), "語needle語")
	a.refused("edit", args{"from": 1, "content": "x"}, "shown cut")
	short(a.ok("edit", args{"search": "needle", "content": "pin"}), "語pin語")
	a.holds("f", half+"pin"+half+"\r\nnext\r\n")
}

func TestCRLFAcrossTheReadBuffer(t *testing.T) {
	t.Parallel()
	for size := 32<<10 - 2; size <= 32<<10; size++ {
		a := having(t, strings.Repeat("x", size)+"\r\n")
		equal(t, a.ok("read", args{"limit": 1}), "     1: "+strings.Repeat("x", size))
		a.ok("edit", args{"from": 1, "content": "y"})
		a.holds("f", "y\r\n")
	}
}

func BenchmarkRead(b *testing.B) {
	for _, n := range []int{100_000, 1_000_000} {
		a := having(b, lines(n))
		for _, offset := range []int{0, n - 10} {
			b.Run(fmt.Sprintf("%dlines/offset%d", n, offset), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					a.ok("read", args{"offset": offset})
				}
			})
		}
	}
}
