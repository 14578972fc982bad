package gitstate

import (
	"strings"
	"testing"
)

func TestUndoAndRedo(t *testing.T) {
	const (
		stashes = history + "echo s1 > a; git stash; echo s2 > b; echo u > u; git stash -u; echo s3 > a; git stash\n"
		commit  = "echo new > b; git commit -am new"
		many    = "mkdir m; for i in $(seq 300); do echo $i > m/$i; done; git add m"
	)
	// " | " separates the commands of a turn.
	for name, test := range map[string]struct{ setup, turn string }{
		"first commit":       {"echo 1 > a", "git add a | git commit -m first"},
		"commit":             {history, commit},
		"amend":              {history, "echo 9 > a; git commit -a --amend -m again"},
		"switch":             {history, "git switch side"},
		"new branch":         {history, "git switch -c x/y/z | " + commit},
		"orphan":             {history, "git switch --orphan empty"},
		"detach":             {history, "git switch --detach | " + commit},
		"leave detached":     {history + "git switch --detach;" + commit, "git switch main"},
		"reset":              {history + "echo staged > b; git add b", "git reset --hard HEAD~"},
		"rebase":             {history, "git rebase -X theirs side"},
		"rebase stopped":     {history + "echo dirty > b", "! git rebase --autostash side"},
		"rebase continued":   {history + "! git rebase side", "echo 4 > a; git add a | git rebase --continue"},
		"rebase aborted":     {history + "! git rebase --apply side", "git rebase --abort"},
		"am stopped":         {history + "git format-patch -1 side --stdout > ../p", "! git am -3 ../p"},
		"merge":              {history, "git merge -X ours side"},
		"merge stopped":      {history, "! git merge side"},
		"merge concluded":    {history + "! git merge side", "git commit -a"},
		"cherry-pick":        {history, "git cherry-pick -X theirs side"},
		"cherry-pick stops":  {history, "! git cherry-pick side main"},
		"bisect":             {history + commit, "git bisect start HEAD HEAD~2"},
		"stash push":         {history + "echo s > a", "git stash"},
		"stash pop":          {history + "echo s > a; git stash", "git stash pop"},
		"stash drop":         {stashes, "git stash drop 'stash@{1}'"},
		"stash clear packed": {stashes + "git pack-refs --all", "git stash clear"},
		"mv":                 {history, "git mv a z; git mv d a"},
		"add":                {history + "echo v1 > n; git add n", "echo v2 > n; git add n"},
		"add flags": {history, "echo n > n; git add -N n; git update-index --skip-worktree a; " +
			"git update-index --assume-unchanged --chmod=+x b"},
		"add odd names": {history,
			`git update-index --add --cacheinfo "100644,$(git rev-parse :a),$(printf 'x\377\n y')"`},
		"add many":  {history, many + " | git rm -r --cached d | echo x > m/1; git add m"},
		"branch -D": {history, "git branch -D side"},
		"branch -m": {history, "git branch -m main main/sub"},
		"tags":      {history + "git tag -a old -m old side", "git tag -d old; git tag -a new -m new; git tag light"},
		"many tags": {history, `seq 110 |sed 's,.*,create refs/tags/t& HEAD,' |git update-ref --stdin`},
		"notes":     {history, "git notes add -m note"},
		"packed": {history + "git tag -a v1 -m v1; git tag -a v2 -m v2; git pack-refs --all",
			"git tag -d v1; git branch -D side; git tag -a v0 -m v0; git pack-refs --all"},
		"pruned later": {stashes, "git stash drop | git branch -D side | " + prune},
		"pruned at once": {stashes + "echo v > n; git add n",
			"git stash clear; git branch -D side; git rm -f n;" + prune},
		"index v4":     {history + many + "; git update-index --index-version 4", "git mv m/17 m/170x"},
		"split index":  {history + "git config core.splitIndex true;" + many, "git rm -f m/7 | " + commit},
		"sparse index": {history + "git sparse-checkout set --sparse-index e", commit},
		"sha256":       {"rm -rf .git; git init --object-format=sha256;" + history, commit + " | git branch -D side"},
		"shallow":      {history + "mv .git ../o.git; rm -r *; git clone --depth 1 file://$HOME/o.git .", commit},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, test.setup)
			before := w.state()
			c := w.turn(strings.Split(test.turn, " | ")...)
			after := w.state()
			if before == after || len(c.Describe()) == 0 {
				t.Fatalf("nothing changed, or nothing is described: %q", c.Describe())
			}
			w.wantLines("gaps", c.Gaps())
			w.collect(c)
			for i, step := range []*Change{c.Reversed(), c} {
				w.sh(prune)
				w.wantConflicts(step)
				w.apply(step, false)
				w.apply(step, false) // as after a kill
				w.wantState([]string{before, after}[i])
				w.sh(`git fsck --full; test -z "$(find .git -name '*.lock' -o -name 'cell-*')"`)
			}
		})
	}
}

func TestGitCarriesOnWithARestoredOperation(t *testing.T) {
	for start, finish := range map[string]string{
		"! git merge side":  "git merge --abort; test $(cat b) = 1",
		"! git rebase side": "git add a; git rebase --continue; git merge-base --is-ancestor side main",
	} {
		w := newWorld(t, history+"git switch side; echo 5 > b; git commit -am b; git switch main")
		c := w.turn(start)
		w.apply(c.Reversed(), false)
		w.apply(c, false)
		if status := w.sh(finish + "; git status -sb"); status[strings.LastIndex(status, "##"):] != "## main\n" {
			t.Errorf("after %s: %s", finish, status)
		}
	}
}
