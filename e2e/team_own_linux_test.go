package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/team/job"
)

const tenLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

func TestOwnWorkspaceMergesWhatCommandsDoAndUndoTakesItBack(t *testing.T) {
	t.Parallel()
	eachView(t, together(ownChild("a", ".")), func(t *testing.T, w ownWorld) {
		w.Write(".gitignore", "deps/\nout/\n")
		w.Write("deps/lib", "a dependency\n")
		for _, name := range []string{"format.txt", "old/moved.txt", "gone/deep/x.txt", "run.sh", "swap", "tool.txt"} {
			w.Write(name, "was "+name+"\n")
		}
		w.Git("init", "-q")
		before := treeOf(t, w.Dir)
		w.does("a", reads("tool.txt"), edits("tool.txt", "was", "is"), runs("set -e; sed -i s/was/is/ format.txt; "+
			"mv old new; rm -r gone swap; mkdir -p swap out; cat deps/lib >swap/in; chmod +x run.sh; ln -s run.sh link; "+
			`printf 'a\0b' >data.bin; echo built >out/app; cat tool.txt`), reads("new/moved.txt"))
		w.meanwhile("a", 4, func() {
			if now := treeOf(t, w.Dir); now != before {
				t.Errorf("before the merge, the workspace is:\n%s", now)
			}
		})
		w.Run("--yes", "-p", runJobFile).WantCode(0)

		w.wantResults("a", "is tool.txt", "was old/moved.txt")
		celltest.Lacks(t, w.seenBy("a")+w.requestsOf("a")[0].System, "/proc/", "not kept")
		w.WantFile("format.txt", "is format.txt\n")
		w.WantFile("tool.txt", "is tool.txt\n")
		w.WantFile("new/moved.txt", "was old/moved.txt\n")
		w.WantFile("swap/in", "a dependency\n")
		w.WantFile("data.bin", "a\x00b")
		after := treeOf(t, w.Dir)
		celltest.Contains(t, after, "run.sh -rwx", "link L")
		celltest.Lacks(t, after, "\nold", "\ngone", "\nout")

		w.wantRequests(reviewerRole, 1)
		celltest.Contains(t, w.seenBy(reviewerRole), "The task of a.", "-was format.txt\n+is format.txt",
			`"new/moved.txt": moved unchanged from "old/moved.txt"`, `"gone/deep/x.txt": deleted`, "binary file of 3 bytes",
			`link to "run.sh"`, "mode 7")
		report := w.job().Reports["a"]
		celltest.Contains(t, report.Summary, "Report of a.", "git ignores them: out")
		if !slices.Contains(report.Files, "run.sh") || len(report.Files) != 10 || report.ReviewsApproved != 1 {
			t.Errorf("the report is %+v", report)
		}
		w.wantNoViews()

		w.Run("-c", "-p", "/undo").WantCode(0)
		if now := treeOf(t, w.Dir); now != before {
			t.Errorf("after /undo the workspace is:\n%s\nand was:\n%s", now, before)
		}
		w.Run("-c", "-p", "/redo").WantCode(0)
		if now := treeOf(t, w.Dir); now != after {
			t.Errorf("after /redo the workspace is:\n%s\nand was:\n%s", now, after)
		}
	})
}

func TestOwnWorkspacesAreApartAndMergeThreeWays(t *testing.T) {
	t.Parallel()
	eachView(t, together(ownChild("a", "n.txt"), ownChild("b", "n.txt")), func(t *testing.T, w ownWorld) {
		w.Write("n.txt", tenLines)
		w.does("a", runs("sed -i s/^1$/one/ n.txt; echo a >a.txt; mkdir A; echo a >A/in"))
		w.hold("a", 0, w.asked("b", 1))
		w.does("b", runs("echo files: $(ls); echo first: $(head -1 n.txt)"), runs("sed -i s/^10$/ten/ n.txt"))
		w.hold("b", 0, func() bool { return w.Exists("a.txt") && strings.HasPrefix(w.Read("n.txt"), "one") })
		w.meanwhile("b", 2, func() { w.Write("n.txt", strings.Replace(w.Read("n.txt"), "5", "five", 1)) })
		w.Run("--yes", "-p", runJobFile).WantCode(0)

		celltest.Contains(t, w.seenBy("b"), "files: job.json n.txt\nfirst: 1\n")
		w.WantFile("n.txt", "one\n2\n3\n4\nfive\n6\n7\n8\n9\nten\n")
		w.WantFile("a.txt", "a\n")
		w.wantRequests(reviewerRole, 2)
		w.wantNoViews()
	})
}

