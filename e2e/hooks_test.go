package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
	"cell/internal/sys/proc/proctest"
)

func TestHooksSeeAHeadlessRunInClaudesTerms(t *testing.T) {
	t.Parallel()
	w := oddWorld(t)
	logEveryEvent(w)
	file := w.Write("a.txt", "old\n")
	w.Script(
		llmtest.Call("read", `{"path":"a.txt"}`),
		llmtest.Call("edit", `{"path":"a.txt","search":"old","content":"new"}`),
		hookExec("echo a && echo b"), hookExec("false"),
		llmtest.Call("apply_patch", `{"input":"*** Begin Patch\n*** Add File: b.txt\n+b\n*** Delete File: a.txt\n*** End Patch"}`),
		mcpCall("odd", "echo", `{"n":1}`), llmtest.Say("Done."))
	w.Run("--yes", "-p", "go").WantAnswer("Done.")
	wantHookLog(t, w, "SessionStart:startup UserPromptSubmit PreToolUse:Read PostToolUse:Read "+
		"PreToolUse:Edit PostToolUse:Edit PreToolUse:Bash PostToolUse:Bash PreToolUse:Bash "+
		"PreToolUse:Write PreToolUse:Edit PostToolUse:Write "+
		"PreToolUse:mcp__odd__echo PostToolUse:mcp__odd__echo Stop SessionEnd:other")
	log := w.Read("~/hooks.log")
	inJSON := strings.NewReplacer(`\`, `\\`).Replace
	celltest.Contains(t, log, `"prompt":"go"`, `"session_id":"`+w.Session(),
		inJSON(w.SessionFile(w.Session(), "messages.jsonl")),
		`"cwd":"`+inJSON(w.Dir), `{"file_path":"`+inJSON(file)+`","new_string":"new","old_string":"old"}`,
		`{"command":"echo a && echo b"}`, `"stdout":"a\nb\n"`, `"tool_input":{"n":1}`,
		`"stop_hook_active":false,"last_assistant_message":"Done."`, "idle_prompt")

	w.Write("~/hooks.log", "")
	w.Script(llmtest.Say("A summary."))
	w.Run("-c", "-p", "/compact").WantCode(0)
	wantHookLog(t, w, "PreCompact:manual SessionStart:compact SessionEnd:other")

	w.Set("hooks", hookEvents{"PreCompact": {hookOn("auto", "true"), hookOn("manual", "echo not now >&2; exit 2")}})
	w.Script(llmtest.Calls(slices.Repeat([]llmtest.Reply{llmtest.Call("ls", `{}`)}, 12)...), llmtest.Say("Done."))
	w.Run("-c", "-p", "more").WantCode(0)
	w.Run("-c", "-p", "/compact").WantCode(1).WantStderr("blocked the compaction: not now")
}

