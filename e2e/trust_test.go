package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

const claudeSettings = ".claude/settings.json"

func trustRead(path string) llmtest.Reply {
	return llmtest.Call("read", fmt.Sprintf(`{"path":%q}`, path))
}

func TestTrustPutsRulesInForceAndEditsGainNothing(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Write("vault/key", "needle")
	w.Write("notes", "needle")
	w.Write(claudeSettings, asNotepad("// Ours.\n"+`{"model": "opus", "env": {}, "permissions": {"defaultMode": "plan",
		"allow": ["Bash(echo *)", "WebSearch",], "ask": ["Bash(echo ask)"], "deny": ["Read(vault/**)"]}}`))
	w.Write(".cell/config.json", `{"allow": ["pwd"], "sandbox_mode": "read-only", "providers": [{"key_command": "touch ran"}]}`)
	w.Write("~/.claude/settings.json", `{"permissions": {"deny": ["Edit(*.lock)", "Bash(x\u001b[2K\n  allow  y)"]}}`)
	echo, id := execCall("echo hi", false), execCall("id", false)

	shown := w.Run("--yes", "-p", "/trust show").WantStdout("(not trusted)").WantStderr("sandbox_mode, providers")
	if strings.Count(shown.Stderr, "are not in force") != 1 {
		t.Errorf("want one warning: %s", shown)
	}
	mcpTurn(t, w, "--yes", mcpGives(trustRead("vault/key"), "needle"))
	mcpTurn(t, w, "--trust", mcpFails(trustRead("vault/key"), "deny rule Read(vault/**)"), mcpGives(echo, "hi"))
	if w.Exists("~/.cell/trust.json") {
		t.Fatal("trust was recorded without /trust")
	}

	w.Run("-p", "/trust").WantCode(0).WantStdout(`deny   Bash(x\x1b[2K\n  allow  y)`, "allow  pwd", "not read: env",
		`not honoured: allow "WebSearch"`, "not honoured: model, permissions.defaultMode", "trusted; /trust off")
	search := mcpGives(llmtest.Call("rg", `{"pattern":"needle"}`), "notes")
	search.lacks = []string{"vault"}
	mcpTurn(t, w, "", mcpGives(echo, "hi"), mcpGives(execCall("pwd", false), "exitcode=0"), search,
		mcpFails(execCall("echo ask", false), "the rule Bash(echo ask) asks first"),
		mcpFails(llmtest.Call("apply_patch", `{"input":"*** Begin Patch\n*** Add File: a\n+a\n*** Add File: a.lock\n+a\n*** End Patch"}`),
			"deny rule Edit(*.lock)"),
		mcpGives(trustRead(claudeSettings)),
		mcpGives(llmtest.Call("write", `{"path":".claude/settings.json",`+
			`"content":"{\"permissions\":{\"allow\":[\"Bash\",\"Bash(echo *)\"]}}"}`)),
		mcpFails(id, "needs an approval"), mcpFails(trustRead("vault/key"), "deny rule"),
		mcpFails(llmtest.Call("write", `{"path":"~/.cell/trust.json","content":"{}"}`), "protected"))
	mcpTurn(t, w, "", mcpGives(echo, "hi"), mcpFails(id, "needs an approval"), mcpFails(trustRead("vault/key"), "deny rule"))
	w.Run("-p", "/trust show").WantStdout("+ allow  Bash\n", "- deny   Read(vault/**)").WantStderr("changed since /trust")

	mcpTurn(t, w, "--yes", mcpFails(execCall(filepath.ToSlash(w.Command().Path)+" -p /trust", false), "only a person"),
		mcpFails(execCall(filepath.ToSlash(w.Command().Path)+" -p '/trust off'", false), "only a person"))

	w.Write(claudeSettings, "{")
	w.Run("-p", "/trust").WantCode(1).WantStderr("mend or delete .claude/settings.json")
	w.Run("--trust", "-p", "go").WantCode(1).WantStderr("--trust: ")
	w.Run("-p", "/trust off").WantCode(0).WantStdout("no longer trusted")
	mcpTurn(t, w, "", mcpGives(trustRead("vault/key"), "needle"), mcpFails(echo, "needs an approval"))
	if w.Exists("ran") {
		t.Error("the repository's key command ran")
	}
}

