package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/team/job"
)

func projectFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// runCIJob runs the script of a job in the manual, as it is printed there.
func runCIJob(t *testing.T, w *celltest.World, name string) celltest.Result {
	t.Helper()
	_, text, _ := strings.Cut(projectFile(t, "docs/scripting.md"), "```yaml\n"+name+":\n")
	_, text, _ = strings.Cut(text, "  script:")
	text, _, found := strings.Cut(text, "  artifacts:")
	if !found {
		t.Fatalf("the manual has no job %s", name)
	}
	script := `cell() { "$0" "$@"; }` + strings.ReplaceAll(text, "\n    - ", "\n")
	return w.Launch(w.Program("sh", "-ec", script, celltest.Binary(t))).Wait()
}

func commitAll(w *celltest.World) string {
	w.Git("init", "-q")
	w.Git("add", ".")
	w.Git("commit", "-qm", "Change")
	return strings.TrimSpace(w.Git("rev-parse", "HEAD"))
}

func TestCIReviewsADiff(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Call("write", `{"path":"new.txt","content":"x"}`),
		llmtest.Say("a.txt:1 is wrong."),
	))
	w.Write("a.txt", "old\n")
	w.Setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", commitAll(w))
	w.Write("a.txt", "new\n")
	commitAll(w)

	runCIJob(t, w, "review").WantCode(0)
	celltest.Contains(t, w.Requests()[0].Text(), "Review this diff.", "-old\n+new")
	w.WantFile("review.md", "a.txt:1 is wrong.\n")
	if w.Exists("new.txt") {
		t.Error("the review wrote a file")
	}
}

func TestCIRunsAWorkflow(t *testing.T) {
	t.Parallel()
	const example = "examples/ship-it.workflow.json"
	w := newTeam(t, "")
	w.Write(example, projectFile(t, example))
	w.Write("a.go", "package old\n")
	commitAll(w.World)
	// The real go would spend the test's time on filling an empty build cache.
	fakeGo := w.Write("~/bin/go", "#!/bin/sh\necho \"$@\" > checked\n")
	if err := os.Chmod(fakeGo, 0o755); err != nil {
		t.Fatal(err)
	}
	w.Setenv("PATH", filepath.Dir(fakeGo)+":"+os.Getenv("PATH"))
	w.does("fixer", reads("a.go"), edits("a.go", "old", "fixed"), writes("a_test.go", "package fixed_test\n"))

	runCIJob(t, w.World, "fix").WantCode(0)
	w.wantStatus(job.Waiting)
	w.WantFile("checked", "test ./...\n")
	celltest.Contains(t, w.Read("reports.md"), "Report of fixer.", "gate")
	celltest.Contains(t, w.Read("fix.patch"), "+package fixed\n", "+package fixed_test\n")

	w.play("code", llmtest.Always(llmtest.Fail(400, "no such model")))
	runCIJob(t, w.World, "fix").WantCode(1)
}
