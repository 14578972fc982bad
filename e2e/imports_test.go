package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// wantRules checks which words of the form rule-x the system message has, and their order.
func wantRules(t *testing.T, w *celltest.World, want string) {
	t.Helper()
	got := regexp.MustCompile(`rule-(\w+)`).FindAllString(w.LastRequest().System, -1)
	if got := strings.ReplaceAll(strings.Join(got, " "), "rule-", ""); got != want {
		t.Errorf("the system message has %q, want %q", got, want)
	}
}

func writeAll(w *celltest.World, save func(string) string, files map[string]string) {
	for path, content := range files {
		w.Write(path, save(content))
	}
}

func asIs(s string) string { return s }

func asNotepad(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }

func TestEveryKindOfInstructions(t *testing.T) {
	t.Parallel()
	for name, save := range map[string]func(string) string{"clean": asIs, "BOM and CRLF": asNotepad} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
			w.Git("init")
			writeAll(w, save, map[string]string{
				"~/.codex/AGENTS.md": "rule-codex", "~/.claude/CLAUDE.md": "rule-home\n@MINE.md\n",
				"~/.claude/MINE.md": "rule-mine", "~/.claude/rules/a.md": "rule-homeRule",
				"~/.cell/AGENTS.md": "rule-cell @more.md", "~/.cell/more.md": "rule-more",
				"AGENTS.override.md": "rule-override\nSee @docs/a\\ b.md, ask @alice.\n<!-- rule-comment\n@docs/no.md -->\n" +
					"`@docs/no.md`\n```\n@docs/no.md\n```\n@docs/typo.md\n",
				"AGENTS.md": "rule-shadowed", "docs/no.md": "rule-no",
				"docs/a b.md": "rule-import @next.md", "docs/next.md": "rule-next @../AGENTS.override.md",
				".claude/CLAUDE.md": "rule-dot", "CLAUDE.local.md": "rule-local",
				".claude/rules/x/always.md": "---\n# for everyone\nalwaysApply: true\n---\nrule-always\n",
				".claude/rules/go.md":       "---\npaths: **/*.go\n---\nrule-go\n",
				"sub/AGENTS.override.md":    "\n", "sub/AGENTS.md": "@CLAUDE.md", "sub/CLAUDE.md": "rule-sub",
			})
			w.Dir = w.Path("sub")
			run := w.Run("-p", "hi").WantAnswer("ok").WantStderr("typo.md was not loaded")
			celltest.Lacks(t, run.Stderr, "alice", "instead")
			wantRules(t, w, "codex home mine homeRule cell more override import next dot always local sub")

			list := w.Run("-p", "/context").WantStdout("imported by ../docs/a b.md", "waits for **/*.go",
				"not honoured: alwaysapply", "../AGENTS.md was not loaded: AGENTS.override.md is used instead")
			celltest.Contains(t, strings.Join(strings.Fields(list.Stdout), " "), "../CLAUDE.local.md 10 bytes")
			celltest.Lacks(t, list.Stdout, "CLAUDE.md was not loaded")
		})
	}
}

func TestRulesComeWithTheirPaths(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	writeAll(w, asIs, map[string]string{
		".claude/rules/ts.md":     "---\npaths:\n  - \"src/**/*.{ts,tsx}\" # the app\n---\nrule-ts @../../shared.md",
		".claude/rules/py.md":     "---\npaths: [\"**/*.py\"]\n---\nrule-py",
		".claude/rules/bad.md":    "---\npaths: \"src/[\"\n---\nrule-bad",
		"~/.claude/rules/src.md":  "---\npaths: lib, src/\n---\nrule-home",
		"src/.claude/rules/ui.md": "---\npaths: ui/*\n---\nrule-ui",
		"src/CLAUDE.local.md":     "rule-local @../shared.md @../known.md",
		"AGENTS.md":               "@known.md", "known.md": "rule-known", "shared.md": "rule-shared",
		"src/ui/a.tsx": "x", "other.ts": "x",
	})
	read := llmtest.Call("read", `{"path":"src/ui/a.tsx"}`)
	w.Script(llmtest.Call("read", `{"path":"other.ts"}`), llmtest.Calls(read, read), read, llmtest.Say("ok"))
	w.Run("-p", "hi").WantAnswer("ok").WantStderr("bad.md was not loaded", "not a glob")
	celltest.Lacks(t, w.Requests()[1].Text(), "rule-")
	wantSentOnce(t, w, "rule-ts", "rule-home", "rule-ui", "rule-local", "rule-shared", "rule-known")
	celltest.Lacks(t, string(w.LastRequest().Body), "rule-py", "rule-bad")
	list := strings.Join(strings.Fields(w.Run("-c", "-p", "/context").Stdout), " ")
	celltest.Contains(t, list, "src/.claude/rules/ui.md 7 bytes added", "py.md 7 bytes waits")
}

