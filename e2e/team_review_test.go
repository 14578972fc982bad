package e2e

import (
	"os"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestReviewRejectsAllButAnApproval(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answer llmtest.Reply
		want   string
	}{
		"rejection": {llmtest.Say("REJECT: too rude"), "too rude"},
		"failure":   {llmtest.Fail(400, "no reviews today"), "no reviews today"},
		"prose":     {llmtest.Say("I would APPROVE this."), "unclear"},
		"both":      {llmtest.Say("APPROVE or REJECT, who knows"), "unclear"},
		"negation":  {llmtest.Say("I would not APPROVE"), "unclear"},
		"condition": {llmtest.Say("APPROVE if it is made polite"), "unclear"},
		"silence":   {llmtest.Say(" "), "failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newTeam(t, together(grantedChild("a", "a.txt")))
			w.Write("a.txt", "old\n")
			w.play(reviewerRole, llmtest.Always(c.answer))
			w.does("a", reads("a.txt"), edits("a.txt", "old", "new"))
			w.Run("--yes", "-p", runJobFile).WantCode(0)
			celltest.Contains(t, w.LastRequest().LastResult(), "the supervisor rejected this change: ", c.want)
			w.WantFile("a.txt", "old\n")
			if r := w.job().Reports["a"]; r.ReviewsDenied != 1 || r.ReviewsApproved != 0 || len(r.Files) > 0 {
				t.Errorf("the report is %+v", r)
			}
		})
	}
}

func TestReviewSeesEveryChangeUpToTheLimit(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(grantedChild("a", "a.txt")))
	w.Set("teamwork_max_reviews", 2)
	w.Write("a.txt", "context\none\n")
	w.play(reviewerRole, llmtest.Sequence(llmtest.Say("REJECT: first"), llmtest.Say("APPROVE"), llmtest.Say("REJECT: second")))
	w.does("a", reads("a.txt"), edits("a.txt", "one", "bad"), edits("a.txt", "one", "two"), edits("a.txt", "two", "bad"), edits("a.txt", "two", "three"))
	w.Run("-p", runJobFile).WantCode(1)
	w.wantResults("a", "first", "a.txt", "second", "no more are reviewed")
	w.WantFile("a.txt", "context\ntwo\n")
	review := w.requestsOf(reviewerRole)[1]
	celltest.Contains(t, review.Text(), "Keep it polite.", "a.txt", `"search"`, "context\none", "context\ntwo", "<tool_output")
	if r := w.job().Reports["a"]; len(review.Tools) > 0 || r.ReviewsDenied != 2 || r.ReviewsApproved != 1 {
		t.Errorf("the reviewer has the tools %q, and the report is %+v", review.Tools, r)
	}
}

func TestReviewOfALargeFileGetsTheDiff(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(grantedChild("a", "a.txt")))
	w.Write("a.txt", "old\n"+strings.Repeat("filler\n", 20000))
	w.does("a", reads("a.txt"), edits("a.txt", "old", "new"))
	w.Run("-p", runJobFile).WantCode(0)
	if review := w.seenBy(reviewerRole); len(review) > 2000 || !strings.Contains(review, "-old\n+new\n filler") {
		t.Errorf("the review has %d bytes:\n%.2000s", len(review), review)
	}
}

// Neither review is answered until both were asked for, so they must overlap.
func TestReviewsOverlapAndOnlyOneRacingEditLands(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(grantedChild("a", "both.txt"), grantedChild("b", "both.txt")))
	w.Write("both.txt", "a=0\nb=0\n")
	w.hold(reviewerRole, 0, w.asked(reviewerRole, 2))
	for _, name := range []string{"a", "b"} {
		w.does(name, reads("both.txt"), edits("both.txt", name+"=0", name+"=1"))
	}
	w.Run("-p", runJobFile).WantCode(0)
	loser, ok := map[string]string{"a=1\nb=0\n": "b", "a=0\nb=1\n": "a"}[w.Read("both.txt")]
	if !ok {
		t.Fatalf("the file holds %q, which no reviewer saw", w.Read("both.txt"))
	}
	w.wantResults(loser, "read it again")
	if files := w.job().Reports[loser].Files; len(files) > 0 {
		t.Errorf("the loser reports changing %q", files)
	}
}

func TestReviewDoesNotCoverAFileThatWasSwapped(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(grantedChild("a", "a.txt")))
	w.Write("a.txt", "old\n")
	w.Write("other.txt", "old\n")
	w.hold(reviewerRole, 0, func() bool { return w.Exists("swapped") })
	w.does("a", reads("a.txt"), edits("a.txt", "old", "new"))
	p := w.Start("-p", runJobFile)
	p.WaitFor("the review", w.asked(reviewerRole, 1))
	if err := os.Remove(w.Path("a.txt")); err != nil {
		t.Fatal(err)
	}
	linkTo(t, w.World, "a.txt", "other.txt")
	w.Write("swapped", "")
	p.Wait().WantCode(0)
	w.WantFile("other.txt", "old\n")
}

func TestReviewApprovesHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(grantedChild("a", "a.txt")))
	w.Write("a.txt", "a b c d\n")
	w.play(reviewerRole, llmtest.Sequence(llmtest.Say("**APPROVE**"), llmtest.Say("Approve."), llmtest.Say("Verdict: APPROVE"),
		llmtest.Say("It is polite.\n\n**Verdict:** Approved")))
	w.does("a", reads("a.txt"), edits("a.txt", "a", "1"), edits("a.txt", "b", "2"), edits("a.txt", "c", "3"), edits("a.txt", "d", "4"))
	w.Run("-p", runJobFile).WantCode(0).WantStdout("4 approved, 0 denied")
	w.WantFile("a.txt", "1 2 3 4\n")
}

func TestReviewFailsAChildThatIsLockedOut(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(grantedChild("a", "a.txt")))
	w.Set("teamwork_max_reviews", 1)
	w.Write("a.txt", "old\n")
	w.play(reviewerRole, llmtest.Sequence(llmtest.Say("REJECT: rude"), llmtest.Say("APPROVE")))
	w.does("a", reads("a.txt"), edits("a.txt", "old", "rude"))
	w.Run("-p", runJobFile).WantCode(1).WantStdout("[failed]", "the reviewer rejected 1 change", "Report of a.")

	w.does("a", reads("a.txt"), edits("a.txt", "old", "new"))
	w.resume().WantCode(0).WantStdout("1 approved, 1 denied")
	w.WantFile("a.txt", "new\n")
}
