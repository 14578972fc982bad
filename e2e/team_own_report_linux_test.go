package e2e

import (
	"testing"

	"cell/dev/celltest"
	"cell/internal/team/job"
)

func TestAReportSaysWhetherWorkWasMerged(t *testing.T) {
	t.Parallel()
	w := newOwnTeam(t, together(ownChild("a"), ownChild("idle")), jailSetting{name: "overlay"})
	w.does("a", writes("a.txt", "a\n"))
	planned := w.Run("--no-save", "--sandbox", "plan", "-p", runJobFile).WantCode(0).WantStdout("let it change nothing")
	celltest.Lacks(t, planned.Stdout, "is merged")

	w.does("a", writes("a.txt", "a\n"))
	done := w.Run("--yes", "-p", runJobFile).WantCode(0).
		WantStdout("files changed: a.txt\nits work is merged", "no change to merge\nReport of idle.")
	celltest.Lacks(t, done.Stdout, "let it change nothing")
}

func TestAChildIsToldOfAMergeThatACrashKeptFromItsReport(t *testing.T) {
	t.Parallel()
	w := newOwnTeam(t, together(ownChild("a")), jailSetting{name: "overlay"})
	w.does("a", writes("a.txt", "a\n"))
	w.Run("--yes", "-p", runJobFile).WantCode(0)

	// The record goes back to how it stood when the merge had just ended.
	store, err := job.Open(w.SessionFile(w.Session(), ""))
	if err == nil {
		err = store.Record(w.job().ID, func(j *job.Job) {
			j.Status, j.NextStage, j.CompletedAt = job.Running, 0, 0
			delete(j.Reports, "a")
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	w.does("a")
	w.resume("--yes").WantCode(0).WantStdout("files changed: a.txt\nits work is merged")
	celltest.Contains(t, w.seenBy("a"), "is merged, and in your workspace, so do not repeat it: a.txt")
	w.wantRequests(reviewerRole, 1)
	w.WantFile("a.txt", "a\n")
}
