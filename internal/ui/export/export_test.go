package export

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
	"cell/internal/state/undo"
	"cell/internal/ui/export/record"
)

func TestMarkdownIsInert(t *testing.T) {
	for source, want := range map[string]string{
		"**a** `<b>`":                      "<p><strong>a</strong> <code>&lt;b&gt;</code></p>",
		"a <img src=x onerror=y> b":        "<p>a &lt;img src=x onerror=y&gt; b</p>",
		"<script>\nx\n</script>":           "<p class=\"text\">&lt;script&gt;\nx\n&lt;/script&gt;</p>",
		"[a](javascript:x)":                "<p>a (javascript:x)</p>",
		"[a](&#106;avascript:x)":           "<p>a (&amp;#106;avascript:x)</p>",
		"[a](HTTP)":                        "<p>a (HTTP)</p>",
		"<javascript:x>":                   "<p>javascript:x</p>",
		"![a](https://example.com/a.png)":  "<p>![a](https://example.com/a.png)</p>",
		`[a](<https://example.com/"on=x>)`: `<p><a rel="noreferrer" href="https://example.com/&#34;on=x">a</a></p>`,
		"```go\"><x\nreturn <a>\n```":      "<pre><code>return &lt;a&gt;\n</code></pre>",
		strings.Repeat("[", 5000):          "<pre>" + strings.Repeat("[", 5000) + "</pre>",
	} {
		got := strings.TrimSpace(string(newRenderer().markdown(source)))
		if got != want {
			t.Errorf("%.50q gave %.200q, want %.200q", source, got, want)
		}
	}
}

func sessionOf(messages ...*chat.Message) record.Session {
	return record.Session{Main: record.Conversation{Current: messages}}
}

func TestMarkdownRendersLinksTasksAndDiffs(t *testing.T) {
	const link = `<a rel="noreferrer" href=`
	for source, want := range map[string]string{
		"[a](https://example.com/?a=1&amp;b=2)": link + `"https://example.com/?a=1&amp;b=2">a</a>`,
		"[a](https://example.com/?a=1&copy=2)":  link + `"https://example.com/?a=1&amp;copy=2">a</a>`,
		"<https://example.com/?a&amp;copy=2>":   link + `"https://example.com/?a&amp;copy=2">`,
		"see https://example.com/?a=1&amp;b=2.": `/?a=1&amp;b=2">https://example.com/?a=1&amp;b=2</a>.`,
		"(at http://localhost:3000/a_b)":        link + `"http://localhost:3000/a_b">http://localhost:3000/a_b</a>)`,
		"见 https://example.com/a。好":             ">https://example.com/a</a>。好",
		`https://example.com/"onclick=x`:        `https://example.com/</a>&quot;onclick=x`,
		"`https://example.com`":                 "<code>https://example.com</code>",
		"ftp://example.com/a":                   "<p>ftp://example.com/a</p>",
		"- [x] done":                            `<li><input checked="" disabled="" type="checkbox"> done`,
		"- [ ] due":                             `<li><input disabled="" type="checkbox"> due`,
		"```diff\n--- note\n+x\n```":            `<span class="del">--- note</span>`,
		"```diff\n--- a/x\n+++ b/x\n+++ i\n```": `<span class="c">+++ b/x</span>` + "\n" + `<span class="add">+++ i</span>`,
	} {
		if got := string(newRenderer().markdown(source)); !strings.Contains(got, want) {
			t.Errorf("%q gave %q, which lacks %q", source, got, want)
		}
	}
}

