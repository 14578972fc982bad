package files

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func swap(search, content string) args { return args{"search": search, "content": content} }

func (a args) in(mode string) args {
	a["mode"] = mode
	return a
}

func TestEdit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, file string
		with       args
		want, says string
	}{
		{"CRLF", "foo\r\nbar\r\n", swap("foo", "FOO"), "FOO\r\nbar\r\n", "     1: FOO"},
		{"invalid byte", "a=1\n\x99\n", swap("a=1", "a=2"), "a=2\n\x99\n", ""},
		{"invalid byte in the match", "a\x99b\n", swap("a\uFFFDb", "A\uFFFDb"), "A\x99b\n", ""},
		{"invalid byte between changes", "a\x99b\n", swap("a\uFFFDb", "A\uFFFDB"), "A\x99B\n", ""},
		{"invalid byte below a new line", "a\x99b\n", swap("a\uFFFDb", "x\nA\uFFFDB"), "x\nA\x99B\n", ""},
		{"LF matches CRLF", "a\r\nb\r\n", swap("a\nb", "a\nx\nb"), "a\r\nx\r\nb\r\n", "     2: x\n     3: b"},
		{"CRLF matches LF", "a\nb\n", swap("a\r\nb", "c\r\nd"), "c\nd\n", ""},
		{"mixed endings", "a\r\nb\nc\r\n", swap("a\nb\nc\n", "A\nB\nC\n"), "A\r\nB\nC\r\n", ""},
		{"BOM", "\xef\xbb\xbfa\n", args{"from": 0, "content": "x"}.in("insert"), "\xef\xbb\xbfx\na\n", ""},
		{"literal", "a.*b axb\n", swap("a.*b", `$1\n`), "$1\\n axb\n", ""},
		{"lines", "a\nb\nc\nd\n", args{"from": "2", "to": "3", "content": "x"}, "a\nx\nd\n", "now 3 lines:\n     2: x"},
		{"last line", "a\nb", args{"from": 2, "to": nil, "content": "x\n"}, "a\nx", ""},
		{"search beats lines", "a\nb\n", args{"search": "b", "from": 1, "content": "x"}, "a\nx\n", ""},
		{"identical", "a\r\n", swap("a\n", "a\n"), "a\r\n", "No change"},

		{"insert at a match", "f(a)\n", swap("(a", ", b").in("insert"), "f(a, b)\n", ""},
		{
			"insert after a line", "a\r\nb\n", args{"from": 1, "content": "x\ny"}.in("insert"), "a\r\nx\r\ny\r\nb\n",
			"     3: y",
		},
		{"insert after the last line", "a", args{"from": 1, "content": "x"}.in("insert"), "a\nx", ""},
		{"insert after a missing newline", "a", swap("a\n", "x\n").in("insert"), "a\nx", ""},
		{"append", "a\nb", args{"content": "c"}.in("append"), "a\nb\nc", "     3: c"},
		{"append to CRLF", "a\r\n", args{"content": "c"}.in("append"), "a\r\nc\r\n", ""},
		{"append to nothing", "", args{"content": "c\n"}.in("append"), "c\n", ""},
		{"delete a match", "a b\n", args{"search": " b"}.in("delete"), "a\n", "     1: a"},
		{"delete lines", "a\nb\nc\n", args{"from": 1, "to": 2}.in("delete"), "c\n", "deleted lines 1-2"},
		{"delete the last line", "a\r\nb", args{"from": 2}.in("delete"), "a", ""},
		{"delete everything", "a\n", args{"from": 1}.in("delete"), "", "now 0 lines"},

		{"extra newline", "a\nb", swap("b\n", "c\n"), "a\nc", "without its final newline"},
		{"trailing space", "a  \nb\n", swap("a\nb", "a\nc"), "a  \nc\n", "trailing space"},
		{"spaces for tabs", "\tif a {\r\n\t\tb\r\n\t}\r\n",
			swap("    if a {\n        b\n", "    if a {\n        c {\n            d\n        }\n"),
			"\tif a {\r\n\t\tc {\r\n\t\t\td\r\n\t\t}\r\n\t}\r\n", "indentation was kept"},
		{"tabs for spaces", "  a:\n    b\n", swap("\ta:\n\t\tb", "\ta:\n\t\tc\n\td"), "  a:\n    c\n  d\n", ""},
		{"no indentation", "    a\n    b\n", swap("a\nb", "a\nx\nb"), "    a\n    x\n    b\n", ""},
		{"loose insert", "\ta\n\tb\n", swap("a\nb", " // why\nc").in("insert"), "\ta\n\tb // why\n\tc\n", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			a := having(t, c.file)
			contains(t, a.ok("edit", c.with), c.says)
			a.holds("f", c.want)
		})
	}
}

