package e2e

import (
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func lastSent(w *celltest.World) string { return w.LastRequest().Last().Text }

func TestCommandFilesAndSkillsAreCommands(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	for path, text := range map[string]string{
		".claude/commands/git/fix.md": "\uFEFF---\r\n# why\r\ndescription: Mend it\r\nargument-hint: [issue] [file]\r\n" +
			"context: fork\r\n---\r\nFix $0 in @$1, by @style.txt.\r\n",
		"~/.claude/commands/git/fix.md": "overridden",
		"~/.cell/commands/mine.md":      "body-mine",
		"~/.claude/commands/review.md":  "body-review",
		".cell/commands/ship.md":        "loses to the skill",
		".cell/commands/empty.md":       "---\ndescription: x\n---\n",
		"~/.claude/skills/go/SKILL.md":  "---\nname: ship\ndisable-model-invocation: true\n---\nRun ${CLAUDE_SKILL_DIR}/x.",
		".claude/skills/lore/SKILL.md":  "---\nuser-invocable: false\n---\nbody-lore",
		"a.txt":                         "text-a",
		"style.txt":                     "text-style",
	} {
		w.Write(path, text)
	}
	linkTo(t, w, ".claude/commands/git/loop", ".claude/commands")

	w.Run("-p", "/git:fix 7 a.txt").WantAnswer("ok").WantStderr("fix.md: cell ignores context")
	celltest.Contains(t, lastSent(w), "Fix 7 in @a.txt, by @style.txt.", "text-a", "text-style")
	celltest.Contains(t, w.LastRequest().System, "- lore:")
	celltest.Lacks(t, w.LastRequest().System, "- ship:")
	if got := w.Transcript()[1].Words(); got != "/git:fix 7 a.txt" {
		t.Errorf("the message is recalled as %q", got)
	}
	w.Pipe("piped @a.txt $0", "-p", "/mine now").WantAnswer("ok")
	celltest.Contains(t, lastSent(w), "body-mine\n\nARGUMENTS: now\n\npiped @a.txt $0")
	celltest.Lacks(t, lastSent(w), "text-a")
	for _, name := range []string{"/ship", "/go"} {
		w.Run("-p", name).WantAnswer("ok")
		celltest.Contains(t, lastSent(w), "Run "+w.Path("~/.claude/skills/go")+"/x.")
	}
	w.Run("-p", "/review main").WantAnswer("ok").WantStderr("/review is built in", "is /user:review")
	celltest.Contains(t, lastSent(w), "Review code changes", "ARGUMENTS: main")
	w.Run("-p", "/user:review").WantAnswer("ok")
	celltest.Contains(t, lastSent(w), "body-review")
	w.Run("-p", "/init").WantAnswer("ok")
	celltest.Contains(t, lastSent(w), "Write AGENTS.md")

	w.Run("-p", "/lore").WantCode(1).WantStderr("user-invocable: false")
	w.Run("-p", "/git:fox").WantCode(1).WantStderr("did you mean /git:fix?")
	help := w.Run("-p", "/help").WantStdout("/git:fix [issue] [file]", "Mend it", "/user:review", "/ship")
	celltest.Lacks(t, help.Stdout, "/lore", "loop")
	w.Run("-p", "/skills").WantStdout("not offered to the model", "cell ignores context", "empty.md was not loaded",
		"ship.md was not loaded", "git/fix.md has the same name", "/review is built in")
}

func TestInlineCommandsPassTheGate(t *testing.T) {
	t.Parallel()
	celltest.Need(t, "bash")
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")), celltest.AnyBreaks())
	w.Write("out.txt", "@a.txt !`touch again` $0")
	w.Write("a.txt", "text-a")
	w.Write(".claude/commands/show.md", "Saw !`cat out.txt` and !`echo \"<$ARGUMENTS>\"` for $ARGUMENTS")
	w.Write(".claude/commands/fail.md", "!`cat missing` !`touch later`")
	w.Write(".claude/commands/make.md", "!`touch made`")
	w.Write(".claude/commands/key.md", "!`cat ~/.ssh/id_test`")

	w.Run("-p", "/show").WantCode(1).WantStderr("/show was not sent: `cat out.txt` needs an approval")
	w.Run("--yes", "-p", "/fail").WantCode(1).WantStderr("`cat missing` failed")
	w.Run("--yes", "-p", "/key").WantCode(1).WantStderr("protected")
	if len(w.Requests()) > 0 {
		t.Fatal("a command that was refused or failed was sent")
	}
	typed := "\"; touch typed; $(touch typed) !`touch typed`"
	w.Run("--allow", "cat", "--allow", "echo", "-p", "/show "+typed).WantAnswer("ok")
	celltest.Contains(t, lastSent(w), "@a.txt !`touch again` $0", "\n<"+typed+">\n", "for "+typed)
	celltest.Lacks(t, lastSent(w), "text-a")

	w.Run("--yes", "-c", "-p", "/make").WantAnswer("ok")
	w.WantFile("made", "")
	w.Run("-c", "-p", "/undo 2").WantStdout("inline commands of /make")
	for _, name := range []string{"again", "typed", "later", "made"} {
		if w.Exists(name) {
			t.Errorf("%s exists", name)
		}
	}
}

func TestACommandInTheTerminalSetsOnlyItsOwnTurn(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Say("first answer"), llmtest.Say("second answer"), llmtest.Say("third answer")),
		celltest.AnyBreaks(), celltest.Serving(llmtest.Options{Models: []string{"small"}}))
	w.Write(".cell/commands/quick.md", "---\nmodel: small\neffort: high\n---\nBe quick.")
	w.Write(".cell/commands/alias.md", "---\nmodel: haiku\n---\nBe quick.")
	w.Write(".cell/commands/asks.md", "!`touch made`")
	term := w.Terminal()
	term.WaitPrompt()
	term.Type("/qui\tc\t")
	term.WaitText("> /quick")
	term.Enter("")
	term.WaitText("first answer")
	converse(term, "hello", "second answer")
	converse(term, "/alias", "third answer")
	converse(term, "/asks", "needs an approval")
	term.WaitText("asks for the model haiku")
	leaveTerminal(term)

	for i, r := range w.Requests() {
		if (r.Model == "small") != (i == 0) || strings.Contains(string(r.Body), `"high"`) != (i == 0) {
			t.Errorf("request %d went to %s: %s", i, r.Model, r.Body)
		}
	}
}