func TestImportsAreBoundedAndGuarded(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	for _, secret := range []string{"~/.ssh/id_test", ".env", "~/.cell/notes.md"} {
		w.Write(secret, "dummy-secret")
	}
	w.Write("~/notes.md", "rule-outside")
	w.Write("~/rule.md", "rule-linked")
	linkTo(t, w, "key.md", "~/.ssh/id_test")
	linkTo(t, w, "away.md", "~/notes.md")
	linkTo(t, w, ".claude/rules/away.md", "~/rule.md")
	linkTo(t, w, ".claude/rules/loop", ".claude/rules")
	linkTo(t, w, ".claude/rules/keys", "~/.ssh")
	w.Write("AGENTS.md", "@1.md @~/.ssh/id_test @key.md @.env @~/.cell/notes.md @~/notes.md @away.md @a @b @c"+
		strings.Repeat(" @nobody", 2000))
	for n := 1; n <= 5; n++ {
		w.Write(fmt.Sprint(n, ".md"), fmt.Sprintf("rule-%d @%d.md @%[1]d.md @AGENTS.md", n, n+1))
	}
	for _, name := range []string{"a", "b", "c"} {
		w.Write(name, "rule-"+name+strings.Repeat(" ", 100<<10)+".")
	}
	run := w.Run("--yes", "-p", "hi").WantAnswer("ok").WantStderr("more; /context lists them")
	if n := strings.Count(run.Stderr, "was not loaded"); n != 3 {
		t.Errorf("%d warnings:\n%s", n, run.Stderr)
	}
	wantRules(t, w, "1 2 3 4 a b")
	w.Run("-p", "/context").WantStdout("5.md was not loaded: it is more than 4 imports deep", "past 256 KiB",
		"@nobody in AGENTS.md was not loaded: there are over 2000",
		"key.md was not loaded: it leads to a protected path", "away.md was not loaded: it is outside the workspace")
	if slices.ContainsFunc(w.Requests(), func(r *llmtest.Request) bool { return strings.Contains(r.System, "dummy-") }) {
		t.Error("a secret was sent")
	}
}

func TestInstructionsAroundASubmodule(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	w.Git("init")
	w.Write(".git/modules/keep", "")
	w.Git("init", "--separate-git-dir", w.Path(".git/modules/lib"), "lib")
	w.Git("init", "clone")
	writeAll(w, asIs, map[string]string{
		"CLAUDE.md": "rule-outer @style.md", "style.md": "rule-style", "lib/AGENTS.md": "rule-lib", "clone/AGENTS.md": "rule-clone",
	})
	lib, clone := w.Path("lib"), w.Path("clone")
	for dir, want := range map[string]string{lib: "outer style lib", clone: "clone"} {
		w.Dir = dir
		w.Run("-p", "hi").WantAnswer("ok")
		wantRules(t, w, want)
	}
}

func TestOutsideImportsFollowTrust(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	writeAll(w, asIs, map[string]string{
		"AGENTS.md": "rule-own @~/a.md @~/.ssh/id_test", "~/a.md": "rule-a @b.md", "~/b.md": "rule-b", "~/c.md": "rule-c",
		"~/.ssh/id_test": "rule-key", "private.md": "rule-private",
	})
	w.Run("--trust", "-p", "hi").WantAnswer("ok")
	wantRules(t, w, "own a b")
	w.Run("-p", "hi").WantStderr("/trust allows it")
	wantRules(t, w, "own")

	w.Write(".claude/settings.json", `{"permissions":{"deny":["Read(./private.md)"]}}`)
	w.Run("-p", "/trust").WantCode(0).WantStdout("a.md, from outside", "b.md, from outside")
	w.Write("AGENTS.md", "rule-own @~/a.md @~/c.md @private.md")
	w.Run("-p", "hi").WantStderr("c.md was not loaded", "a deny rule names it")
	wantRules(t, w, "own a b")
}

func TestContextNamesWhatCellDoesNotRead(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	for _, name := range []string{".claude/output-styles/a.md", ".claude/rules/a.md", ".codex/config.toml"} {
		w.Write(name, "text")
	}
	w.Run("-p", "/context").WantStdout("no feature that reads .claude/output-styles, .codex/config.toml\n")
}