func TestOwnWorkspaceConflictGoesBackToTheChild(t *testing.T) {
	t.Parallel()
	eachView(t, together(ownChild("a", "n.txt")), func(t *testing.T, w ownWorld) {
		w.Write("n.txt", tenLines)
		w.does("a", runs("sed -i s/^5$/mine/ n.txt"), llmtest.Say("First."), reads("n.txt"), llmtest.Say("Markers left."),
			runs("sed -i '/^[<=>]/d' n.txt"))
		w.meanwhile("a", 1, func() { w.Write("n.txt", strings.Replace(tenLines, "5", "theirs", 1)) })
		w.meanwhile("a", 4, func() { celltest.Lacks(t, w.Read("n.txt"), "mine", "<<<") })
		w.Run("--yes", "-p", runJobFile).WantCode(0)

		celltest.Contains(t, w.seenBy("a"), "it conflicts with", "<<<<<<< workspace", "a conflict is still marked in n.txt",
			"between conflict markers (lines 5-9)")
		w.WantFile("n.txt", strings.Replace(tenLines, "5", "theirs\nmine", 1))
		w.wantRequests(reviewerRole, 1)
		w.wantNoViews()
	})
}

func TestOwnWorkspaceMendsWhatWasRefused(t *testing.T) {
	t.Parallel()
	w := newOwnTeam(t, together(ownChild("a", "mine.txt")), jailSetting{})
	w.Write("mine.txt", "old\n")
	w.Write("other.txt", "old\n")
	w.Write("third.txt", "old\n")
	w.play(reviewerRole, llmtest.Sequence(llmtest.Say("REJECT: too rude"), llmtest.Say("APPROVE")))
	w.does("a", runs("echo rude | tee mine.txt other.txt; rm third.txt"), llmtest.Say("First."),
		runs("echo old | tee other.txt third.txt; chmod 644 third.txt"), llmtest.Say("Second."),
		runs("chmod 600 third.txt"), llmtest.Say("Third."), runs("echo polite >mine.txt"))
	w.meanwhile("a", 6, func() { w.WantFile("mine.txt", "old\n") })
	w.Run("-p", runJobFile).WantCode(0)

	celltest.Contains(t, w.seenBy("a"), "not yours to change: other.txt, third.txt.", "third.txt (its mode was 600)",
		"too rude")
	w.WantFile("mine.txt", "polite\n")
	w.WantFile("other.txt", "old\n")
	if r := w.job().Reports["a"]; r.Patch != "" || r.ReviewsDenied != 1 || !slices.Equal(r.Files, []string{"mine.txt"}) {
		t.Errorf("the report is %+v", r)
	}
	w.wantNoViews()
}

func TestOwnWorkspaceThatCannotBeMergedIsKeptAsAPatch(t *testing.T) {
	t.Parallel()
	const work = `echo new >mine.txt; printf '\0' >data.bin; rm "odd name.txt"`
	const undo = `umask 077; echo old | tee mine.txt "odd name.txt"; rm data.bin`
	done := llmtest.Say("Done.")
	for name, c := range map[string]struct {
		replies []llmtest.Reply
		want    string
	}{
		"insists":   {[]llmtest.Reply{done, done}, "not good"},
		"withdraws": {[]llmtest.Reply{done, runs(undo), done}, "not good"},
		"breaks":    {[]llmtest.Reply{llmtest.Fail(400, "no more today")}, "no more today"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newOwnTeam(t, together(ownChild("a", ".")), jailSetting{})
			w.Write("mine.txt", "old\n")
			w.Write("odd name.txt", "old\n")
			before := treeOf(t, w.Dir)
			w.play(reviewerRole, llmtest.Always(llmtest.Say("REJECT: not good")))
			w.play("a", llmtest.Sequence(append([]llmtest.Reply{runs(work)}, c.replies...)...))
			w.Run("-p", runJobFile).WantCode(1)

			w.wantStatus(job.Failed)
			if now := treeOf(t, w.Dir); now != before {
				t.Errorf("the workspace is:\n%s", now)
			}
			report := w.job().Reports["a"]
			celltest.Contains(t, report.Summary, c.want)
			w.Git("apply", report.Patch)
			w.WantFile("mine.txt", "new\n")
			w.WantFile("data.bin", "\x00")
			if w.Exists("odd name.txt") || len(report.Files) > 0 {
				t.Errorf("the patch deletes nothing, or the report is wrong: %+v", report)
			}
		})
	}
}