func TestASkillsOtherFilesSupportIt(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Call("read", `{"path":".claude/skills/ui/SKILL.md"}`),
		llmtest.Call("read", `{"path":".claude/skills/ui/rules/spacing.md"}`), llmtest.Say("ok")))
	for _, name := range []string{"ui/SKILL.md", "ui/rules/spacing.md", "ui/notes.md", "ui/inner/SKILL.md", "flat.md"} {
		w.Write(".claude/skills/"+name, "---\ndescription: d\n---\nbody")
	}
	w.Write(".claude/skills/bare/SKILL.md", "No front matter.")
	w.Write(".claude/skills/titled/SKILL.md", "---\nname: A Title\n---\nbody")
	w.Write(".agents/skills/flat.md", "---\ndescription: d\n---\nbody")
	w.Write(".claude/skills/ui/AGENTS.md", strings.Repeat("compiled guide\n", 7000))
	w.Run("-p", "hi").WantAnswer("ok")
	celltest.Contains(t, w.LastRequest().System, "- ui:", "- inner:", "- flat:", "- bare: No front matter.")
	w.Run("-p", "/help").WantStdout("/titled ", "/bare ")
	celltest.Lacks(t, w.LastRequest().System+w.LastRequest().Text(), "- spacing:", "- notes:", "compiled guide")
	celltest.Lacks(t, w.Run("-p", "/skills").Stdout, "spacing", "not loaded")
}

func TestARepositorysAllowedToolsWaitForTrust(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, func(r *llmtest.Request) llmtest.Reply {
		if r.Last().Role == llmtest.Tool {
			return llmtest.Say("ok")
		}
		return llmtest.Calls(llmtest.Call("exec", `{"cmd":"echo by-model"}`), llmtest.Call("read", `{"path":"a.txt"}`))
	})
	w.Write("a.txt", "text-a")
	file := "---\nallowed-tools: Bash(echo *)\ndisallowed-tools: Read(a.txt)\n---\n!`echo inline`"
	w.Write(".claude/commands/say.md", file)
	w.Write("~/.claude/commands/mine.md", file)
	granted := func(args ...string) {
		t.Helper()
		w.Run(args...).WantAnswer("ok")
		celltest.Contains(t, w.LastRequest().Text(), "\ninline\n", "\nby-model\n")
		celltest.Lacks(t, w.LastRequest().Text(), "text-a")
	}

	w.Run("-p", "/say").WantCode(1).WantStderr("count only after /trust", "needs an approval")
	granted("-p", "/mine")
	granted("--trust", "-p", "/say")
	w.Run("-p", "/trust").WantStdout("say.md", "Bash(echo *)")
	granted("-p", "/say")
	w.Run("-c", "-p", "again").WantStderr("needs an approval")
	celltest.Contains(t, w.LastRequest().Text(), "text-a")
	w.Write(".claude/commands/say.md", strings.Replace(file, "Bash(echo *)", "Bash", 1))
	w.Run("-p", "/say").WantCode(1).WantStderr("count only after /trust")
}

func TestACommandSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	w.Write(".cell/commands/follow.md", "Follow @style.md, and thank @alice. $ARGUMENTS")
	w.Write(".cell/commands/bare.md", "$ARGUMENTS")
	stderr := w.Run("-p", "/follow @gone.txt").WantAnswer("ok").WantStderr("@style.md is not attached").Stderr
	if strings.Count(stderr, "@gone.txt") != 1 || strings.Contains(stderr, "alice") {
		t.Errorf("stderr is %q", stderr)
	}
	w.Run("-p", "/bare").WantCode(1).WantStderr("no text to send")
}

func TestReloadKeepsACommandsRules(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Write(".cell/commands/look.md", "---\ndisallowed-tools: Write\n---\nOnly look.")
	w.Script(llmtest.Call("ls", `{}`))
	w.Run("--max-rounds", "1", "-p", "/look around").WantCode(4)
	w.Script(writes("a.txt", "a"), llmtest.Say("Looked."))
	w.Run("--yes", "-c", "-p", "/reload").WantStdout("Looked.").WantStderr("the deny rule Write")

	w.Script(llmtest.Call("ls", `{}`))
	w.Run("--max-rounds", "1", "-c", "-p", "now write").WantCode(4)
	w.Script(writes("a.txt", "b"), llmtest.Say("Written."))
	w.Run("--yes", "-c", "-p", "/reload").WantStdout("Written.")
	w.WantFile("a.txt", "b")
}

func TestContextNamesTheUsersCodexHooks(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Write("~/.codex/hooks.json", "{}")
	w.Run("-p", "/context").WantCode(0).WantStdout("~/.codex/hooks.json")
}
