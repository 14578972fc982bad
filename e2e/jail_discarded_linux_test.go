package e2e

import (
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestOnlyLostChangesAreCalledNotKept(t *testing.T) {
	eachJail(t, fullJails(), func(t *testing.T, w jailWorld) {
		w.Write("a.txt", "old\n")
		w.Write("b.txt", "old\n")
		w.Git("init", "-q")
		results := w.run([]llmtest.Reply{
			execCall("git status && cat a.txt", false),
			execCall("sed -i s/old/new/ a.txt && rm b.txt && mkdir -p out/bin && touch out/bin/tool", false),
			llmtest.Call("exec", `{"cmd":"touch early; printf 'ready? '; read a; touch late","tty":true,"background":true}`),
			llmtest.Call("exec", `{"job":"job-1","input":"go\n"}`),
			llmtest.Call("exec", `{"stop":"job-1"}`),
			execCall(`touch "$(printf 'a]\nb\033[2J')" "$(printf 'c\377')" d1 d2 d3 d4 d5 d6 d7 d8`, false),
			llmtest.Call("exec", `{"cmd":"rm a.txt; printf 'gone '; sleep 600","background":true}`),
			llmtest.Call("exec", `{"job":"job-2"}`),
		}, "--sandbox", "plan")
		celltest.Contains(t, results[0], "old", "exitcode=0")
		celltest.Lacks(t, results[0], "not kept", "layer")
		celltest.Contains(t, results[1], "not kept: made out/; changed a.txt; deleted b.txt]", "exitcode=0")
		celltest.Contains(t, results[2], "not kept: made early]", "is running")
		celltest.Contains(t, results[3], "not kept: made early, late]")
		celltest.Contains(t, results[4], "not kept: made early, late]")
		celltest.Contains(t, results[5], `made "a]\nb\x1b[2J", c`+"\ufffd, d1,", "d6 and 2 more]")
		celltest.Lacks(t, results[6], "not kept")
		celltest.Contains(t, results[7], "not kept: deleted a.txt]", "is running")
		w.WantFile("a.txt", "old\n")
	})
}
