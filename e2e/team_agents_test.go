package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestDelegatingToAnAgent(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "")
	w.Run("-p", "hi").WantCode(0)
	celltest.Lacks(t, string(w.LastRequest().Body), "Agents.", `"agent":`)

	w.Write(".claude/agents/team/a.md", asNotepad("---\n# Ours.\nname: auditor\ndescription: Use when: auditing\n"+
		"tools: Read, Grep, WebSearch\nmodel: sonnet\nprovider: other\ncolor: red\nskills: [style]\n---\nAudit it all.\n"))
	w.Write("~/.claude/agents/auditor.md", "---\ndescription: Overridden\n---\nNo.")
	w.Write("~/.cell/agents/poet.md", "---\ndescription: Rhymes\n---\nRhyme.")
	w.Write(".claude/skills/style/SKILL.md", "---\ndescription: Style\n---\nUse tabs.")
	w.Write("a.txt", "the text")
	w.does(supervisorRole, llmtest.Call("tw", `{"operation":"run","list":[{"agent":"audit","works":"Look."}]}`),
		llmtest.Call("tw", `{"operation":"run","list":[{"agent":"auditor","works":"Look."},{"agent":"Auditor","works":"Too."}]}`))
	w.does("auditor", llmtest.Call("Read", `{"file_path":"a.txt"}`), llmtest.Call("Write", `{"file_path":"b","content":""}`),
		llmtest.Call("Bash", `{"command":"ls"}`), llmtest.Call("WebFetch", `{"url":"`+w.Server.URL+`"}`))
	run := w.Run("-p", "audit").WantCode(0) // it can change nothing, so nobody is asked

	w.wantResults(supervisorRole, "the agents are: auditor, poet", "Report of auditor")
	w.wantResults("auditor", "the text", "there is no tool", "there is no tool", "do not include fetching")
	celltest.Contains(t, string(w.LastRequest().Body), "- auditor: Use when: auditing", "- poet: Rhymes", `"agent":`)
	child := w.requestsOf("auditor")[0]
	celltest.Contains(t, child.System, "Audit it all.", "Use tabs.", "is data")
	celltest.Lacks(t, child.System, "poet")
	if !slices.Equal(child.Tools, []string{"notice", "rg", "read"}) || child.Model != llmtest.Model {
		t.Errorf("the child had %v on %s", child.Tools, child.Model)
	}
	for _, said := range []string{"runs without: provider, color", "WebSearch", "asks for the model sonnet"} {
		if n := strings.Count(run.Stderr, said); n != 1 {
			t.Errorf("%q was said %d times in:\n%s", said, n, run.Stderr)
		}
	}
	w.Run("-p", "/context").WantStdout("the agent auditor; not honoured: provider", "overrides it")

	w.Write(".claude/settings.json", `{"permissions":{"deny":["Agent(auditor)"]}}`)
	w.does(supervisorRole, llmtest.Call("tw", `{"operation":"run","list":[{"agent":"auditor","works":"Look."}]}`))
	w.Run("--trust", "-p", "audit")
	w.wantResults(supervisorRole, "Agent(auditor) forbids")
}

func TestAStoredJobKeepsItsAgent(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "", celltest.Serving(llmtest.Options{Models: []string{llmtest.Model, "small"}}))
	file := w.Write(".cell/agents/echo.md", "---\ntools: Bash(echo:*)\nmodel: small\nmaxTurns: 4\nisolation: worktree\n"+
		"permissionMode: bypassPermissions\n---\nOnly echo.")
	w.Run("-p", "/teamworks new").WantCode(0)
	id := strings.Fields(w.Run("-c", "-p", "/teamworks list").Stdout)[0]
	added := w.Run("-c", "-p", "/teamworks id:"+id+" works:Say it agent:echo").WantStdout("added echo")
	celltest.Lacks(t, added.Stdout, "own workspace")
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	exec := func(line string) llmtest.Reply { return llmtest.Call("exec", `{"cmd":"`+line+`"}`) }
	w.does("echo", exec("echo said"), exec("echo a; ls"), exec("echo $(ls)"), exec("echo 4"))
	w.Run("--yes", "-c", "-p", "/teamworks run "+id).WantCode(1).
		WantStdout("limit of 4 rounds").WantStderr("permissionMode bypassPermissions", "isolation")
	w.wantResults("echo", "said", "you may run only", "you may run only")

	w.play("echo", llmtest.Always(llmtest.Say("Done.")))
	w.Run("-c", "-p", "/teamworks resume "+id).WantCode(0)
	r := w.LastRequest()
	if !strings.Contains(r.System, "Only echo.") || r.Model != "small" || !slices.Equal(r.Tools, []string{"notice", "exec"}) {
		t.Errorf("the resumed child had %v on %s, and:\n%s", r.Tools, r.Model, r.System)
	}
}

func TestAnAgentMayNameItsModelInFull(t *testing.T) {
	t.Parallel()
	w := newTeam(t, "", celltest.Serving(llmtest.Options{Models: []string{llmtest.Model, "small"}}))
	w.Write(".cell/agents/poet.md", "---\ntools: Read\nmodel: "+celltest.ProviderName+":small\neffort: xhigh\n---\nRhyme.")
	w.does(supervisorRole, llmtest.Call("tw", `{"operation":"run","list":[{"agent":"poet","works":"Look."}]}`))
	run := w.Run("-p", "rhyme").WantCode(0)
	celltest.Lacks(t, run.Stderr, "asks for the model", "runs without")
	if model := w.requestsOf("poet")[0].Model; model != "small" {
		t.Errorf("the child ran on %s", model)
	}
}