func TestEditRefusals(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file string
		with args
		says []string
	}{
		{"x1\nb\nx2\n", swap("x", "y"), []string{"2 matches", "     1: x1\n     3: x2"}},
		{"aaa\n", swap("aa", "b"), []string{"2 matches"}},
		{strings.Repeat("x\n", 22), swap("x", "y"), []string{"22 matches", "    20: x", "lines [21 22]"}},
		{" a\n b\n\ta\n\tb\n", swap("a\nb", "c"), []string{"2 matches", "     1:  a\n     3: \ta"}},
		{"one\nreturn total\nthree\n", swap("return totl", ""), []string{"no match", "     2: return total"}},
		{"a\n", args{"search": "a"}, []string{`"content" is required`}},
		{"a\n", args{"content": "b"}, []string{"needs search, or a line"}},
		{"a\n", swap("a", "b").in("remove"), []string{"unknown mode"}},
		{"a\n", swap("a", "b").in("delete"), []string{"takes no content"}},
		{"a\n", args{}.in("query"), []string{`"search" is required`}},
		{"a\n", args{"from": 0, "content": "b"}, []string{"count from 1"}},
		{"a\nb\n", args{"from": 2, "to": 1, "content": "b"}, []string{"before from"}},
		{"a\n", args{"from": 1, "to": 1e30, "content": "b"}, []string{"has 1 line"}},
		{"a\n", args{"from": 2, "content": "b"}.in("insert"), []string{"no line 2"}},
		{"", args{"from": 1, "content": "b"}, []string{"empty", "append"}},
		{"caf\xe9\n", args{"content": "caf\uFFFD"}.in("append"), []string{"U+FFFD", "encoding"}},
		{"a\x00", swap("a", "b"), []string{"binary"}},
		{"a\n", args{"path": "g", "from": 1, "content": "b"}, []string{"does not exist"}},
	} {
		a := having(t, c.file)
		a.refused("edit", c.with, c.says...)
		a.holds("f", c.file)
	}
}

func TestEditRefusesFiles(t *testing.T) {
	t.Parallel()
	a := having(t, "caf\xe9\n")
	a.ok("read", args{"encoding": "latin1"})
	a.refused("edit", swap("é", "語"), "cannot hold '語'")
	must(t, os.Chmod(a.path("f"), 0o444))
	a.refused("edit", swap("é", "e"), "read-only")
	a.holds("f", "caf\xe9\n")

	a.put("big", "a\n")
	must(t, os.Truncate(a.path("big"), maxEdit+1))
	a.refused("edit", args{"path": "big", "from": 1, "content": "b"}, "64 MiB")

	a.put(".env", "KEY=dummy\n")
	a.refused("edit", args{"path": ".env", "search": "KEY=?", "content": ""}, "have not read")
}

func TestQuery(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.put("f", "x\na\nb\nc\nx\n")
	equal(t, a.ok("edit", swap("x", "y").in("query")),
		"2 matches in f\n-- line 1\n     1: x\n     2: a\n-- line 5\n     4: c\n     5: x")
	a.holds("f", "x\na\nb\nc\nx\n")
	a.refused("edit", swap("a", "y"), "not read")
}

func TestEditResultsFitTheLimit(t *testing.T) {
	t.Parallel()
	a := having(t, "a\n")
	a.limit = 2000
	contains(t, a.ok("edit", swap("a\n", lines(1000))), "[cut; read with offset=")
	contains(t, a.ok("edit", swap("line", "").in("query")), "200 or more", "[cut after")
}

func TestReadBeforeEdit(t *testing.T) {
	t.Parallel()
	line := func(n int) args { return args{"from": n, "content": fmt.Sprint("new ", n)} }
	for name, test := range map[string]func(*agent){
		"a refusal names the lines": func(a *agent) {
			a.refused("edit", args{"from": 3, "to": 6}.in("delete"), "not read lines 5-6", "offset=4 limit=2")
			a.refused("edit", swap("line 1", ""), "not read line 1")
			a.ok("read", args{"offset": 4, "limit": 2})
			a.ok("edit", args{"from": 3, "to": 6}.in("delete"))
		},
		"joining a line touches it": func(a *agent) {
			a.refused("edit", swap("line 4\n", "x"), "not read line 5")
		},
		"append needs only the last line": func(a *agent) {
			a.refused("edit", args{"content": "x"}.in("append"), "line 9")
			a.ok("read", args{"offset": 8})
			a.ok("edit", args{"content": "x"}.in("append"))
			a.ok("edit", args{"content": "y"}.in("append"))
		},
		"someone else changed the line": func(a *agent) {
			theirs := strings.Replace(lines(9), "line 3", "LINE 3", 1)
			info, err := os.Stat(a.path("f"))
			must(a.tb, err)
			a.put("f", theirs)
			must(a.tb, os.Chtimes(a.path("f"), info.ModTime(), info.ModTime()))
			a.refused("edit", line(3), "line 3 changed")
			a.refused("edit", swap("3", "x"), "line 3 changed")
			a.holds("f", theirs)
			a.ok("edit", line(4))
		},
		"someone else moved the line": func(a *agent) {
			a.put("f", "top\n"+lines(9))
			a.refused("edit", line(4), "changed")
			a.ok("edit", swap("line 4", "x"))
		},
		"the same content saved again": func(a *agent) {
			a.put("f", lines(9))
			a.ok("edit", line(3))
		},
		"the record follows edits": func(a *agent) {
			a.ok("edit", args{"from": 2, "content": "a\nb\nc"})
			a.ok("edit", line(6))
			a.ok("edit", line(3))
			a.refused("edit", line(7), "not read")
			a.ok("edit", args{"from": 2, "to": 4}.in("delete"))
			a.ok("edit", line(3))
			a.refused("edit", line(4), "not read")
		},
		"forgetting": func(a *agent) {
			a.Forget()
			a.refused("edit", line(3), "not read")
		},
		"another agent": func(a *agent) {
			a.Set = NewSet(a.ws, nil)
			a.refused("edit", line(3), "not read")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newAgent(t)
			a.put("f", lines(9))
			a.ok("read", args{"offset": 1, "limit": 3})
			test(a)
		})
	}
}

func BenchmarkEdit(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n, "lines"), func(b *testing.B) {
			a := having(b, lines(n))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				a.ok("edit", args{"from": 5, "content": i})
			}
		})
	}
}
