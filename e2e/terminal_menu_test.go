//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// waitSelected waits for a menu whose selected row starts with label.
func (term sizedTerminal) waitSelected(label string) {
	term.Until("the menu at "+label, func() bool { return strings.Contains(term.Screen(), "\n› "+label) })
}

func (term sizedTerminal) waitNoMenu() {
	term.Until("no menu", func() bool { return !strings.Contains(term.Screen(), "\n› ") })
}

func (term sizedTerminal) clearDraft() {
	term.Type(ctrl('C'))
	term.WaitPrompt()
}

func menuWorld(t *testing.T) *celltest.World {
	w := celltest.New(t, echoer, celltest.AnyBreaks())
	w.Write(".cell/commands/翻译.md", "---\ndescription: 把文档翻译成中文，并保留所有的格式和链接以及代码\n---\nTranslate.")
	w.Write(".cell/commands/hel.md", "Short.")
	w.Write(".gitignore", "build/\n")
	for _, name := range []string{".git/HEAD", "lib/core/opts.js", "docs/options.md", "my dir/my notes.txt",
		"build/out.js", "文档/很长很长很长很长很长很长的目录名字/设计说明.md"} {
		w.Write(name, "one\ntwo\nthree\n")
	}
	return w
}

func TestTerminalCommandMenu(t *testing.T) {
	t.Parallel()
	atEachWidth(t, menuWorld, func(t *testing.T, w *celltest.World, term sizedTerminal) {
		term.Enter("/hel") // a whole name, and the start of /help
		term.WaitText("re:/hel")
		term.WaitPrompt()

		term.Type("/")
		term.waitSelected("/allow")
		term.WaitText("\n  tab completes · esc closes")
		term.Type("翻")
		term.waitSelected("/翻译  把文档翻译成")
		term.resizeAndBack()
		term.waitSelected("/翻译  把文档翻译成")
		if n := strings.Count(term.Text(), "/翻译"); n != 1 {
			t.Errorf("the row shows %d times in:\n%s", n, term.Text())
		}
		term.Type("\r")
		term.WaitText("re:/翻译")
		term.WaitPrompt()

		term.Type("/clr")
		term.waitSelected("/clear")
		term.Type("\r")
		waitDraft(term.Terminal, "/clear |")
		term.clearDraft()

		term.Type("/sk")
		term.waitSelected("/skill ")
		term.Type(keyDown)
		term.waitSelected("/skills")
		term.Type(keyUp + "\r") // it needs an argument
		waitDraft(term.Terminal, "/skill |")
		term.clearDraft()

		term.Type("/mo")
		term.waitSelected("/model")
		term.Type(keyEsc)
		term.waitNoMenu()
		waitDraft(term.Terminal, "/mo|")
		term.Type("d")
		term.waitSelected("/model")
		term.Type(keyUp)
		waitDraft(term.Terminal, "/翻译|")
		term.waitNoMenu()
		term.Type(keyUp)
		waitDraft(term.Terminal, "/hel|")
		term.clearDraft()

		term.Type("/think \t")
		term.waitSelected("auto")
		term.Type(keyDown + "\t")
		waitDraft(term.Terminal, "/think off |")
		term.clearDraft()

		converse(term.Terminal, "still here", "re:still here")
		celltest.Contains(t, w.LastRequest().Text(), "Short.", "Translate.")
	})
}

func TestTerminalPathMenu(t *testing.T) {
	t.Parallel()
	atEachWidth(t, menuWorld, func(t *testing.T, w *celltest.World, term sizedTerminal) {
		for keys, want := range map[string]string{
			"@opts\tok":     "@lib/core/opts.js ok|",
			"看@LCOJ\t":      "看@lib/core/opts.js |",
			`@my\ n` + "\t": `@"my dir/my notes.txt" |`,
			"@my\t\t":       `@"my dir/my notes.txt" |`,
			"@build/o\t":    "@build/out.js |",
			"@.giti\t":      "@.gitignore |",
			"@out.js\t!":    "@out.js!|",
			"me@opts\t!":    "me@opts!|",
		} {
			term.Type(keys)
			waitDraft(term.Terminal, want)
			term.clearDraft()
		}

		term.Type("@设计")
		term.WaitText("/设计说明.md")
		term.resizeAndBack()
		term.Until("one row", func() bool { return strings.Count(term.Text(), "/设计说明.md") == 1 })
		term.clearDraft()

		w.Write("lib/opt.go", "new\n")
		term.Type("@opt")
		term.waitSelected("lib/opt.go")
		term.Type(keyDown + "\r")
		waitDraft(term.Terminal, "@docs/options.md |")
		term.Type("@nope @lib/opt.go")
		term.waitSelected("lib/opt.go")
		term.Type("\r")
		term.WaitText("attached docs/options.md", "attached lib/opt.go", "@nope is not attached", "re:@docs")
	})
}

