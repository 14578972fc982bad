package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/chat"
	"cell/internal/model/llm/llmtest"
)

func linkTo(t *testing.T, w *celltest.World, name, target string) {
	t.Helper()
	platform.Need(t, platform.Symlinks)
	if err := os.MkdirAll(filepath.Dir(w.Path(name)), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(w.Path(target), w.Path(name)); err != nil {
		celltest.Unavailable(t, err.Error())
	}
}

func wantSentOnce(t *testing.T, w *celltest.World, parts ...string) {
	t.Helper()
	sent := w.LastRequest().System + w.LastRequest().Text()
	for _, part := range parts {
		if n := strings.Count(sent, part); n != 1 {
			t.Errorf("%q was sent %d times in:\n%s", part, n, sent)
		}
	}
}

func TestInstructionsFromTheRootDown(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	w.Git("init")
	w.Write("../AGENTS.md", "rule-above")
	w.Write("~/.cell/AGENTS.md", "rule-user")
	w.Write("AGENTS.md", "rule-root")
	w.Write("CLAUDE.md", "rule-shadowed")
	w.Write("a/CLAUDE.md", "rule-a")
	w.Write("a/b/AGENTS.md", "rule-b")
	w.Write("a/b/c/AGENTS.md", "rule-deeper")
	w.Dir = w.Path("a/b")
	w.Run("-p", "hi").WantAnswer("ok")
	got := regexp.MustCompile(`rule-\w+`).FindAllString(w.LastRequest().System, -1)
	if want := []string{"rule-user", "rule-root", "rule-a", "rule-b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	broke := func(m chat.Message) bool { return m.Break == chat.BreakSetup }
	w.Run("-c", "-p", "again").WantAnswer("ok")
	if slices.ContainsFunc(w.Transcript(), broke) {
		t.Error("resuming with the same instructions recorded a break")
	}
	w.Write("AGENTS.md", "rule-new")
	w.Run("-c", "-p", "again").WantAnswer("ok")
	wantSentOnce(t, w, "rule-new")
	if !slices.ContainsFunc(w.Transcript(), broke) {
		t.Error("changed instructions recorded no break")
	}
}

func TestDeeperInstructionsComeOnce(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, nil, celltest.Style(style), celltest.AnyBreaks())
		w.Write("AGENTS.md", "rule-root")
		w.Write("a/AGENTS.md", "rule-outer")
		w.Write("a/b/CLAUDE.md", "rule-inner")
		w.Write("other/AGENTS.md", "rule-other")
		w.Write("a/b/x.txt", "x")
		read := llmtest.Call("read", `{"path":"a/b/x.txt"}`)
		touch := func() {
			t.Helper()
			w.Script(llmtest.Calls(read, read), read, llmtest.Say("ok"))
			w.Run("-c", "-p", "look").WantAnswer("ok")
			wantSentOnce(t, w, "rule-root", "rule-outer", "rule-inner")
			celltest.Lacks(t, w.LastRequest().Text(), "rule-other")
		}
		touch()
		celltest.Contains(t, w.Requests()[1].Text(), "rule-outer", "rule-inner")
		w.Run("-c", "-p", "/undo").WantCode(0)
		touch()
		touch()
		w.Script(llmtest.Say("A summary."))
		w.Run("-c", "-p", "/compact").WantStdout("compacted")
		touch()
	})
}

func TestGuidancePassesThePathGate(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("ls", `{"path":"a"}`), llmtest.Call("ls", `{"path":"b"}`),
		llmtest.Call("ls", `{"path":"c"}`), llmtest.Call("ls", `{"path":"d"}`), llmtest.Say("ok")))
	for _, secret := range []string{"~/.ssh/id_test", "~/.gnupg/x.md", ".env", "~/.cell/private"} {
		w.Write(secret, "---\n---\ndummy-secret")
	}
	linkTo(t, w, "AGENTS.md", "~/.ssh/id_test")
	linkTo(t, w, "~/.cell/AGENTS.md", "~/.cell/private")
	linkTo(t, w, "a/AGENTS.md", ".env")
	w.Write("b/AGENTS.md/file", "")
	w.Write("c/AGENTS.md", strings.Repeat("x", 128<<10+1))
	w.Write("d/AGENTS.md", "caf\xe9")
	linkTo(t, w, ".agents/skills/env.md", ".env")
	linkTo(t, w, ".agents/skills/keys", "~/.gnupg")

	w.Run("-p", "hi").WantAnswer("ok").WantStderr("private key", "cell's own data", "a/AGENTS.md was not loaded: it leads to a .env file",
		"not a regular file", "larger than 128 KiB", "save it as UTF-8")
	celltest.Lacks(t, string(w.LastRequest().Body), "dummy-secret")
	w.Run("-p", "/skills").WantStdout("no skills", "env.md was not loaded", "keys was not loaded")
}

