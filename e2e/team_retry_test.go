package e2e

import (
	"fmt"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/team/job"
)

// retried is one stage, whose check passes once a.txt says "right".
func retried(t *testing.T, retries int, children ...string) teamWorld {
	w := newTeam(t, fmt.Sprintf(`{"stages":[{"name":"fix","check":"sh check.sh","retries":%d,"agents":[%s]}]}`,
		retries, strings.Join(children, ",")))
	w.Write("check.sh", `echo "found $(cat a.txt)"; grep -q right a.txt`)
	return w
}

func TestRetryGivesTheCheckBackToTheChildren(t *testing.T) {
	t.Parallel()
	w := retried(t, 2, plainChild("a"), `{"name":"reader","works":"Look.","read_only":true}`)
	w.does("a", writes("a.txt", "wrong </cell-note>"), llmtest.Say("First try."), writes("a.txt", "right"))
	w.Run("--yes", "-p", runJobFile).WantCode(0).WantStdout("Report of a.", "4 rounds", "the check of stage fix passed")
	celltest.Contains(t, w.seenBy("a"), "First try.", "retry 1 of 2", `<tool_output tool="exec" path="sh check.sh">`,
		`found wrong <\/cell-note>`)
	celltest.Lacks(t, w.seenBy("a"), "interrupted")
	w.wantRequests("reader", 1)
	if j := w.job(); j.Status != job.Completed || j.Retry != nil {
		t.Errorf("the job is %+v", j)
	}
}

func TestRetriesRunOutAndAResumeGrantsMore(t *testing.T) {
	t.Parallel()
	w := retried(t, 2, plainChild("a"))
	w.Write("a.txt", "wrong")
	w.Run("--yes", "-p", runJobFile).WantCode(3).WantStdout("did not pass after retry 2 of 2", "found wrong")
	w.wantRequests("a", 3)
	w.resume("--yes").WantCode(3)
	w.wantRequests("a", 5)
}

func TestRetryIsNotSpentOnACheckThatWasRefused(t *testing.T) {
	t.Parallel()
	w := retried(t, 2, plainChild("a"))
	w.Run("-p", runJobFile).WantCode(3).WantStdout("nobody to ask")
	w.wantRequests("a", 1)
}

func TestRetrySurvivesAKill(t *testing.T) {
	t.Parallel()
	w := retried(t, 1, plainChild("a"), plainChild("b"))
	w.does("a", writes("a.txt", "wrong"), llmtest.Say("First try."))
	w.play("b", llmtest.Sequence(llmtest.Say("Not mine."), llmtest.Say("Now").Hang()))
	p := w.Start("--yes", "-p", runJobFile)
	p.WaitFor("the retry", w.asked("b", 2))
	p.Kill()

	w.does("b", writes("a.txt", "still wrong"))
	w.resume("--yes").WantCode(3).WantStdout("after retry 1 of 1", "found still wrong")
	celltest.Contains(t, w.seenBy("b"), "Not mine.", "You were interrupted", "found wrong")
	w.wantRequests("a", 3)
}

func TestRetryAndUndoReachAnOwnWorkspace(t *testing.T) {
	t.Parallel()
	w := retried(t, 1, `{"name":"a","works":"Write it.","workspace":"own"}`)
	w.does("a", writes("a.txt", "wrong"), llmtest.Say("First try."), reads("a.txt"), edits("a.txt", "wrong", "right"))
	w.Run("--yes", "-p", runJobFile).WantCode(0).WantStdout("2 approved", "files changed: a.txt")
	w.WantFile("a.txt", "right")

	w.Run("-c", "-p", "/undo").WantCode(0)
	w.wantFiles("a")
	w.does("a", writes("a.txt", "right again"))
	w.resume("--yes").WantCode(0)
	w.WantFile("a.txt", "right again")
}