func TestTerminalPasteChipsAndDraggedImages(t *testing.T) {
	t.Parallel()
	var dot bytes.Buffer
	if err := png.Encode(&dot, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	long := strings.Repeat("第一行 of a log\n", 40)
	world := func(t *testing.T) *celltest.World {
		w := celltest.New(t, func(*llmtest.Request) llmtest.Reply { return llmtest.Say("Got it.") })
		w.Setenv("EDITOR", "sh "+w.Write("~/editor", `sed -n '$=' "$1" >"$1.n"; mv "$1.n" "$1"`))
		return w
	}
	atEachWidth(t, world, func(t *testing.T, w *celltest.World, term sizedTerminal) {
		send := func() {
			n := len(w.Requests())
			term.Type("\r")
			term.Until("a reply", func() bool { return strings.Count(term.Text(), "Got it.") > n })
			term.WaitPrompt()
		}
		term.Type("看")
		term.Paste(long)
		waitDraft(term.Terminal, "看[pasted 40 lines]|")
		term.resizeAndBack()
		term.Type(keyBackspace)
		waitDraft(term.Terminal, "看|")
		term.Type(ctrl('_') + "!")
		waitDraft(term.Terminal, "看[pasted 40 lines]!|")
		send()
		wantSent(t, w, "看"+long+"!")
		term.Type(keyUp + "?")
		waitDraft(term.Terminal, "看[pasted 40 lines]!?|")
		send()
		wantSent(t, w, "看"+long+"!?")
		celltest.Contains(t, term.Text(), "> 看[pasted 40 lines]!\n")
		celltest.Lacks(t, term.Text(), "of a log")

		term.Paste(long)
		term.Type(ctrl('G'))
		waitDraft(term.Terminal, "40|")
		term.clearDraft()

		term.Paste("!" + long) // what would be run is not hidden
		term.WaitText("of a log")
		term.clearDraft()

		path := w.Write("it's 图 (1)\u202fPM.png", dot.String())
		for _, dragged := range []string{
			strings.NewReplacer(" ", `\ `, "'", `\'`, "(", `\(`, ")", `\)`).Replace(path) + " ",
			"'" + strings.ReplaceAll(path, "'", `'\''`) + "' ",
			`"` + path + `"`,
			(&url.URL{Scheme: "file", Path: path}).String() + "\n",
		} {
			term.Type("see")
			term.Paste(dragged)
			send()
			if n := len(w.LastRequest().Last().Media); n != 1 {
				t.Errorf("%q attached %d images", dragged, n)
			}
		}
	})
}

// BenchmarkTerminalPathMenu times a key among 100,000 files, from the key to the end of its draw.
func BenchmarkTerminalPathMenu(b *testing.B) {
	w := celltest.New(b, nil)
	for i := range 100_000 {
		w.Write(fmt.Sprintf("packages/module%d/src/components%d/widget_options_%d.ts", i/10_000, i/100%100, i), "")
	}
	w.Write("lib/core/opts.js", "")
	term := w.Terminal()
	start := time.Now()
	term.Type("@opts")
	term.WaitBytes(0, ".js")
	listed := time.Since(start)
	term.Type(strings.Repeat(keyBackspace, 4))
	waitDraft(term, "@|")

	var keys []time.Duration
	for b.Loop() {
		const query = "compwidopt99" // every file matches most of it
		for _, key := range query + strings.Repeat(keyBackspace, len(query)) {
			term.Cursor() // the emulator catches up outside the timing
			from, start := len(term.Stdout()), time.Now()
			term.Type(string(key))
			term.WaitBytes(from, ansi.ResetModeSynchronizedOutput)
			keys = append(keys, time.Since(start))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(listed.Seconds()*1000, "listing-ms")
	b.ReportMetric(medianMilliseconds(keys), "key-ms")
	b.ReportMetric(slices.Max(keys).Seconds()*1000, "slowest-key-ms")
}