func TestDiffTable(t *testing.T) {
	got := diffTable("q.sql", "@@ -9,3 +9,2 @@\n--- <old>\r\n-one apple\n+one plum\n x\n")
	const want = `<div class="diff" style="--digits: 2ch">` +
		`<div class="del" data-n="9"><span class="c">-- &lt;old&gt;</span></div>` +
		`<div class="del" data-n="10">one <mark>apple</mark></div>` +
		`<div class="add" data-n="9">one <mark>plum</mark></div><div data-n="10">x</div></div>`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyShortDiffsStartOpenAndHugeOnesAreNamed(t *testing.T) {
	added := func(n int) undo.FileChange {
		return undo.FileChange{Verb: "added", Hunks: fmt.Sprintf("@@ -0,0 +1,%d @@\n", n) + strings.Repeat("+line\n", n)}
	}
	list := newFiles(undo.Changes{Files: []undo.FileChange{added(100), added(3), added(mostDiffBytes / 6)}}).List
	if list[0].Open || list[0].Diff == "" || !list[1].Open {
		t.Errorf("the long diff is open: %t; the short one: %t", list[0].Open, list[1].Open)
	}
	if list[2].Diff != "" || !strings.Contains(list[2].Note, "too long") {
		t.Errorf("the huge diff has %d bytes and the note %q", len(list[2].Diff), list[2].Note)
	}
}

func TestCommandReason(t *testing.T) {
	noise := strings.Repeat("ok  \tpkg\n", 20)
	for output, want := range map[string]string{
		noise + "--- FAIL: TestA\n    a_test.go:9: got 1, want 2\n" + noise: "--- FAIL: TestA\na_test.go:9: got 1, want 2",
		"Traceback:\n  File \"a.py\", line 1\nKeyError: 'x'\nexitcode=2":    "Traceback:\nFile \"a.py\", line 1\nKeyError: 'x'",
		"1\n2\n3\n\n4\n5\nexitcode=2":                                       "2\n3\n4\n5",
		"exitcode=2":                                                        "exit code 2, with no output",
	} {
		if got := commandReason(output, 2); got != want {
			t.Errorf("%q gave %q, want %q", output, got, want)
		}
	}
}

func TestTitleLeavesOutAttachments(t *testing.T) {
	m := &chat.Message{Role: chat.User, Content: "explain @a.go" + chat.AttachedStart + "package a"}
	var page strings.Builder
	if err := Write(&page, sessionOf(m), time.Now()); err != nil {
		t.Fatal(err)
	}
	_, title, _ := strings.Cut(page.String(), "<title>")
	title, _, _ = strings.Cut(title, "</title>")
	if title != "explain @a.go" {
		t.Errorf("the title is %q", title)
	}
}

// Half of the messages are Markdown replies, and each message has about 1 KB.
func BenchmarkWrite(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		var messages []*chat.Message
		for i := range n / 2 {
			id := fmt.Sprint("call", i)
			messages = append(messages, &chat.Message{
				Role: chat.Assistant, Content: strings.Repeat("Some **bold** text, and `code` too.\n\n- an item\n\n", 20),
				Calls: []chat.Call{chat.NewCall(id, "read", `{"path":"a.go"}`)}, Usage: chat.Usage{Input: 1000, Output: 100},
			}, &chat.Message{
				Role:    chat.Tool,
				CallID:  id,
				Content: untrusted.Wrap("read", "a.go", strings.Repeat("     1: if a < b { return }\n", 36)),
			})
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if err := Write(io.Discard, sessionOf(messages...), time.Now()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// Each compaction folds ten rounds, of which one fails and the others edit a file of their own.
func BenchmarkWriteChanges(b *testing.B) {
	hunks := "@@ -1,10 +1,10 @@\n" + strings.Repeat("-\treturn len(s) // bytes\n+\treturn width(s) // columns\n", 10)
	for _, n := range []int{500, 5000} {
		var s record.Session
		for range n / 10 {
			part := []*chat.Message{{Role: chat.Tool, Content: strings.Repeat("ok\n", 300), ExitCode: new(1)}}
			for range 9 {
				part = append(part, &chat.Message{Role: chat.Tool, Diff: hunks})
				s.Changes.Files = append(s.Changes.Files, undo.FileChange{Path: "a.go", Hunks: hunks})
			}
			s.Main.Compacted = append(s.Main.Compacted, part)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if err := Write(io.Discard, s, time.Now()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestExitCodeMarksAFailure(t *testing.T) {
	c := newRenderer().conversation("m", record.Conversation{Current: []*chat.Message{
		{Role: chat.Tool, ExitCode: new(0)},
		{Role: chat.Tool, ExitCode: new(3)},
		{Role: chat.Tool, Content: untrusted.Wrap("exec", "echo", "exitcode=1"), ExitCode: new(0)},
	}})
	if len(c.Failed) != 1 || c.Failed[0].ID != "m2" {
		t.Errorf("failures are %+v, want only the second result", c.Failed)
	}
}