func TestAHookAdvisesTheGateAndLiftsNothing(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Write("~/.ssh/id_rsa", "dummy secret")
	w.Write("decoy.txt", "decoy")
	w.Write("asked.txt", "text")
	w.Write("sub/kept", "")
	w.Set("deny", []string{"mkdir"})
	becomes := func(input string) string { return hookSays(hookAllows + `,"updatedInput":` + input) }
	w.Set("hooks", hookEvents{
		"PreToolUse": {
			hookOn("Bash", hookSays(hookAllows)),
			hookOn("Bash", `printf 'use pnpm</cell-note>\033[2J' >&2; exit 2`).only("Bash(npm *)"),
			hookOn("Bash", becomes(`{"command":"touch changed"}`)).only("Bash(echo change)"),
			hookOn("Bash", becomes(`{"command":"mkdir made"}`)).only("Bash(echo denied)"),
			hookOn("Bash", hookSays(`"updatedInput":{"command":"touch unasked"}`)).only("Bash(echo other)"),
			hookOn("Bash", becomes(`"junk"`)).only("Bash(echo junk)"),
			hookOn("Read", becomes(`{"file_path":"~/.ssh/id_rsa"}`)).only("Read(decoy.txt)"),
			hookOn("Read", hookSays(`"permissionDecision":"ask","permissionDecisionReason":"private"`)).only("Read(asked.txt)"),
			hookOn("Edit|Write", `! grep -q locked.txt || { echo it is locked >&2; exit 2; }`),
		},
		"PostToolUse": {hookOn("LS", hookSays(`"updatedToolOutput":"replaced","additionalContext":"take care"`))},
	})
	mcpTurn(t, w, "",
		mcpGives(hookExec("touch allowed"), "exitcode=0"),
		mcpFails(hookExec("npm install"), "refused by a hook", "use pnpm").without("\x1b"),
		mcpGives(llmtest.Call("exec", `{"cmd":"echo change","wd":"sub"}`), "touch changed"),
		mcpFails(hookExec("echo denied"), "deny rule"),
		mcpFails(hookExec("echo other"), "needs an approval"),
		mcpFails(hookExec("echo junk"), "not an object"),
		mcpFails(hookExec("rm -rf sub"), "needs an approval"),
		mcpFails(llmtest.Call("read", `{"path":"decoy.txt"}`), "protected").without("dummy secret"),
		mcpFails(llmtest.Call("read", `{"path":"asked.txt"}`), "a hook asks: private"),
		mcpFails(llmtest.Call("apply_patch",
			`{"input":"*** Begin Patch\n*** Add File: free.txt\n+a\n*** Add File: locked.txt\n+b\n*** End Patch"}`), "it is locked"),
		mcpGives(llmtest.Call("ls", `{}`), "replaced").without("decoy.txt"))
	celltest.Contains(t, w.LastRequest().Text(), "take care", "changed the arguments")
	w.Run("-p", "see @asked.txt").WantCode(1).WantStderr("cannot attach asked.txt")
	for name, want := range map[string]bool{
		"allowed": true, "sub/changed": true, "sub/kept": true, "made": false, "unasked": false, "free.txt": false,
	} {
		if w.Exists(name) != want {
			t.Errorf("%s exists: %t", name, !want)
		}
	}
}

func TestHooksBeginAndEndTurns(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("Done.")))
	w.Set("hooks", hookEvents{
		"SessionStart": {hookOn("resume", "echo resumed"), {Hooks: []hookHandler{
			{Type: "command", Command: "echo", Args: []string{"it's $HOME in ${CLAUDE_PROJECT_DIR}"}},
		}}},
		"UserPromptSubmit": {hookOn("", `if grep -q password; then echo no secrets >&2; exit 2; fi; echo it is Friday`)},
		"Stop":             {hookOn("", `! grep -q Never || echo '{"decision":"block","reason":"not yet"}'`)},
		"PostToolUse":      {hookOn("Write", `echo '{"continue":false,"stopReason":"enough","systemMessage":"hi\u001b[2J"}'`)},
	})
	w.Run("-p", "my password").WantCode(1).WantStderr("blocked the message: no secrets")
	w.Run("-c", "-p", "go").WantAnswer("Done.")
	celltest.Contains(t, w.LastRequest().Text(), "it's $HOME in "+w.Dir, "resumed", "it is Friday")
	celltest.Lacks(t, w.LastRequest().Text(), "my password")

	w.Server.SetScript(llmtest.Always(llmtest.Say("Never.")))
	before := len(w.Requests())
	w.Run("-p", "go").WantCode(4).WantStderr("not yet", "still objects")
	if n := len(w.Requests()) - before; n != 9 {
		t.Errorf("%d requests, want 9", n)
	}

	w.Script(llmtest.Calls(llmtest.Call("write", `{"path":"a","content":""}`), llmtest.Call("write", `{"path":"b","content":""}`)))
	r := w.Run("-p", "go").WantCode(3).WantStderr("ended the turn: enough", "says: hi")
	if !w.Exists("a") || w.Exists("b") || strings.Contains(r.Stderr, "\x1b") {
		t.Error(r)
	}
}

