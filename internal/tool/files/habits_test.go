package files

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

func all(search, content string) args {
	return args{"search": search, "content": content, "replace_all": true}
}

func TestReplaceAll(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file       string
		with       args
		want, says string
	}{
		{"a a\nb\na", all("a", "aa"), "aa aa\nb\naa", "(all 3 matches):\n     1: aa aa\n     3: aa"},
		{"a\na\nb", args{"search": "a", "content": "c", "replace_all": true, "from": 1, "to": 99}, "c\nc\nb", "all 2"},
		{"aaa\n", all("aa", "b"), "ba\n", "1 match"},
		{"a\r\n\x99\na\n", all("a", "x\ny"), "x\r\ny\r\n\x99\nx\ny\n", "     4: x\n     5: y"},
		{"\xff\xfea\x00b\x00a\x00", all("a", "c"), "\xff\xfec\x00b\x00c\x00", ""},
		{"a\nb\na\na\n", all("a\n", "").in("delete"), "b\n", "now 1 line"},
		{"a a\n", all("a", "!").in("insert"), "a! a!\n", ""},
		{lines(60), all("0\n", "O\n"), strings.ReplaceAll(lines(60), "0\n", "O\n"), "    60: line 6O"},
	} {
		a := having(t, c.file)
		contains(t, a.ok("edit", c.with), c.says)
		a.holds("f", c.want)
		a.ok("write", args{"content": "the record has followed"})
	}
	a := newAgent(t)
	a.put("f", "a\nb\na\n"+strings.Repeat("c", maxReplaced+1))
	a.ok("read", args{"limit": 2})
	a.refused("edit", all("a", "x"), "not read line 3")
	a.refused("edit", args{"search": "a", "content": "x", "replace_all": true, "from": 1, "to": 2}, "line 3 is outside")
	a.refused("edit", args{"search": "a", "content": "x", "replace_all": true, "from": 3}, "line 1 is outside")
	a.refused("edit", all("z", "x"), "no match")
	a.refused("edit", all("c", "x"), "limit is 10000")
	a.refused("edit", args{"from": 1, "content": "x", "replace_all": true}, "needs search")
}

func TestWriteReplacesWhatWasReadWhole(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, content, want string }{
		{"a\nb\n", "c", "c"},
		{"", "c\n", "c\n"},
		{"\xef\xbb\xbfa\r\nb\r\n", "a\nc\nd\n", "\xef\xbb\xbfa\r\nc\r\nd\r\n"},
		{"a\n", "b\r\n", "b\r\n"},
		{"a\x99\nb\n", "a\uFFFD\nc\n", "a\x99\nc\n"},
		{"\xff\xfea\x00", "b", "\xff\xfeb\x00"},
	} {
		a := having(t, c.file)
		contains(t, a.ok("write", args{"content": c.content}), "Rewrote")
		a.holds("f", c.want)
	}
	for _, theirs := range []string{lines(2), lines(4), "x\n" + lines(2), ""} {
		a := having(t, lines(3))
		a.put("f", theirs)
		a.refused("write", args{"content": "mine"}, "already exists")
		a.holds("f", theirs)
		a.ok("read", args{})
		a.ok("write", args{"content": "mine"})
	}
	a := newAgent(t)
	a.put("f", lines(4))
	a.Printed(lines(4))
	a.ok("read", args{"limit": 2})
	a.refused("write", args{"content": "x"}, "offset=2")
	a.ok("read", args{"offset": 2})
	a.ok("write", args{"content": "x"})
	having(t, strings.Repeat("x", maxLine+1)).refused("write", args{"content": "x"}, "shown cut")
}

func TestPrintedLinesCountByNumberOnlyWithTheirNumber(t *testing.T) {
	t.Parallel()
	for output, counts := range map[string]bool{
		"     2\ttwo": true, "2:two": true, "f:2:two": true, "=== f ===\n2- two": true,
		"two": false, "+two": false, "1:two": false, "12:two": false, "2:twofold": false, "2:old": false,
	} {
		a := newAgent(t)
		a.put("f", "one\ntwo\n")
		a.Printed(output)
		if !counts {
			a.refused("edit", atLine(2, "x"), "not read line 2")
			continue
		}
		a.refused("edit", args{"from": 1, "to": 2, "content": "x"}, "not read line 1")
		a.ok("edit", atLine(2, "x"))
		a.holds("f", "one\nx\n")
	}
}

