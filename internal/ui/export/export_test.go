package export

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"cell/internal/chat"
	"cell/internal/safety/untrusted"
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

func TestTitleLeavesOutAttachments(t *testing.T) {
	m := &chat.Message{Role: chat.User, Content: "explain @a.go" + chat.AttachedStart + "package a"}
	var page strings.Builder
	if err := Write(&page, Session{Messages: []*chat.Message{m}}, time.Now()); err != nil {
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
		var s Session
		for i := range n / 2 {
			id := fmt.Sprint("call", i)
			s.Messages = append(s.Messages, &chat.Message{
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
				if err := Write(io.Discard, s, time.Now()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestExitCodeMarksAFailure(t *testing.T) {
	c := newRenderer().conversation("m", []*chat.Message{
		{Role: chat.Tool, ExitCode: new(0)},
		{Role: chat.Tool, ExitCode: new(3)},
		{Role: chat.Tool, Content: untrusted.Wrap("exec", "echo", "exitcode=1"), ExitCode: new(0)},
	})
	if len(c.Failures) != 1 || c.Failures[0].ID != "m2" {
		t.Errorf("failures are %+v, want only the second result", c.Failures)
	}
}
