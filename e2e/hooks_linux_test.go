package e2e

import (
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestTheCompilerExampleReturnsErrors(t *testing.T) {
	eachJail(t, []jailSetting{{name: "auto", auto: true}}, func(t *testing.T, w jailWorld) {
		useExampleHooks(t, w.World, "compile.json")
		w.Write("go.mod", "module a\n")
		w.Script(llmtest.Call("write", `{"path":"a.go","content":"package a\n\nvar A = missing\n"}`),
			llmtest.Call("write", `{"path":"notes.txt","content":"x"}`),
			llmtest.Call("edit", `{"path":"a.go","search":"missing","content":"1"}`), llmtest.Say("Done."))
		r := w.start().Wait().WantAnswer("Done.")
		celltest.Contains(t, w.Requests()[1].Last().Text, "a.go:3:9: undefined: missing")
		if n := strings.Count(w.LastRequest().Text(), "then reported"); n != 1 {
			t.Errorf("%d reports, want 1: %s", n, r)
		}
	})
}

func TestTheTestsExampleRefusesToStopAndIsJailed(t *testing.T) {
	celltest.Need(t, "make")
	eachJail(t, []jailSetting{{name: "auto", auto: true}, {name: "landlock", capped: true}}, func(t *testing.T, w jailWorld) {
		useExampleHooks(t, w.World, "tests.json")
		w.Write("Makefile", "test:\n\t-touch $(HOME)/escaped\n\ttouch ran\n\tcat fixed\n")
		w.Script(llmtest.Say("Too early."), llmtest.Call("write", `{"path":"fixed","content":"x"}`), llmtest.Say("Done."))
		w.start().Wait().WantAnswer("Done.")
		celltest.Contains(t, w.Requests()[1].Last().Text, "does not let you stop", "fixed: No such file")
		if w.Exists("~/escaped") || !w.Exists("ran") {
			t.Error("the hook did not run in the jail")
		}
		w.Run("-c", "-p", "/undo").WantCode(0)
		if w.Exists("ran") {
			t.Error("/undo left what the hook made")
		}
	})
}

// childHooks guard a file, format into capitals, and object once to a child's report.
func childHooks() hookEvents {
	return hookEvents{
		"PreToolUse":  {hookOn("Write", `! grep -q '"agent_id":"[^"]*/a".*locked' || { echo guarded >&2; exit 2; }`).jailed()},
		"PostToolUse": {hookOn("Write|Edit", `sed -i 's/.*/\U&/' "$(jq -r .tool_input.file_path)"`)},
		"SubagentStop": {
			hookOn("general-purpose", `grep -q '"stop_hook_active":true' || { cat new.txt >&2; exit 2; }`).jailed(),
		},
	}
}

func childPassesHooks(t *testing.T, w teamWorld, run func(...string) celltest.Result) {
	t.Helper()
	celltest.Need(t, "jq")
	w.Set("hooks", childHooks())
	w.does("a", llmtest.Call("write", `{"path":"locked","content":"x"}`),
		llmtest.Call("write", `{"path":"new.txt","content":"one\ntwo\n"}`), edits("new.txt", "TWO", "three"), llmtest.Say("Early."))
	r := run("--yes", "-p", runJobFile).WantCode(0)
	celltest.Lacks(t, r.Stderr, "failed")
	celltest.Contains(t, w.seenBy("a"), "guarded", "reformatted", "answer again:\nONE\nTHREE")
	w.WantFile("new.txt", "ONE\nTHREE\n")
	w.wantRequests("a", 5)
	w.Run("-c", "-p", "/undo").WantCode(0)
	if w.Exists("locked") || w.Exists("new.txt") {
		t.Error("a file is left")
	}
}

func TestAChildsCallsPassHooks(t *testing.T) {
	t.Parallel()
	t.Run("shared", func(t *testing.T) {
		t.Parallel()
		w := newTeam(t, together(plainChild("a")), celltest.AnyBreaks())
		childPassesHooks(t, w, w.Run)
	})
	eachView(t, together(ownChild("a")), func(t *testing.T, w ownWorld) { childPassesHooks(t, w.teamWorld, w.Run) })
}
