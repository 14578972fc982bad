package e2e

import (
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// withOrigin makes the workspace a repository with one commit, and returns a bare clone outside it.
func withOrigin(w *celltest.World) string {
	w.Git("init", "-q", "-b", "main")
	w.Git("commit", "-q", "--allow-empty", "-m", "first")
	w.Git("clone", "-q", "--bare", ".", "../origin.git")
	return w.Path("../origin.git")
}

func TestJailKeepsHarmlessGitSettings(t *testing.T) {
	eachJail(t, fullJails(), func(t *testing.T, w jailWorld) {
		origin := withOrigin(w.World)
		w.Write("~/.gitconfig", "[safe]\ndirectory = *\n")
		w.Write(".git/config", "# mine\n"+w.Read(".git/config"))
		before := w.Read(".git/config")
		results := w.run([]llmtest.Reply{
			execCall("git remote add up "+origin+" && git fetch -q up && git switch -c a --track up/main && "+
				"git branch -m a b && git rev-parse --abbrev-ref b@{u}", false),
			execCall("git branch --track gone up/main && git remote rename up origin && "+
				"git config user.name 'A #1'", false),
			execCall("git branch -d gone && git config user.name", false),
			execCall("git config user.email a@b && git config core.fsmonitor ./x && git config include.path ../x && "+
				"git config core.worktree .. && git remote add bad 'ext::sh -c true'", false),
			execCall("cp -r . $TMPDIR/copy && cd $TMPDIR/copy && git remote remove origin", false),
		}, "--sandbox", "auto")
		celltest.Contains(t, results[0], "up/main", "exitcode=0")
		celltest.Contains(t, results[2], "A #1", "exitcode=0")
		celltest.Contains(t, results[3], "not kept", "core.fsmonitor", "include.path", "core.worktree",
			"remote.bad.url", "exitcode=1")
		celltest.Contains(t, results[4], "exitcode=0")
		config := w.Read(".git/config")
		celltest.Contains(t, config, before)
		celltest.Lacks(t, config, "fsmonitor", "include", "worktree", "ext::", "gone", `"up"`, `"a"`)
		celltest.Contains(t, w.Git("config", "--list"), "remote.origin.url="+origin, "branch.b.remote=origin",
			"user.name=A #1", "user.email=a@b")
	})
}

func TestJailKeepsGitSettingsOfWorktreesAndSubmodules(t *testing.T) {
	eachJail(t, fullJails()[:1], func(t *testing.T, w jailWorld) {
		w.Git("-c", "protocol.file.allow=always", "submodule", "add", withOrigin(w.World), "lib")
		w.Git("config", "extensions.worktreeConfig", "true")
		w.Git("worktree", "add", "../linked")
		result := w.run([]llmtest.Reply{execCall("git -C lib branch -m renamed", false)}, "--sandbox", "auto")[0]
		celltest.Contains(t, result, "exitcode=0")
		celltest.Contains(t, w.Git("-C", "lib", "config", "branch.renamed.remote"), "origin")

		w.Dir = w.Path("../linked")
		result = w.run([]llmtest.Reply{
			execCall("git config user.name Shared && git config --worktree user.email own@b", false),
		}, "--sandbox", "auto")[0]
		celltest.Contains(t, result, "exitcode=0")
		celltest.Contains(t, w.Git("config", "--list"), "user.name=Shared", "user.email=own@b")
	})
}

func TestPlanKeepsNoGitSettings(t *testing.T) {
	w := modeWorld(t)
	before := w.Read(".git/config")
	result := inMode(w, "plan", execCall("git config user.name Planned && git config user.name", false))
	celltest.Contains(t, result, "Planned", "exitcode=0")
	w.WantFile(".git/config", before)
	if w.Exists(".git/config.jail") {
		t.Error("plan left a folder in .git")
	}
}

// Keeping one command's settings must not lift the guard from another that is still running.
func TestGitConfigStaysGuardedFromARunningJob(t *testing.T) {
	eachJail(t, fullJails()[:1], func(t *testing.T, w jailWorld) {
		withOrigin(w.World)
		const await = "until [ -e %s ]; do sleep 0.01; done"
		w.Write("job.sh", strings.Replace(await, "%s", "go", 1)+"; git config core.pager x; touch tried; sleep 600")
		w.Script(execCall("sh job.sh", true), execCall("git config user.name Kept", false),
			execCall("touch go; "+strings.Replace(await, "%s", "tried", 1)+"; git config --list", false),
			llmtest.Say("Finished."))
		term := w.Terminal("--sandbox", "auto")
		converse(term, "go", "Finished.")
		for _, config := range []string{w.LastRequest().LastResult(), w.Git("config", "--list")} {
			celltest.Contains(t, config, "user.name=Kept")
			celltest.Lacks(t, config, "core.pager")
		}
	})
}

func TestKillLeavesNoDraftInGitConfig(t *testing.T) {
	eachJail(t, fullJails()[:1], func(t *testing.T, w jailWorld) {
		withOrigin(w.World)
		before := w.Read(".git/config")
		w.Script(execCall("git config core.pager x && touch set && sleep 600", false))
		cmd := w.Command("--sandbox", "auto", "-p", "go")
		cell := w.Launch(cmd)
		celltest.Eventually(t, "the key to be set", func() bool { return w.Exists("set") })
		w.WantFile(".git/config", before)
		if err := cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		cell.Wait()
		w.WantFile(".git/config", before)
	})
}
