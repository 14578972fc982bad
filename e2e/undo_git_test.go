package e2e

import (
	"path/filepath"
	"testing"

	"cell/dev/celltest"
)

// withBranches is a repository with two branches that have diverged, a tag and two stashes.
const withBranches = `git init -q -b main; echo a >a.txt; echo b >b.txt; git add .; git commit -qm first; git tag v1
	git switch -qc topic; echo topic >topic.txt; git add .; git commit -qm topic
	git switch -q main; echo a2 >a.txt; git commit -qam second
	echo older >b.txt; git stash -q; echo stashed >b.txt; git stash -q`

func TestUndoAndRedoCoverGit(t *testing.T) {
	t.Parallel()
	const dirty = "echo staged >a.txt; git add a.txt; echo unstaged >>a.txt; echo loose >loose.txt"
	for _, c := range []struct{ setup, line string }{
		{dirty, "git add ."},
		{dirty, "git commit -qam third"},
		{dirty, "git commit -q --amend -m reworded"},
		{dirty, "git reset --hard HEAD~"},
		{dirty, "git stash -u"},
		{"", "git stash pop"},
		{"", "git stash drop 'stash@{1}'"},
		{"", "git stash clear"},
		{"", "git switch topic"},
		{"", "git switch -c fresh"},
		{"", "git switch --detach v1"},
		{"git switch -q --detach v1", "git commit --allow-empty -m adrift"},
		{"git pack-refs --all", "git branch -D topic && git tag -d v1 && git tag -am note v2"},
		{"", "git branch -m trunk"},
		{"", "git rebase topic"},
		{"", "git merge --no-edit topic"},
		{"", "git mv a.txt c.txt"},
		{"", "git rm b.txt"},
	} {
		t.Run(c.line, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withBranches+"\n"+c.setup)
			files, repository := p.state(), p.gitState()
			p.turn(c.line)
			filesAfter, repositoryAfter := p.state(), p.gitState()
			const collect = "git reflog expire --expire=now HEAD $(git for-each-ref --format='%(refname)' refs/heads)" +
				"; git gc -q --prune=now"

			p.sh(collect)
			p.enter("/undo").WantCode(0).WantStdout(undidAll, "  git      ")
			p.wantState(files)
			p.wantGitState(repository)
			p.Git("fsck", "--no-dangling")

			p.sh(collect)
			p.enter("/redo").WantCode(0)
			p.wantState(filesAfter)
			p.wantGitState(repositoryAfter)
			p.Git("fsck", "--no-dangling")
		})
	}
}

func TestUndoOfAMergeThatStoppedAtAConflict(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"git merge topic", "git rebase topic", "git cherry-pick topic"} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withBranches+"; echo other >topic.txt; git add .; git commit -qm clash")
			files, repository, status := p.state(), p.gitState(), p.Git("status")
			p.turn("! " + line)
			r := p.enter("/undo").WantCode(0)
			p.wantState(files)
			p.wantGitState(repository)
			if p.Git("status") != status { // git still takes it to be under way
				r.WantStdout(undidPart)
			}
		})
	}
}

func TestUndoNamesAPush(t *testing.T) {
	t.Parallel()
	p := newProject(t, withBranches+`; git init -q --bare "$TMPDIR/origin.git"
		git remote add origin "$TMPDIR/origin.git"; git push -q origin main`)
	repository := p.gitState()
	p.turn("echo a3 >a.txt; git commit -qam third; git push origin main")
	pushed := p.Git("rev-parse", "main")
	p.enter("/undo").WantCode(0).WantStdout(undidPart, "push")
	p.wantGitState(repository)
	celltest.Contains(t, p.Git("-C", filepath.Join(p.Root, "tmp", "origin.git"), "rev-parse", "main"), pushed)
}

func TestUndoLeavesACommitThatTheUserMadeSince(t *testing.T) {
	t.Parallel()
	p := newProject(t, withBranches)
	p.turn("echo a3 >a.txt; git commit -qam third")
	p.sh("echo mine >mine.txt; git add .; git commit -qm mine")
	files, repository := p.state(), p.gitState()
	p.enter("/undo").WantCode(1).WantStderr("nothing was changed", "main", "/undo skip")
	p.wantState(files)
	p.wantGitState(repository)
	p.enter("/undo skip").WantCode(0).WantStdout(undidPart)
	celltest.Contains(t, p.Git("log", "-1", "--format=%s", "main"), "mine")
}

func TestUndoLeavesABranchThatAnotherWorktreeHas(t *testing.T) {
	t.Parallel()
	p := newProject(t, withBranches)
	p.turn("git branch -f topic main")
	p.sh(`git worktree add -q "$TMPDIR/other" topic`)
	tip := p.Git("rev-parse", "topic")
	r := p.enter("/undo force")
	celltest.Contains(t, r.Stdout+r.Stderr, "topic")
	celltest.Lacks(t, r.Stdout, undidAll)
	celltest.Contains(t, p.Git("rev-parse", "topic"), tip)
}

func TestUndoRunsNoHookOrFilter(t *testing.T) {
	t.Parallel()
	p := newProject(t, withBranches)
	p.turn("git stash pop && git commit -qam third && git switch -q topic")
	tripped := filepath.Join(p.Root, "tmp", "tripped")
	p.Write("~/tripwire", "#!/bin/sh\necho \"$0 $*\" >>"+tripped+"\ncat\n")
	p.sh(`chmod +x ~/tripwire; mkdir -p .git/hooks .git/info; echo '* filter=wire diff=wire' >.git/info/attributes
		for hook in reference-transaction post-index-change post-checkout post-commit post-rewrite pre-auto-gc; do
			cp ~/tripwire .git/hooks/$hook
		done
		for key in filter.wire.clean filter.wire.smudge diff.wire.textconv core.fsmonitor; do
			git config $key ~/tripwire
		done`)
	p.enter("/diff").WantCode(0)
	p.enter("/undo").WantCode(0).WantStdout(undidAll)
	p.enter("/redo").WantCode(0)
	p.turn("echo more >>a.txt")
	if p.Exists(tripped) {
		t.Errorf("cell ran:\n%s", p.Read(tripped))
	}
	p.sh("git branch proof </dev/null")
	celltest.Contains(t, p.Read(tripped), "reference-transaction")
}