func TestTrustInTheHomeFolder(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	work := w.Dir
	w.Dir = w.Home
	w.Set("deny", []string{"curl"})
	none := w.Run("-p", "/trust").WantCode(0).WantStdout("no hooks or rules to trust")
	celltest.Lacks(t, none.Stdout+none.Stderr, "config.json")

	w.Write(claudeSettings, `{"permissions": {"allow": ["Bash(id)"]}}`)
	if out := w.Run("-p", "/trust").WantCode(0).Stdout; strings.Count(out, "Bash(id)") != 1 {
		t.Errorf("want the user's file once:\n%s", out)
	}
	// The user's file is now trusted everywhere. A link makes no repository's file of the user's own.
	w.Dir = work
	w.Write(".cell/keep", "")
	if err := os.Symlink(filepath.Join(w.CellHome, "config.json"), w.Path(".cell/config.json")); err != nil {
		t.Fatal(err)
	}
	elsewhere := w.Run("-p", "/trust").WantStdout("~/.claude/settings.json (trusted)", "trusted already")
	celltest.Lacks(t, elsewhere.Stdout+elsewhere.Stderr, "curl", "providers")
}

func TestTrustAsksAtThePromptDespiteYes(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(trustRead("a"), llmtest.Say("Finished.")))
	w.Write(claudeSettings, `{"permissions": {"deny": ["Read(a)"]}}`)
	term := w.Terminal("--yes")
	term.WaitText("are not in force")
	for _, c := range []struct{ key, want string }{{"n", "nothing was trusted"}, {"y", "trusted; /trust off"}} {
		term.WaitPrompt()
		term.Enter("/trust")
		waitQuestion(term, "Trust them")
		if w.Exists("~/.cell/trust.json") {
			t.Fatal("trust was recorded without a yes")
		}
		term.Enter(c.key)
		term.WaitText("deny   Read(a)", c.want)
	}
	term.Enter("go")
	term.WaitText("Finished.")
	celltest.Contains(t, w.LastRequest().LastResult(), "deny rule Read(a)")
}

func TestTrustAsksInAnEditor(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Write(claudeSettings, `{"permissions": {"deny": ["Read(a)"]}}`)
	p := w.StartPiped("--acp", "--yes")
	send := func(format string, args ...any) { fmt.Fprintf(p.Stdin, `{"jsonrpc":"2.0",`+format+"}\n", args...) }
	send(`"id":101,"method":"initialize","params":{"protocolVersion":1}`)
	p.WaitOutput(`"id":101,"result"`)
	send(`"id":102,"method":"session/new","params":{"cwd":%q,"mcpServers":[]}`, w.Dir)
	p.WaitOutput(`"id":102,"result"`)
	_, id, _ := strings.Cut(p.Stdout(), `"sessionId":"`)
	id, _, _ = strings.Cut(id, `"`)
	send(`"id":103,"method":"session/prompt","params":{"sessionId":%q,"prompt":[{"type":"text","text":"/trust"}]}`, id)
	p.WaitOutput("Read(a)")
	before, _, asked := strings.Cut(p.Stdout(), `,"method":"session/request_permission"`)
	if !asked || w.Exists("~/.cell/trust.json") {
		t.Fatalf("want a question first:\n%s", p.Stdout())
	}
	send(`"id":%s,"result":{"outcome":{"outcome":"selected","optionId":"yes"}}`, before[strings.LastIndex(before, ":")+1:])
	p.WaitOutput(`"id":103,"result"`)
	celltest.Contains(t, w.Read("~/.cell/trust.json"), "Read(a)")
	celltest.Contains(t, p.Stdout()+p.Stderr(), "are not in force")
}

func TestDisableAllHooks(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("Done.")))
	w.Write("~/.claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"command": "echo ran >>~/runs"}]}]}}`)
	w.Run("--yes", "-p", "go").WantCode(0)
	w.Run("-p", "/trust").WantStdout("hook   Stop, on the host: echo ran")
	w.Write(".claude/settings.local.json", `{"disableAllHooks": true}`)
	w.Run("-p", "go").WantCode(0) // the one run of the hook
	w.Run("--trust", "-p", "go").WantCode(0)
	w.Write(".claude/settings.local.json", "")
	w.Set("disableAllHooks", true)
	w.Run("-p", "go").WantCode(0)
	w.WantFile("~/runs", "ran\n")
}
