package e2e

import (
	"fmt"
	"slices"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func patchOf(body string) string { return "*** Begin Patch\n" + body + "\n*** End Patch" }

func patches(body string) llmtest.Reply {
	return llmtest.Call("apply_patch", fmt.Sprintf(`{"input":%q}`, patchOf(body)))
}

func TestPatchIsTakenFromAnyModelAndDeclaredToGPT(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, nil, celltest.Style(style))
		for i, flags := range [][]string{nil, {"-c", "--model", "openai/gpt-5.6"}} {
			name := fmt.Sprint("file", i)
			w.Script(patches("*** Add File: "+name+"\n+text"), llmtest.Say("ok"))
			w.Run(append(flags, "-p", "go")...).WantAnswer("ok")
			w.WantFile(name, "text\n")
			if tools := w.LastRequest().Tools; slices.Contains(tools, "apply_patch") != (i == 1) {
				t.Errorf("with %q the tools are %q", flags, tools)
			}
		}
	})
}

func TestPatchAsTextAndAsACommand(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Call("apply_patch", patchOf("*** Add File: sub/a\n+one")),
		runs("cd sub && apply_patch <<'EOF'\n"+patchOf("*** Update File: a\n-one\n+$two")+"\nEOF\n"),
		llmtest.Say("ok")))
	w.Run("-p", "go").WantAnswer("ok")
	celltest.Contains(t, w.LastRequest().LastResult(), "Edited sub/a: +1 -1")
	w.WantFile("sub/a", "$two\n")
}

func TestGateJudgesEveryFileOfAPatch(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil, celltest.OutsideTemp())
	w.Set("protected_paths", []string{"*.pem"})
	w.Write("a.pem", "dummy secret\n")
	w.Write(".env", "dummy secret\n")
	w.Write("plain", "text\n")
	outside := w.Write("~/outside", "text\n")
	for _, c := range []struct{ section, mode, want string }{
		{"*** Delete File: plain", "read-only", "read-only"},
		{"*** Update File: a.pem\n-dummy", "full", "protected"},
		{"*** Update File: a.pem\n*** Move to: " + outside + "2", "full", "protected"},
		{"*** Update File: plain\n*** Move to: b.pem", "full", "protected"},
		{"*** Delete File: .env", "edit", "nobody to ask"},
		{"*** Delete File: " + outside, "edit", "outside the workspace"},
	} {
		input := patchOf("*** Add File: new\n+x\n" + c.section)
		_, result := oneCall(w, "apply_patch", map[string]any{"input": input}, "--sandbox", c.mode)
		celltest.Contains(t, result, c.want)
		celltest.Lacks(t, result, "dummy secret")
		if w.Exists("new") || !w.Exists("plain") || !w.Exists(".env") || !w.Exists("a.pem") || !w.Exists("~/outside") {
			t.Fatalf("%q was partly applied", c.section)
		}
	}
}

func TestUndoAndRedoAPatch(t *testing.T) {
	t.Parallel()
	p := newProject(t, `printf 'one\r\n' > a; echo gone > b; chmod 600 b; echo run > c; chmod 750 c`)
	before := p.state()
	p.calls(patches("*** Update File: a\n-one\n+two\n*** Delete File: b\n" +
		"*** Update File: c\n*** Move to: bin/c\n*** Add File: new/d\n+d"))
	p.WantFile("a", "two\r\n")
	wantPerm(t, p.Path("bin/c"), 0o750)
	if p.Exists("b") || p.Exists("c") {
		t.Error("a deleted or moved file is still there")
	}
	celltest.Contains(t, p.Read(p.SessionFile(p.Session(), "messages.jsonl")), `+++ /dev/null\n@@`)
	after := p.state()
	p.enter("/undo").WantCode(0)
	p.wantState(before)
	p.enter("/redo").WantCode(0)
	p.wantState(after)
}

func TestChildsPatchIsLeasedAndReviewed(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(grantedChild("a", "a.txt")))
	w.Write("a.txt", "old\n")
	w.Write("theirs.txt", "old\n")
	w.play(reviewerRole, llmtest.Sequence(llmtest.Say("REJECT: keep it"), llmtest.Say("APPROVE")))
	w.does("a",
		patches("*** Add File: never.txt\n*** Delete File: theirs.txt"),
		patches("*** Delete File: a.txt\n*** Delete File: missing.txt"),
		patches("*** Add File: never.txt\n*** Delete File: a.txt"),
		patches("*** Update File: a.txt\n*** Move to: b.txt\n-old\n+new"))
	w.Run("-p", runJobFile).WantCode(0)
	w.wantResults("a", "not yours", "does not exist", "keep it", "Moved a.txt to b.txt")
	celltest.Contains(t, w.seenBy(reviewerRole), "deletes this file")
	w.WantFile("b.txt", "new\n")
	w.WantFile("theirs.txt", "old\n")
	files := w.job().Reports["a"].Files
	if w.Exists("never.txt") || w.Exists("a.txt") || !slices.Equal(files, []string{"a.txt", "b.txt"}) {
		t.Errorf("the child left the wrong files, and reports %q", files)
	}
}