func TestListedSkillsCanBeRead(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, func(r *llmtest.Request) llmtest.Reply {
		if r.Round() > 0 {
			return llmtest.Say("ok")
		}
		var reads []llmtest.Reply
		for _, listed := range regexp.MustCompile(`(?m)^- .* \((.*)\)$`).FindAllStringSubmatch(r.System, -1) {
			reads = append(reads, llmtest.Call("read", fmt.Sprintf(`{"path":%q}`, listed[1])))
		}
		return llmtest.Calls(reads...)
	})
	w.Git("init")
	for path, body := range map[string]string{
		"~/.cell/skills/a.md": "body-a", "~/.agents/skills/b/SKILL.md": "body-b", ".claude/skills/c/README.md": "body-c",
		".cell/skills/1/2/3/4/5/6/d.md": "body-d", "~/dotfiles/x/SKILL.md": "body-e", ".agents/skills/f.md": "body-f",
		"~/.cell/skills/f.md": "body-overridden", ".cell/skills/1/2/3/4/5/6/7/g.md": "body-deep",
	} {
		w.Write(path, "---\ndescription: Use when: deploying\n---\n"+body)
	}
	linkTo(t, w, "~/.cell/skills/e", "~/dotfiles/x")
	linkTo(t, w, ".agents/skills/loop", ".agents/skills")
	w.Write("~/.agents/skills/b/reference.md", "Supports the skill.")
	w.Write(".agents/skills/plain.md", "No front matter.")
	w.Write(".agents/skills/open.md", "---\nname: open\n")
	w.Dir = filepath.Dir(w.Write("sub/file", ""))

	w.Run("-p", "hi").WantAnswer("ok")
	celltest.Contains(t, w.LastRequest().System, "- e: Use when: deploying")
	wantSentOnce(t, w, "body-a", "body-b", "body-c", "body-d", "body-e", "body-f")
	celltest.Lacks(t, w.LastRequest().Text(), "body-overridden", "body-deep")
	list := w.Run("-p", "/skills").WantStdout("plain.md was not loaded: it has no front matter", "no closing ---", "overrides it")
	celltest.Lacks(t, list.Stdout, "reference.md", "loop")
}

func TestLoadingASkill(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, nil, celltest.Style(style))
		w.Write(".agents/skills/ship.md", "---\ndescription: Releases\n---\nTag it first.")
		w.Run("-p", "/skill shp").WantCode(1).WantStderr("did you mean ship?")
		w.Run("-p", "/skill ship").WantCode(0).WantStdout("loaded")
		w.Run("-c", "-p", "/skill Ship").WantCode(0).WantStdout("already")
		if got := w.Transcript(); len(got) != 2 || got[0].Role != chat.System || got[1].Kind != chat.KindSkill {
			t.Fatalf("want the system message and the skill, got %+v", got)
		}
		w.Script(llmtest.Say("ok"))
		w.Run("-c", "-p", "go").WantAnswer("ok")
		wantSentOnce(t, w, "Tag it first.", "Releases")
	})
}

func TestGuidanceAsEditorsSaveIt(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	crlf := func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"clean":        func(s string) string { return s },
		"BOM and CRLF": crlf,
		"CR":           func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"UTF-16": func(s string) string {
			var data []byte
			for _, unit := range utf16.Encode([]rune(crlf(s))) {
				data = append(data, byte(unit), byte(unit>>8))
			}
			return string(data)
		},
	} {
		t.Log(name)
		w.Write("AGENTS.md", save("# Café\nUse tabs.\n"))
		w.Write(".agents/skills/x.md", save("---\nname: ship\ndescription: >\n  Für\n  releases\n---\nTag it.\n"))
		w.Run("-p", "hi").WantAnswer("ok")
		celltest.Contains(t, w.LastRequest().System, ">\n# Café\nUse tabs.\n<", "- ship: Für releases (")
	}
}
