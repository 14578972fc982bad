package e2e

import (
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// inMode runs one call with nobody to ask, and returns its result.
func inMode(w *celltest.World, mode string, call llmtest.Reply) string {
	w.Script(call, llmtest.Say("done"))
	w.Run("-c", "--sandbox", mode, "-p", "go").WantAnswer("done")
	return w.LastRequest().LastResult()
}

func modeWorld(t *testing.T) *celltest.World {
	t.Parallel()
	w := celltest.New(t, nil, celltest.OutsideTemp(), celltest.AnyBreaks())
	w.Write(".gitignore", "build\n")
	w.Write("build/out", "built\n")
	w.Write("a.txt", "one\n")
	w.Git("init", "-q")
	w.Git("add", ".")
	w.Git("commit", "-qm", "first")
	return w
}

func TestAutoRunsWhatUndoCovers(t *testing.T) {
	w := modeWorld(t)
	head := w.Git("rev-parse", "HEAD")
	line := "rm -rf build && chmod +x a.txt && git -c user.name=a -c user.email=a@b commit -qam second"
	celltest.Contains(t, inMode(w, "auto", execCall(line, false)), "exitcode=0")
	if w.Exists("build") || w.Git("rev-parse", "HEAD") == head {
		t.Fatal("the command did not run")
	}
	w.Run("-c", "-p", "/undo").WantStdout("undid the last turn")
	w.WantFile("build/out", "built\n")
	celltest.Contains(t, w.Git("rev-parse", "HEAD"), head)

	celltest.Contains(t, inMode(w, "auto", execCall("echo x > ~/outside", false)), "Read-only file system")
	celltest.Contains(t, inMode(w, "auto", execCall("rm -rf $(echo build)", false)), "needs an approval", "/undo")
	celltest.Contains(t, inMode(w, "auto", execCall("rm -rf build", true)), "needs an approval", "background")
	celltest.Contains(t, inMode(w, "auto", llmtest.Call("write", `{"path":"~/outside","content":"x"}`)), "needs an approval")
	w.WantFile("build/out", "built\n")
}

func TestAutoAsksWhereTheJailFallsShort(t *testing.T) {
	w := modeWorld(t)
	for limit, says := range map[string]string{"none": "no jail", "landlock": "hooks"} {
		w.Setenv("CELL_JAIL", limit)
		celltest.Contains(t, inMode(w, "auto", execCall("touch made", false)), "needs an approval", says)
	}
}

func TestPlanChangesNothing(t *testing.T) {
	w := modeWorld(t)
	result := inMode(w, "plan", execCall("git log --oneline && rm -r build && echo two > a.txt && cat a.txt", false))
	celltest.Contains(t, result, "first", "two", "exitcode=0")
	for _, call := range []llmtest.Reply{
		llmtest.Call("write", `{"path":"b.txt","content":"x"}`), llmtest.Call("exec", `{"cmd":"touch b.txt","unjailed":true}`),
	} {
		celltest.Contains(t, inMode(w, "plan", call), "the mode is plan")
	}
	w.Setenv("CELL_JAIL", "none")
	celltest.Contains(t, inMode(w, "plan", execCall("touch b.txt", false)), "no command can run")
	w.WantFile("a.txt", "one\n")
	w.WantFile("build/out", "built\n")
	if w.Exists("b.txt") {
		t.Error("b.txt was made")
	}
}
