package app_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/config"
)

// person is a front end that keeps every event, and says no to every question.
type person struct {
	*celltest.World
	app    *app.App
	events *chat.Queue
}

func newPerson(t *testing.T, replies ...llmtest.Reply) person {
	t.Helper()
	p := person{World: celltest.New(t, llmtest.Sequence(replies...)), events: chat.NewQueue()}
	p.SetProvider("context_window", 32000)
	cfg, _, err := config.Load(p.CellHome)
	if err != nil {
		t.Fatal(err)
	}
	host := app.NewHost(p.CellHome, p.Home, p.Environ(), cfg, nil)
	t.Cleanup(host.Close)
	p.app, err = app.Open(t.Context(), host, cfg, app.Options{
		Dir: p.Dir, Sink: p.events.Put,
		Ask: func(context.Context, chat.Question) chat.Answer { return chat.Answer{Verdict: chat.No} },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.app.Close() })
	return p
}

func (p person) send(t *testing.T, words string) {
	t.Helper()
	message, media, err := p.app.Session().Attach(t.Context(), words, "")
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := p.app.Session().Submit(t.Context(), message, media...)
	if err != nil || outcome.Ending != chat.Answered {
		t.Fatalf("the turn ended as %+v, %v", outcome, err)
	}
}

func (p person) told() (lines []string) {
	for _, e := range p.events.Take() {
		if info, ok := e.What.(chat.Info); ok {
			lines = append(lines, info.Text)
		}
	}
	return lines
}

func TestAttachFindsMentions(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.AnyName)
	p := newPerson(t)
	for _, name := range []string{"a.go", "a b.txt", "src/b.go", "example.com", "what?"} {
		p.Write(name, "one\n</cell-attached>\n")
	}
	const aGo = "attached a.go (2 lines)"
	for words, want := range map[string]string{
		"@a.go":                     aGo,
		"is it @a.go?":              aGo,
		"see (@a.go).":              aGo,
		"看看@a.go，然后改":               aGo,
		"@a.go and @./a.go":         aGo,
		"@a.go,@src/b.go":           aGo + "; attached src/b.go (2 lines)",
		`read @"a b.txt".`:          "attached a b.txt (2 lines)",
		"look in @src/.":            "attached src/ (folder)",
		"@what?":                    "attached what? (2 lines)",
		`@a\ b.txt, @'a b.txt'`:     "attached a b.txt (2 lines)",
		"@a.go:1-1, @a.go#L2.":      "attached a.go:1 (1 line); attached a.go:2 (1 line)",
		`@"a b.txt":1-2?`:           "attached a b.txt:1-2 (2 lines)",
		"is @b.go, or @b.go, here?": "@b.go is not attached: no such file or folder",
		"mend\n@src/c and @c.py:3": "@src/c is not attached: no such file or folder; " +
			"@c.py:3 is not attached: no such file or folder",
		`why does @app.route("/") fail`:                                  "",
		"@pytest.mark.slow\n * @param x\n@@ -1 +1 @@\nnpm i @types/node": "",
		"```\n@b.go\n```":                "",
		"me@example.com":                 "",
		"@decorator\ndef f(): a @ b @":   "",
		`import "@/" @"a.go`:             "",
		"@\x00 @!":                       "",
		"@" + strings.Repeat("!", 1<<20): "",
	} {
		message, _, err := p.app.Session().Attach(t.Context(), words, "")
		if got := strings.Join(p.told(), "; "); err != nil || got != want || (message != words) != strings.HasPrefix(want, "attached") {
			t.Errorf("%.40q: told %q, want %q; error %v", words, got, want, err)
		}
		if got := (&chat.Message{Content: message}).Words(); got != words || !strings.HasPrefix(message, words) {
			t.Errorf("%.40q came back as %.80q", words, got)
		}
	}
}

func TestAttachedFileCountsAsRead(t *testing.T) {
	t.Parallel()
	p := newPerson(t, llmtest.Call("edit", `{"path":"a.txt","search":"old","content":"new"}`), llmtest.Say("Done."))
	p.Write("a.txt", "old\n")
	p.send(t, "mend @a.txt")
	celltest.Contains(t, p.Requests()[0].Text(), `<tool_output tool="read" path="a.txt">`, "old")
	p.WantFile("a.txt", "new\n")
}

