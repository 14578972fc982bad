package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestLeaseHoldsUnderEverySpelling(t *testing.T) {
	t.Parallel()
	for _, spelling := range []string{"sub/own.txt", "./sub//own.txt", "sub/../sub/own.txt", "../work/sub/own.txt", "~/../work/sub/own.txt", "link", "folder/own.txt"} {
		w := newTeam(t, together(plainChild("owner"), grantedChild("rival", "**")))
		linkTo(t, w.World, "link", "sub/own.txt")
		linkTo(t, w.World, "folder", "sub")
		w.does("owner", writes("sub/own.txt", "first\n"), writes("sub/own.txt", "second\n"), edits("sub/own.txt", "second", "third"))
		w.does("rival", reads(spelling), edits(spelling, "third", "taken"), writes(spelling, "taken"))
		w.hold("rival", 0, w.asked("owner", 4))
		w.Run("-p", runJobFile).WantCode(0)
		w.wantResults("rival", "third", "leased to owner", "leased to owner")
		w.WantFile("sub/own.txt", "third\n")
		w.wantRequests(reviewerRole, 0)
	}
}

func TestLeaseRefusesWhatWasNotGranted(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(grantedChild("a", "docs/*.md")))
	w.Write("main.go", "old\n")
	w.Write("~/outside.md", "old\n")
	linkTo(t, w.World, "docs/link.md", "main.go")
	linkTo(t, w.World, "docs/out.md", "~/outside.md")
	linkTo(t, w.World, "dangling", "~/new.txt")
	if err := os.Link(w.Path("main.go"), w.Path("docs/hard.md")); err != nil {
		t.Fatal(err)
	}
	w.does("a", llmtest.Calls(reads("main.go"), reads("docs/out.md"), reads("docs/hard.md")),
		edits("docs/hard.md", "old", "new"),
		edits("main.go", "old", "new"), writes("main.go", "new"), edits("docs/link.md", "old", "new"), edits("docs/../main.go", "old", "new"),
		edits("docs/out.md", "old", "new"), writes("dangling", "new"), writes(w.Path("../new.txt"), "new"))
	w.Run("--yes", "-p", runJobFile).WantCode(0)
	w.wantResults("a", "hard link", "write a new file", "write a new file", "write a new file", "write a new file", "outside", "outside", "outside")
	w.WantFile("main.go", "old\n")
	w.WantFile("~/outside.md", "old\n")
	if w.Exists("~/new.txt") || w.Exists("../new.txt") {
		t.Error("a child wrote outside the workspace")
	}
}

func TestLeaseGoesToOneOfManyCreators(t *testing.T) {
	t.Parallel()
	names := strings.Split("a b c d e", " ")
	var children []string
	for _, name := range names {
		children = append(children, plainChild(name))
	}
	w := newTeam(t, together(children...))
	for _, name := range names {
		w.does(name, writes("one.txt", name))
		w.hold(name, 0, func() bool { return len(w.Requests()) >= len(names) })
	}
	w.Run("-p", runJobFile).WantCode(0)
	winner, j := w.Read("one.txt"), w.job()
	for _, name := range names {
		if name != winner {
			w.wantResults(name, "leased to "+winner)
		}
		if changed := len(j.Reports[name].Files) > 0; changed != (name == winner) || j.Owners[w.Path("one.txt")] != winner {
			t.Errorf("%s wrote the file, but %s reports %q, and the owners are %v", winner, name, j.Reports[name].Files, j.Owners)
		}
	}
}

func TestLeasePassesToALaterStage(t *testing.T) {
	t.Parallel()
	w := newTeam(t, `{"stages":[{"gate":true,"agents":[`+plainChild("maker")+`]},{"mode":"parallel","agents":[`+plainChild("first")+`,`+plainChild("second")+`]}]}`)
	w.does("maker", writes("draft.txt", "one\n"))
	w.does("first", reads("draft.txt"), edits("draft.txt", "one", "two"))
	w.does("second", reads("draft.txt"), edits("draft.txt", "two", "three"))
	w.hold("second", 0, func() bool { return w.job().Finished("first") })
	w.Run("-p", runJobFile).WantCode(3)
	w.resume().WantCode(0)
	w.wantResults("second", "leased to first")
	w.WantFile("draft.txt", "two\n")
	w.wantRequests(reviewerRole, 0)
}

func TestLeaseLetsALaterStageRewrite(t *testing.T) {
	t.Parallel()
	w := newTeam(t, `{"stages":[{"agents":[`+plainChild("maker")+`]},{"agents":[`+plainChild("heir")+`]}]}`)
	w.does("maker", writes("draft.txt", "one\n"))
	w.does("heir", reads("draft.txt"), writes("draft.txt", "two\n"))
	w.Run("-p", runJobFile).WantCode(0)
	w.WantFile("draft.txt", "two\n")
}

func TestLeaseBindsAnotherJobOnlyWhileItsOwnRuns(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("owner")))
	w.Write("other.json", together(grantedChild("rival", "*.txt")))
	w.does("owner", writes("own.txt", "one\n"))
	w.hold("owner", 1, w.asked("rival", 3))
	w.does("rival", reads("own.txt"), edits("own.txt", "one", "two"))
	w.hold("rival", 0, w.asked("owner", 2))
	other := strings.Replace(twNew, "job", "other", 1)
	w.supervises(twNew, twBg, other, twRun)
	w.Run("--yes", "-p", "go").WantCode(0)
	w.wantResults("rival", "leased to owner")
	w.WantFile("own.txt", "one\n")

	w.does("rival", reads("own.txt"), edits("own.txt", "one", "two"))
	w.Run("-c", "-p", "/teamworks workflow other.json run").WantCode(0)
	w.WantFile("own.txt", "two\n")
	w.wantRequests(reviewerRole, 1)
}

func TestLeaseGivesNoMoreThanTheMode(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(grantedChild("a", "a.txt")))
	w.Write("a.txt", "old\n")
	w.does("a", reads("a.txt"), edits("a.txt", "old", "new"), writes("new.txt", "new"), runs("mkdir made"))
	w.Run("--yes", "--sandbox", "readonly", "-p", runJobFile).WantCode(0)
	w.wantResults("a", "read-only", "read-only", "read-only")
	w.WantFile("a.txt", "old\n")
	w.wantRequests(reviewerRole, 0)
	if w.Exists("new.txt") || w.Exists("made") {
		t.Error("a child wrote in read-only mode")
	}
}

func TestLeaseWithoutAJailAsksForCommands(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a")))
	w.Setenv("CELL_JAIL", "none")
	w.Set("autoallow", true)
	w.does("a", runs("mkdir made"))
	w.Run("-p", runJobFile)
	w.wantResults("a", "nobody to ask")
	if w.Exists("made") {
		t.Fatal("the command ran unasked")
	}
	w.does("a", runs("mkdir made"))
	w.Run("--allow", "mkdir", "-p", runJobFile).WantCode(0)
	if !w.Exists("made") {
		t.Error("the allowed command did not run")
	}
}

func TestLeaseCannotBeDelegated(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(plainChild("a")))
	w.does("a", llmtest.Call("tw", twNew))
	w.Run("--yes", "-p", runJobFile).WantCode(0)
	celltest.Contains(t, w.LastRequest().LastResult(), "no tool")
	if tools := w.LastRequest().Tools; slices.Contains(tools, "tw") || len(tools) != 8 || w.job().Reports["a"].ToolCalls != 1 {
		t.Errorf("the child has the tools %q, and the newest job is %+v", tools, w.job())
	}
}
