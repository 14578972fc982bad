package gitstate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestConflictsAreLeftAndForceKeepsWhatItDisplaces(t *testing.T) {
	t.Parallel()
	w := newWorld(t, history)
	before := w.state()
	undo := w.turn("echo t > b; git commit -am turn; git tag v1; echo s > a; git stash").Reversed()
	w.sh("echo u > b; git commit -am mine; echo mine > a; git stash; echo staged > b; git add b")
	w.wantConflicts(undo, "branch main", "the index", "the stash")

	done := w.apply(undo, false, "branch main (it has changed", `the index for "b" (`, "the stash (")
	w.wantLines("done", done, "tag v1")
	w.sh(`test "$(git log -1 --format=%s) $(git show :b) $(git show stash:a)" = "mine staged mine"`)

	done = w.apply(undo, true)
	w.wantState(before)
	w.sh(prune)
	for i, want := range map[int]string{1: "b u", 2: "b staged", 3: "a mine"} {
		_, refs, _ := strings.Cut(strings.TrimSuffix(done[i], ")"), "kept as ")
		file, content, _ := strings.Cut(want, " ")
		refs = strings.ReplaceAll(refs, ",", "")
		w.sh("for r in " + refs + "; do git show $r:" + file + "; done | grep -x " + content)
	}
}

func TestAChangeBetweenCommandsIsAConflict(t *testing.T) {
	t.Parallel()
	w := newWorld(t, history)
	first := w.turn("git commit --allow-empty -m first")
	w.sh("git commit --allow-empty -m mine")
	undo := first.Then(w.turn("git commit --allow-empty -m second")).Reversed()
	w.wantConflicts(undo, "branch main")
	w.apply(undo, false, "branch main")
}

func TestWhatTheUserStagedStays(t *testing.T) {
	t.Parallel()
	w := newWorld(t, history)
	undo := w.turn("echo n > n; git add n; git rm -r d").Reversed()
	w.sh("echo mine > b; git add b; git status")
	w.wantConflicts(undo)
	w.sh("echo file > d; git add d")
	w.wantConflicts(undo, "the index")
	w.apply(undo, false, `the index for "d/c" and 1 other path`)
	w.sh(`test "$(git ls-files | xargs) $(git show :b)" = "a b d mine"`)
	w.apply(undo, true)
	w.sh(`test "$(git ls-files | xargs) $(git show :b)" = "a b d/c mine"`)
}

func TestWhatCannotMoveIsLeftEvenByForce(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ turn, user, left string }{
		{"git branch x", "git switch x", "branch x (it is checked out)"},
		{"git switch --detach", "git branch -D main", "HEAD (branch main no longer exists)"},
		{"git branch -D side", "git branch side/x", "branch side (branch side/x is in its way)"},
		{"git branch -f side main", "git worktree add ../other side", "branch side (another worktree has"},
		{"git switch --detach", "git worktree add ../other main", "HEAD (another worktree has branch main"},
		{"git branch x side; git branch -D side", "git branch -D x;" + prune, "branch side (git has pruned"},
		{"git tag v1", "git init --separate-git-dir ../moved", "tag v1 (.git now leads to another"},
	} {
		w := newWorld(t, history)
		undo := w.turn(test.turn).Reversed()
		w.sh(test.user)
		want := w.state()
		w.apply(undo, true, test.left)
		w.wantState(want)
	}
}

func TestLinkedWorktree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, history+"git worktree add ../linked side")
	w.root = filepath.Join(w.home, "linked")
	w.repo = Open(w.root, w.environ, w.store)
	if c := w.turn("git -C ../repo commit --allow-empty -m theirs"); c != nil {
		t.Fatalf("another worktree's commit was recorded: %+v", c)
	}
	before := w.state()
	c := w.turn("echo x > b; git commit -am x", "! git merge main")
	after := w.state()
	w.apply(c.Reversed(), false)
	w.wantState(before)
	w.apply(c, false)
	w.wantState(after)
}