func TestPrintedLinesCountForSearch(t *testing.T) {
	t.Parallel()
	for _, output := range []string{
		"if a {\r\n\r\n\tb: 1\r\n",
		"=== f ===\n1- if a {\n2- \n3: \tb: 1",
		"1:if a {\n2-\n3-\tb: 1",
		"v1-2/f:1:if a {\nv1-2/f-2-\nv1-2/f:3:\tb: 1",
		"f:if a {\nf:\nf:\tb: 1",
		"     1\tif a {\n     2\t\n     3\t\tb: 1",
		"@@ -1,2 +1,3 @@\n if a {\n \n+\tb: 1",
	} {
		a := newAgent(t)
		a.put("f", "if a {\r\n\r\n\tb: 1\r\n1\r\n")
		a.Printed(output)
		a.refused("edit", atLine(4, "x"), "not read")
		a.refused("edit", swap("b: 1\n1", "x"), "not read line 4")
		a.ok("edit", swap("a {\n\n\tb", "c"))
		a.holds("f", "if c: 1\r\n1\r\n")
	}
	a := newAgent(t)
	a.put("tail", "first\nlast\n")
	a.Printed("first")
	a.refused("edit", args{"path": "tail", "mode": "append", "content": "more"}, "not read line 2")
	a.Printed("last")
	a.ok("edit", args{"path": "tail", "mode": "append", "content": "more\n"})
	a.holds("tail", "first\nlast\nmore\n")

	long := strings.Repeat("word ", 100)
	a.put("f", "one two\n"+long+"needle"+long)
	a.Printed("two\n2: […]" + long[:100] + "needle[…]")
	a.refused("edit", swap("two", "x"), "not read")
	a.ok("edit", swap("needle", "x"))
	a.Printed("one two")
	a.Forget()
	a.refused("edit", swap("two", "x"), "not read")
	a.Printed("one two")
	a.Printed(strings.Repeat("x", maxPrinted))
	a.refused("edit", swap("two", "x"), "not read")
}

func TestLookAlikesInSearch(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file string
		with args
		want string
	}{
		{"é “it’s” 1\n", swap(`"it's" 1`, `"it's" 'x'`), "é “it’s” 'x'\n"},
		{"a\u00a0b – c\r\n", swap("a b - c", "x b - d"), "x\u00a0b – d\r\n"},
		{`say("a")`, swap("say(“a”)", "say(“b”)"), `say("b")`},
		{"\t‘a’\n\tb\n", swap("'a'\nb", "'a'\nc"), "\t‘a’\n\tc\n"},
		{"it’s\n", swap("it's", " it's").in("insert"), "it’s it's\n"},
		{"it’s so\n", swap("it's ", "").in("delete"), "so\n"},
		{"it’s\n", swap("it's", "it's"), "it’s\n"},
	} {
		a := having(t, c.file)
		contains(t, a.ok("edit", c.with), "look-alike")
		a.holds("f", c.want)
	}
	a := having(t, "it’s\nit‘s\n")
	a.refused("edit", swap("it's", "x"), "2 matches", "look-alike")
	a.ok("edit", swap("it‘s", "x"))
	a.holds("f", "it’s\nx\n")
}

func TestLookAlikeNames(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("needs links, and names that differ by their normal form")
	}
	a := newAgent(t)
	const actual, typed = "cafe\u0301/1\u202fPM.txt", "caf\u00e9/1 PM.txt"
	a.put(actual, "a\n")
	a.refused("write", args{"path": typed, "content": "x"}, "already exists")
	contains(t, a.ok("read", args{"path": typed}), `used "cafe\u0301/1\u202fPM.txt"`, "1: a")
	contains(t, a.ok("edit", args{"path": typed, "from": 1, "content": "b"}), "no such name")
	contains(t, a.ok("ls", args{"path": "caf\u00e9"}), "no such name", "PM.txt")
	a.holds(actual, "b\n")

	a.put("cafe\u0301/1\u00a0PM.txt", "rival\n")
	a.refused("read", args{"path": typed}, "does not exist")
	a.put(typed, "exact\n")
	equal(t, a.ok("read", args{"path": typed}), "     1: exact")

	a.put(".env", "KEY=dummy\n")
	must(t, os.Symlink(".env", a.path("a\u00a0link")))
	plan, err := a.plan("read", args{"path": "a link"})
	must(t, err)
	equal(t, strings.Join(plan.Effects.Reads, " "), a.path(".env"))
}

func TestBase64IsShownAsItsSize(t *testing.T) {
	t.Parallel()
	for run, size := range map[string]string{
		strings.Repeat("iVB0+/w=", 125):                     "1000",
		strings.Repeat("iVB0+/w=", 20_000):                  "160000",
		strings.Repeat(strings.Repeat("iVB0", 19)+`\n`, 20): "1560",
	} {
		file := "{\n \"png\": \"" + run + "\", \"n\": 1,\n \"code\": 2\n}\n"
		a := having(t, file)
		contains(t, a.ok("read", args{}), `     2:  "png": "[base64, `+size+` bytes]", "n": 1,`+"\n")
		a.refused("edit", swap(`"[base64, `+size+` bytes]"`, `""`), "on one side")
		a.ok("edit", swap(`"n": 1`, `"n": 5`))
		a.ok("edit", atLine(3, ` "code": 6`))
		a.refused("edit", atLine(2, "x"), "shown cut")
		a.refused("write", args{"content": "x"}, "shown cut")
		a.holds("f", strings.NewReplacer(": 1", ": 5", ": 2", ": 6").Replace(file))
		contains(t, a.ok("read", args{"offset": 1, "limit": 1}), run[:1000])
	}
	for _, line := range []string{strings.Repeat("aB3", 333), strings.Repeat("3f", 600), strings.Repeat("aB3 ", 400)} {
		equal(t, having(t, line).ok("read", args{}), "     1: "+line)
	}
}