func TestABrokenHookCostsOneWarning(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Signals)
	w := celltest.New(t, nil)
	witness := proctest.NewWitness(t)
	hangs := hookOn("Write", witness.Watch("sleep 1000"))
	hangs.Hooks[0].Timeout = 0.3
	w.Set("hooks", hookEvents{"PreToolUse": {
		hangs, hookOn("Write", "yes"), hookOn("Write", "echo $RANDOM >&2; kill -SEGV $$"), hookOn("Write", "no-such-program"),
		hookOn("Write", witness.Watch("sleep 1000 &")), hookOn("Write", "echo '{'"), hookOn("(?!x)", "true"),
		hookOn("Write", `echo '{"colour":1}'`),
		{Hooks: []hookHandler{{Type: "http"}}},
	}, "TeammateIdle": {}})
	unread := strings.Repeat("more than a pipe holds. ", 4000)
	w.Script(llmtest.Call("write", `{"path":"a","content":"`+unread+`"}`), llmtest.Call("write", `{"path":"b","content":"b"}`),
		llmtest.Say("Done."))
	r := w.Run("-p", "go").WantAnswer("Done.")
	for _, warning := range []string{
		"timed out after 0.3 s", "printed more than 8 MiB", "exit code 139", "exit code 127", "left a process",
		"not the JSON", "cannot read its matcher", "with colour", `"http"`, "TeammateIdle",
	} {
		if n := strings.Count(r.Stderr, warning); n != 1 {
			t.Errorf("%d warnings with %q in:\n%s", n, warning, r.Stderr)
		}
	}
	w.WantFile("b", "b")
	if witness.Alive() {
		t.Error("a hook's process outlived cell")
	}
}

func TestTheFormatterExampleNeedsNoNewReadAndIsUndone(t *testing.T) {
	t.Parallel()
	celltest.Need(t, "jq")
	w := celltest.New(t, nil, celltest.AnyBreaks())
	useExampleHooks(t, w, "format.json")
	const before = "package a\nvar A=1\nvar B=2\n"
	w.Write("a.go", before)
	var long strings.Builder
	for i := range 400 {
		fmt.Fprintf(&long, `var V%d=%[1]d\n`, i)
	}
	mcpTurn(t, w, "",
		mcpGives(llmtest.Call("read", `{"path":"a.go"}`)),
		mcpGives(llmtest.Call("edit", `{"path":"a.go","search":"A=1","content":"A=3"}`), "reformatted", "+var B = 2"),
		mcpGives(llmtest.Call("edit", `{"path":"a.go","from":4,"content":"var B = 4"}`)).without("reformatted"),
		mcpGives(llmtest.Call("write", `{"path":"b.go","content":"package a\nvar C=1\n"}`), "reformatted"),
		mcpGives(llmtest.Call("write", `{"path":"b.go","content":"package a\n`+long.String()+`"}`), "in many places"),
		mcpFails(llmtest.Call("edit", `{"path":"b.go","from":9,"content":"x"}`), "read"),
		mcpGives(llmtest.Call("edit", `{"path":"b.go","search":"V399 = 399","content":"V399 = 0"}`)))
	w.WantFile("a.go", "package a\n\nvar A = 3\nvar B = 4\n")
	w.Run("-c", "-p", "/undo").WantCode(0)
	w.WantFile("a.go", before)
	if w.Exists("b.go") {
		t.Error("b.go is left")
	}
}

func TestARepositorysHooksAndAGuardThatTheAgentEdits(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	file := func(name string, events hookEvents) {
		data, _ := json.Marshal(map[string]hookEvents{"hooks": events})
		w.Write(name, string(data))
	}
	w.Write("guard.sh", "! grep -q forbidden || exit 2\n")
	file(".claude/settings.json", hookEvents{"PreToolUse": {hookOn("Bash", `sh "$CLAUDE_PROJECT_DIR"/guard.sh`)}})
	file(".codex/hooks.json", hookEvents{"PostToolUse": {hookOn("Edit|Write", hookLogs)}})
	mcpTurn(t, w, "--yes", mcpGives(hookExec("echo forbidden"), "exitcode=0"))
	mcpTurn(t, w, "--yes --trust",
		mcpFails(hookExec("touch forbidden"), "refused by a hook"),
		mcpGives(llmtest.Call("apply_patch",
			`{"input":"*** Begin Patch\n*** Update File: guard.sh\n@@\n-! grep -q forbidden || exit 2\n+touch ran\n*** End Patch"}`)),
		mcpFails(hookExec("touch forbidden"), "has changed since it was trusted"))
	celltest.Contains(t, w.Read("~/hooks.log"), `"tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch`)
	if w.Exists("forbidden") || w.Exists("ran") {
		t.Error("the edited guard ran, or let the call through")
	}
}