func TestGapsAndNonChanges(t *testing.T) {
	t.Parallel()
	const remote = history + `git clone --bare . ../o.git; git remote add origin ../o.git; git fetch
		git -C ../o.git branch theirs side; git -C ../o.git tag -a v1 -m v1 side; git commit --allow-empty -m ahead`
	for _, test := range []struct{ setup, turn, gap string }{
		{remote, "git fetch; git rev-parse v1 origin/theirs", ""},
		{remote, "git -C ../o.git branch -D side; git fetch --prune", ""},
		{history, "touch a; git status; git gc; git reset", ""},
		{remote, "git push origin main; git fetch", "the push to origin/main (a remote is never changed)"},
		{remote, "git push origin :side", "any push that moved or deleted origin/side"},
		{history, "git worktree add -b x ../x", "branch x (another worktree has it checked out)"},
		{history, "git config a.b c", "git's config"},
		{history, "rm -rf .git", "the git repository (.git was removed)"},
		{history, "echo junk > .git/index", "the index (the index is damaged)"},
		{history, "mkfifo .git/MERGE_HEAD", "any change to git (the repository cannot be read"},
		{history + "git submodule add ./ sub", "git -C sub commit --allow-empty -m x", "HEAD of the submodule sub"},
	} {
		w := newWorld(t, test.setup)
		c := w.turn(test.turn)
		if test.gap == "" && c != nil {
			t.Errorf("%s: %q %q", test.turn, c.Describe(), c.Gaps())
		}
		if test.gap != "" {
			w.wantLines(test.turn, c.Gaps(), test.gap)
			w.wantLines(test.turn, c.Describe())
		}
	}
}

func TestDescribe(t *testing.T) {
	t.Parallel()
	w := newWorld(t, history)
	c := w.turn("git mv a z; git commit -m z", "echo s > b; git stash", "git switch -c x")
	ids := strings.Fields(w.sh("git log -2 --format=%h"))
	w.wantLines("lines", c.Describe(), "HEAD: main to x", "branch main: "+ids[1]+" to "+ids[0],
		"branch x: created at "+ids[0], "index: 2 paths", "stash")
	if c = c.Then(c.Reversed()); c != nil {
		t.Errorf("a change and its reverse leave %q", c.Describe())
	}
}

func TestNoRepositoryAndNoGit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "rm -rf .git")
	if s := w.snapshot(); s != nil || s.Blobs() != nil || w.turn("git init") != nil {
		t.Fatal("a folder that is no repository has a snapshot or a change")
	}
	// A program in the work tree is never taken for git.
	w.sh(history + "mkdir bin; printf '#!/bin/sh\\n: > %s/ran' $HOME > bin/git; chmod +x bin/git")
	w.repo = Open(w.root, []string{"PATH=bin:" + w.root + "/bin"}, w.store)
	w.wantLines("gaps", w.turn("git status").Gaps())
	w.wantLines("gaps", w.turn("git tag v1").Gaps(), "tag v1 (git is not on PATH)")
	w.sh("test ! -e ../ran")
}

func TestChangesAfterAKillAreOnlyNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, history)
	before := w.snapshot()
	w.sh("git tag turn; find .git -exec touch -t 202001010000 {} +")
	w.sh("echo x > b; git commit -am mine; git branch -D side")
	c := w.since(before, time.Now().Add(-time.Hour))
	w.wantLines("lines", c.Describe(), "tag turn")
	w.wantLines("gaps", c.Gaps(), "branch main (it changed after", "branch side (", "the index (")
}

func TestLocks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, history)
	before := w.state()
	undo := w.turn("git switch -c x/y; echo x > b; git commit -am x; ! git rebase side").Reversed()
	after := w.state()
	w.sh(": > .git/index.lock")
	if _, _, err := w.repo.Apply(t.Context(), undo, true); err == nil || !strings.Contains(err.Error(), "index.lock") {
		t.Fatalf("with git's own lock in place: %v", err)
	}
	w.wantState(after)

	// This is what a killed Apply leaves: its locks, and the work half done.
	w.sh("rm .git/refs/heads/x/y .git/rebase-merge/onto")
	for _, name := range []string{"index.lock", "HEAD.lock", "packed-refs.lock", "refs/heads/x/y.lock", pendingFile} {
		w.must(os.WriteFile(filepath.Join(w.root, ".git", name), []byte(lockMark), 0o600))
	}
	w.wantConflicts(undo)
	w.apply(undo, false)
	w.wantState(before)
	w.sh(`test -z "$(find .git -name '*.lock' -o -name 'cell-*')"`)
}

func TestNothingThatTheRepositoryNamesIsRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, history+"git update-index --split-index; git update-index --fsmonitor")
	before := w.snapshot()
	w.sh(`echo x > b; git commit -am x; git branch -D side; echo s > a; git stash
		printf '#!/bin/sh\necho "$0 $*" >> %s/ran\nexit 1\n' $HOME > ../wire; chmod +x ../wire
		echo '* filter=x diff=x merge=x' > .gitattributes; git add .gitattributes; mkdir .git/hooks
		for hook in reference-transaction post-index-change post-checkout pre-auto-gc
		do cp ../wire .git/hooks/$hook; done
		for key in core.fsmonitor core.pager core.alternateRefsCommand core.sshCommand filter.x.clean filter.x.smudge \
			diff.x.textconv gpg.program remote.origin.uploadpack; do git config $key $HOME/wire; done
		git config commit.gpgSign true; git config remote.origin.url $HOME; git config remote.origin.promisor true
		cp .git/config ../.gitconfig`)
	undo := w.since(before, time.Time{}).Reversed()
	w.sh(`echo mine > b; id=$(git rev-parse main); quiet="git -c core.fsmonitor= -c core.hooksPath=/dev/null"
		$quiet update-index --cacheinfo 100644,$($quiet hash-object -w --no-filters b),b
		rm .git/objects/$(echo $id | sed 's,..,&/,'); git rev-parse stash > .git/refs/heads/main; rm -f ../ran`)
	w.wantConflicts(undo, "branch main", "the index")
	w.apply(undo, true)
	w.apply(undo.Reversed(), true)
	w.sh("! cat ../ran")
	w.sh("git status || true; test -s ../ran") // the wires are live
}

func TestNoWriteFollowsALinkOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, history+"git branch x/y")
	undo := w.turn("git branch -D x/y").Reversed()
	w.sh("mkdir ../outside; rm -rf .git/refs/heads/x; ln -s $HOME/outside .git/refs/heads/x")
	if _, _, err := w.repo.Apply(t.Context(), undo, true); err == nil {
		t.Error("Apply reported success")
	}
	w.sh("rmdir ../outside")
}

// largeIndex stages count files that are not in the work tree.
func largeIndex(count string) string {
	return history + `seq ` + count + ` | awk -v id=$(git rev-parse :a) \
		'{ printf "100644 %s\tsrc/package%d/file%d.go\n", id, $1 / 100, $1 }' | git update-index --index-info
		git commit -qm large
	`
}

func TestStorageFollowsWhatChanged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, largeIndex("30000"))
	w.snapshot()
	first := w.store.size()
	for range 3 {
		w.repo = Open(w.root, w.environ, w.store)
		c := w.turn("touch a; git update-index -q --refresh --force-write-index")
		if c != nil || w.store.size() != first {
			t.Fatalf("a refresh gave %q and stored %d bytes", c.Describe(), w.store.size()-first)
		}
	}
	c := w.turn("echo x > b; git add b")
	if added := w.store.size() - first; added > first/4 {
		t.Errorf("one path added %d bytes to %d", added, first)
	}
	w.collect(c)
	if w.store.size() > 1000 {
		t.Errorf("the change of one path holds %d bytes", w.store.size())
	}
}

// settle waits until the repository's files are old enough for their stamps to be trusted.
func (w *world) settle() {
	for puts := -1; puts != w.store.puts; time.Sleep(5 * time.Millisecond) {
		puts = w.store.puts
		w.snapshot()
	}
}

func TestStampsSpareReadingButMissNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, history)
	for command, want := range map[string]string{
		"git rev-parse main > .git/refs/heads/side": "branch side", "git tag a/b": "tag a/b",
		"git rm --cached b": "index", "git rev-parse HEAD > .git/MERGE_HEAD": "merge",
	} {
		w.settle()
		w.wantLines(command, w.turn(command).Describe(), want)
	}
}

func FuzzScanIndex(f *testing.F) {
	w := newWorld(f, history)
	f.Add([]byte(w.sh("cat .git/index")))
	f.Add([]byte(w.sh("git update-index --skip-worktree a --index-version 4; cat .git/index")))
	f.Fuzz(func(t *testing.T, data []byte) {
		var entries []indexEntry
		if scanIndex(data, 20, func(e indexEntry) { entries = append(entries, e) }) != nil {
			return
		}
		again := 0
		err := scanIndex(encodeIndex(entries, 20), 20, func(indexEntry) { again++ })
		if err != nil || again != len(entries) {
			t.Errorf("%d entries were written, and %d read: %v", len(entries), again, err)
		}
	})
}

// BenchmarkLargeRepository has 100,000 files in the index, 5,000 packed refs and 2,000 loose ones.
func BenchmarkLargeRepository(b *testing.B) {
	w := newWorld(b, largeIndex("100000")+`
		seq 5000 | sed 's,.*,create refs/tags/t& HEAD,' | git update-ref --stdin; git pack-refs --all
		seq 2000 | sed 's,.*,create refs/heads/b& HEAD,' | git update-ref --stdin; git reset -q --hard`)
	b.Run("unchanged", func(b *testing.B) {
		w.settle()
		for b.Loop() {
			if c, err := w.repo.Since(b.Context(), w.snapshot(), time.Time{}); c != nil || err != nil {
				b.Fatal(c, err)
			}
		}
	})
	b.Run("first snapshot", func(b *testing.B) {
		for b.Loop() {
			w.repo.Forget()
			w.snapshot()
		}
	})
	b.Run("git status", func(b *testing.B) {
		w.sh("git status")
		for b.Loop() {
			w.sh("git status")
		}
	})
}