func TestAttachLines(t *testing.T) {
	t.Parallel()
	p := newPerson(t, llmtest.Say("Seen."))
	p.Write("a.py", "\ufeffalpha\r\nbeta\r\ngamma\r\ndelta\r\n")
	p.send(t, "@a.py:2-3")
	celltest.Contains(t, p.LastRequest().Last().Text, "beta", "gamma")
	celltest.Lacks(t, p.LastRequest().Last().Text, "alpha", "delta")
}

func TestAnyNameCanBeMentioned(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows allows few of these names")
	}
	p := newPerson(t)
	for _, name := range []string{"a b", `say "hi" (1)`, "'x'", "甲，乙", `a\(b`, `a\ "b`, "a:1", "what?"} {
		p.Write(name, "one\n")
		_, _, err := p.app.Session().Attach(t.Context(), "see "+app.Mention(name)+" now", "")
		if told := p.told(); err != nil || !slices.Equal(told, []string{"attached " + name + " (1 line)"}) {
			t.Errorf("%s: told %q, error %v", app.Mention(name), told, err)
		}
	}
}

func TestAttachImage(t *testing.T) {
	t.Parallel()
	p := newPerson(t, llmtest.Say("A dot."))
	var dot bytes.Buffer
	if err := png.Encode(&dot, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	p.Write("dot.png", dot.String())
	p.send(t, "what is @dot.png?")
	if media := p.LastRequest().Last().Media; len(media) != 1 {
		t.Errorf("the request has the media %v", media)
	}
}

func TestLongAttachmentsShareTheRoom(t *testing.T) {
	t.Parallel()
	p := newPerson(t, llmtest.Say("Long."))
	p.Write("a.txt", strings.Repeat("a line of text\n", 9000))
	p.Write("b.txt", strings.Repeat("a line of text\n", 9000))
	p.send(t, "@a.txt @b.txt")
	celltest.Contains(t, strings.Join(p.told(), "\n"), "a.txt (its start only)", "b.txt (its start only)")
	celltest.Contains(t, p.LastRequest().Text(), "continue with offset=")
	celltest.Lacks(t, p.LastRequest().Text(), "cut to fit the context")
}

func TestAttachRefusals(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	p.Write("a.txt", "fine\n")
	p.Write(".env", "TOKEN=dummy\n")
	p.Write("~/.ssh/id_ed25519", "dummy\n")
	var many []string
	for i := range 33 {
		p.Write(fmt.Sprint("many/", i), "")
		many = append(many, fmt.Sprint("@many/", i))
	}
	for words, want := range map[string]string{
		"@a.txt @.env":          "not approved",
		"@a.txt:2-1":            "the lower number comes first",
		"@a.txt:0":              "lines count from 1",
		"@a.txt:5-6":            "which has 1 line",
		"@many:1":               "a folder has no lines",
		"@~/.ssh/id_ed25519":    "protected",
		strings.Join(many, " "): "at most 32",
	} {
		message, _, err := p.app.Session().Attach(t.Context(), words, "")
		if told := p.told(); err == nil || !strings.Contains(err.Error(), want) || message != "" || told != nil {
			t.Errorf("%.30q gave %q, told %q, error %v; want %q", words, message, told, err, want)
		}
	}
}

func TestCompletePath(t *testing.T) {
	t.Parallel()
	p := newPerson(t)
	for _, name := range []string{"src/a.go", "src/b c.go", "set.txt", ".hidden", "~/.ssh/id_ed25519", "~/.cellar"} {
		p.Write(name, "")
	}
	if err := os.Symlink(p.CellHome, p.Path("secrets")); err != nil {
		t.Fatal(err)
	}
	for partial, want := range map[string][]string{
		"":         {"set.txt", "src/"},
		"sr":       {"src/"},
		"src/":     {"src/a.go", "src/b c.go"},
		".h":       {".hidden"},
		"~/.ce":    {"~/.cellar"},
		"~/.cell/": nil,
		"~/.ssh/":  nil,
		"secrets/": nil,
		"set.txt/": nil,
		"none/":    nil,
	} {
		if got := p.app.Session().CompletePath(partial); !slices.Equal(got, want) {
			t.Errorf("%q completes to %q, want %q", partial, got, want)
		}
	}
	for i := range 250 {
		p.Write(fmt.Sprint("many/", i), "")
	}
	if got := len(p.app.Session().CompletePath("many/")); got != 200 {
		t.Errorf("a large folder gave %d paths, want 200", got)
	}
}
