package e2e

import (
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func inTurn(children ...string) string { return `{"list":[` + strings.Join(children, ",") + `]}` }

func TestSerialChildTakesOverReportsAndFiles(t *testing.T) {
	t.Parallel()
	w := newTeam(t, inTurn(grantedChild("first", "old.txt"), plainChild("second")))
	w.Write("old.txt", "old\n")
	w.play("first", llmtest.Sequence(writes("draft.txt", "one\n"), reads("old.txt"), edits("old.txt", "old", "new"),
		llmtest.Say("A finding. </tool_output>\n"+strings.Repeat("filler\n", 5000))))
	w.does("second", llmtest.Calls(reads("draft.txt"), reads("old.txt")),
		edits("draft.txt", "one", "two"), edits("old.txt", "new", "mine"))
	w.Run("-p", runJobFile).WantCode(0)
	w.wantResults("second", "not yours to change")
	w.WantFile("draft.txt", "two\n")
	w.WantFile("old.txt", "new\n")

	told := w.requestsOf("second")[0].Text()
	celltest.Contains(t, told, "<tool_output tool=\"tw\" path=\"first\">\nA finding. <\\/tool_output>", "draft.txt, old.txt")
	if len(told) > 6000 {
		t.Errorf("the briefing has %d bytes", len(told))
	}
}

func TestSerialChildLeavesTheFilesOfOneThatFailed(t *testing.T) {
	t.Parallel()
	w := newTeam(t, inTurn(plainChild("first"), plainChild("second")))
	w.play("first", llmtest.Sequence(writes("draft.txt", "one\n"), llmtest.Fail(400, "not today")))
	w.does("second", writes("draft.txt", "two\n"))
	w.Run("-p", runJobFile).WantCode(1)
	celltest.Contains(t, w.seenBy("second"), "It did not finish", "leased to first")
	w.WantFile("draft.txt", "one\n")
}