func TestOwnWorkspaceSurvivesAKill(t *testing.T) {
	t.Parallel()
	eachView(t, together(ownChild("a", "n.txt")), func(t *testing.T, w ownWorld) {
		w.Write("n.txt", tenLines)
		w.does("a", runs("sed -i s/^1$/one/ n.txt; echo made >new.txt"), llmtest.Say("Never.").Hang())
		p := w.Launch(w.jailed.command("--yes", "-p", runJobFile))
		<-w.Server.Hung()
		p.Kill()
		w.WantFile("n.txt", tenLines)

		w.Write("n.txt", strings.Replace(tenLines, "10", "ten", 1))
		w.does("a", reads("new.txt"))
		w.Run("--yes", "-c", "-p", "/teamworks resume "+w.job().ID).WantCode(0)
		celltest.Contains(t, w.seenBy("a"), "sed -i", "interrupted", "made")
		w.WantFile("n.txt", "one\n2\n3\n4\n5\n6\n7\n8\n9\nten\n")
		w.WantFile("new.txt", "made\n")
		w.wantNoViews()
	})
}

func TestOwnWorkspaceReachesNothingElse(t *testing.T) {
	t.Parallel()
	for _, s := range []jailSetting{{name: "overlay"}, {name: "copy", capped: true}} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			w := newOwnTeam(t, together(ownChild("a")), s)
			w.Write("real.txt", "old\n")
			w.Write("~/.ssh/id_rsa", "dummy secret\n")
			w.Write("~/added/x.txt", "old\n")
			w.Git("init", "-q")
			w.does("a", reads(w.Path("real.txt")), edits(w.Path("real.txt"), "old", "new"),
				runs(fmt.Sprintf("echo new >%s; echo new >~/added/x.txt; echo x >.git/hooks/pre-commit; ln -s ~/.ssh/id_rsa key",
					w.Path("real.txt"))),
				reads("key"), writes(w.Path("~/added/y.txt"), "new\n"), llmtest.Say("Done."))
			w.Run("--add-dir", w.Path("~/added"), "-p", runJobFile).WantCode(1)

			celltest.Contains(t, w.seenBy("a"), "is protected", "outside your workspace", "not yours to change: real.txt")
			celltest.Lacks(t, w.seenBy("a"), "dummy secret")
			w.WantFile("real.txt", "old\n")
			w.WantFile("~/added/x.txt", "old\n")
			if w.Exists(".git/hooks/pre-commit") || w.Exists("~/added/y.txt") || w.Exists("key") {
				t.Error("a file got out")
			}
		})
	}
}

func TestOwnWorkspaceFromASubfolderThatHoldsTheDataFolder(t *testing.T) {
	t.Parallel()
	eachView(t, together(ownChild("a", "n.txt")), func(t *testing.T, w ownWorld) {
		plan := w.Read("job.json")
		w.Dir = w.Home
		w.Git("init", "-q")
		w.Write("sub/job.json", plan)
		w.Write("sub/n.txt", "old\n")
		w.Write("sub/deep/AGENTS.md", "Be brief.\n")
		w.Dir = w.Path("sub")
		w.does("a", runs("echo new >n.txt"), writes("deep/x.txt", "x\n"))
		w.Run("--yes", "-p", runJobFile).WantCode(0)
		celltest.Contains(t, w.seenBy("a"), "Be brief.")
		w.WantFile("n.txt", "new\n")
		w.WantFile("deep/x.txt", "x\n")
	})
}

func TestALaterStageMayChangeWhatAnOwnWorkspaceCreated(t *testing.T) {
	t.Parallel()
	w := newOwnTeam(t, `{"workspace":"own","workflow":{"stages":[{"name":"one","agents":[`+plainChild("a")+`]},
		{"name":"two","agents":[`+plainChild("b")+`]}]}}`, jailSetting{})
	w.does("a", runs("mkdir d; echo a >d/new.txt"))
	w.does("b", runs("echo b >>d/new.txt"))
	w.Run("-p", runJobFile).WantCode(0)
	w.WantFile("d/new.txt", "a\nb\n")
}

func TestTerminalShowsAMergeAndThenNoRowForIt(t *testing.T) {
	t.Parallel()
	w := newTeam(t, together(ownChild("a")))
	w.does("a", writes("a.txt", "a\n"))
	term := w.Terminal()
	term.WaitPrompt()
	converse(term, runJobFile, "◆ a merged 1 file")
	celltest.Lacks(t, term.Text(), "merge a.txt")
}
