package markdown

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"cell/internal/safety/untrusted"
)

func narrow() int { return 40 }

func render(color bool, reply string) string {
	s := New(color, narrow)
	return strings.Join(append(s.Write(reply), s.Flush()...), "\n")
}

func TestPlain(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"\n\n# Title\r\n\r\n\r\n**a** `b` ~~c~~\n\n", "# Title\n\n**a** `b` ~~c~~"},
		{"- a\n  * [x] b\n10. c\n> > d", "• a\n  • [x] b\n10. c\n│ │ d"},
		{"* * *", strings.Repeat("─", 40)},
		{"[a](http://b) [c](c) <http://d> ![e](f)", "a (http://b) c http://d image: e (f)"},
		{`&lt; &#65; &#27;[2J &#10; &#x202e; ?a&copy=1 \&lt; \*`, "< A &#27;[2J &#10; &#x202e; ?a&copy=1 &lt; *"},
		{"```go\n\tx  \n\n\n**y**\n```\n- z", "```go\n\tx  \n\n\n**y**\n```\n• z"},
		{"1. a\n   ```\n   b\n   \tc\n   ```\n2. d", "1. a\n```\nb\n\tc\n```\n2. d"},
		{"- ```sh\n  ls\n  ```", "• ```sh\nls\n```"},
		{"````\n```\n- a\n````\n- b", "````\n```\n- a\n````\n• b"},
		{"> ```\n> - a\n- b", "```\n- a\n• b"},
		{"a\n\n    &lt;\n    - b", "a\n\n    &lt;\n    - b"},
		{"a\n\n    - an indented list", "a\n\n    • an indented list"},
		{"|a|n|\n|-|-:|\n|世界|100|\n|`x|y`|1|\nend", "a     │   n\n──────┼────\n世界  │ 100\n`x|y` │   1\nend"},
		{"a|b\n-|-\n1|2|3", "a │ b\n──┼────\n1 │ 2|3"},
		{
			"a|b|c|d\n-|-|-|-\nthe first|the second|the third|the fourth",
			"a: the first\nb: the second\nc: the third\nd: the fourth",
		},
		{
			"k|v\n-|-\nx|one two three four five six seven eight nine", "k │ v\n──┼" +
				strings.Repeat("─", 37) + "\nx │ one two three four five six seven\n  │ eight nine",
		},
	} {
		got := render(false, c[0])
		if got != c[1] {
			t.Errorf("%q:\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestStyles(t *testing.T) {
	t.Parallel()
	tags := strings.NewReplacer("\x1b[0m", "»", "\x1b[", "«")
	for _, c := range [][2]string{
		{"## C# ##", "«1;4mC#»"},
		{"**a *b*** _c_ ~~d~~ `*e*&lt;`", "«1ma »«1;3mb» «3mc» «9md» «36m*e*&lt;»"},
		{"**src/** and **.env** and **/help**", "«1msrc/» and «1m.env» and «1m/help»"},
		{"**注意：**请看**“这里”**吧", "«1m注意：»请看«1m“这里”»吧"},
		{"```go\nnil /*\n*/", "«2m```go»\n«35mnil» «2m/*»\n«2m*/»"},
	} {
		got := tags.Replace(render(true, c[0]))
		if got != c[1] {
			t.Errorf("%q:\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestTextThatIsNotMarkup(t *testing.T) {
	t.Parallel()
	for _, s := range []string{
		"snake_case_name and __init__.py", "a * b * c, 2*3*4 and 2**3**4", "*.go, src/*.go and foo.*",
		"**/*.go or a/**/b or **/*.md", "*_test.go and x*", "~/a ~/b ~5~", "<b>x</b> Vec<T>", "a[i][j] [1]: x",
		"ls | wc\nps | less", "#include", ">= 3", `C:\Users\me`, `ends in \`, `a[0] ends in \`, "-1", "*args, **kwargs",
	} {
		got := render(true, s)
		if got != s {
			t.Errorf("%q became %q", s, got)
		}
	}
}

func TestLongLineKeepsItsText(t *testing.T) {
	t.Parallel()
	got := ansi.Strip(render(true, strings.Repeat("Some **bold words** here.  ", 1000)+"End"))
	if got != strings.Repeat("Some bold words here.  ", 1000)+"End" {
		t.Errorf("got %.2000q", got)
	}
}

func TestTablesFit(t *testing.T) {
	t.Parallel()
	const table = "|name|说明|n|\n|-|:-:|-:|\n|**internal/a_very_long_name.go**|一段很长的中文，with words 👩‍👩‍👧 in it|12|"
	for width := 25; width < 90; width++ {
		s := New(true, func() int { return width })
		for _, line := range append(s.Write(table), s.Flush()...) {
			if ansi.StringWidth(line) > width {
				t.Errorf("wider than %d: %q", width, line)
			}
		}
	}
}

func TestPending(t *testing.T) {
	t.Parallel()
	s := New(false, narrow)
	for _, step := range [][3]string{ // delta, final, pending
		{"- a\xe4\xb8", "", "• a"},
		{"\x96\n|b|c|\n", "• a世", "|b|c|"},
		{"|-|-|\n|1|2", "", "b │ c\n──┼──\n1 │ 2"},
		{"|\n\nd", "b │ c\n──┼──\n1 │ 2", "\nd"},
	} {
		final := strings.Join(s.Write(step[0]), "\n")
		pending := strings.Join(s.Pending(), "\n")
		if final != step[1] || pending != step[2] {
			t.Errorf("after %q: final %q, pending %q", step[0], final, pending)
		}
	}
	for name, reply := range shapes(100_000) {
		s.Flush()
		s.Write(reply)
		n := len(strings.Join(s.Pending(), ""))
		if n > 8*pendingBytes {
			t.Errorf("%s: %d bytes pending", name, n)
		}
	}
}

func TestAnySplitIsTheSameAndSafe(t *testing.T) {
	t.Parallel()
	styles := regexp.MustCompile("\x1b\\[[0-9;]+m[^\x1b]+\x1b\\[0m")
	parts := strings.Split("\n,\n,\n,\r\n, , ,\t,*,**,_,~~,`,```,```go\n,# ,- ,1. ,> ,|,a|b\n-|-\n,[,](,),![,<,>,\\,/*,\",word,世界,👍🏽,\u0301,"+
		"\x1b[2J,\u009b,\xc2,\x9b,\u202e,&#27;,&#x9b;,&NewLine;,&#13;,&,;", ",")
	random := rand.New(rand.NewPCG(1, 2))
	for _, color := range []bool{false, true} {
		s := New(color, narrow)
		for range 1500 {
			var reply strings.Builder
			for range random.IntN(40) {
				reply.WriteString(parts[random.IntN(len(parts))])
			}
			var final, pending []string
			for rest := reply.String(); rest != ""; {
				n := 1 + random.IntN(min(9, len(rest)))
				final, rest = append(final, s.Write(rest[:n])...), rest[n:]
				pending = append(pending, s.Pending()...)
			}
			final = append(final, s.Flush()...)
			got, want := strings.Join(final, "\n"), render(color, reply.String())
			if got != want {
				t.Fatalf("%q:\nsplit %q\nwhole %q", &reply, got, want)
			}
			for _, line := range slices.Concat(final, pending) {
				if color {
					line = styles.ReplaceAllStringFunc(line, ansi.Strip)
				}
				if untrusted.Printable(line) != line || strings.Contains(line, "\n") || !utf8.ValidString(line) {
					t.Fatalf("%q gave the line %q", &reply, line)
				}
			}
		}
	}
}

// shapes returns replies of about size bytes, both usual and awkward.
func shapes(size int) map[string]string {
	fill := func(s string) string { return strings.Repeat(s, size/len(s)) }
	return map[string]string{
		"usual":    fill("## Step\n\nSome **bold** text with `code` and a [link](http://a).\n\n- one\n\n```go\nif x {\n\treturn \"y\"\n}\n```\n"),
		"line":     fill("Some plain words and a **bold** one. "),
		"code":     "```go\n" + fill(`if x == "y" { f(1) }; `),
		"table":    "|a|b|\n|-|-|\n" + fill("|some `code`|一些文字 and enough words to wrap|\n"),
		"cell":     "|a|b|\n|-|-|\n|c|" + fill("word "),
		"emphasis": fill("*a _b ") + "\n",
		"stars":    "a" + fill("*"),
		"brackets": fill("["),
		"links":    fill("[a]("),
		"quotes":   fill("> "),
		"entities": fill("&#"),
	}
}

// BenchmarkStream draws a frame for every 256 bytes, which come in 16 deltas.
func BenchmarkStream(b *testing.B) {
	for label, size := range map[string]int{"100KB": 100_000, "1MB": 1_000_000} {
		for name, reply := range shapes(size) {
			b.Run(name+"/"+label, func(b *testing.B) {
				b.SetBytes(int64(len(reply)))
				s := New(true, narrow)
				for b.Loop() {
					for i := 0; i < len(reply); i += 16 {
						s.Write(reply[i:min(i+16, len(reply))])
						if i%256 == 0 {
							s.Pending()
						}
					}
					s.Flush()
				}
			})
		}
	}
}
