package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
)

// withIgnoredData is a repository whose data folder and logs are ignored.
const withIgnoredData = `git init -q; printf 'data/\n*.log\nnode_modules/\n' >.gitignore
	mkdir -p data/raw src web/node_modules ~/Downloads/set
	echo rows >data/a.csv; echo raw >data/raw/b.csv; ln -s a.csv data/latest; chmod 600 data/a.csv
	echo code >src/main.c; echo served >server.log; echo module >web/node_modules/m.js; echo page >web/index.html
	echo report >~/Downloads/r.pdf; echo item >~/Downloads/set/i.txt
	git add .; git commit -qm first`

func TestUndoBringsBackWhatWasMovedOrDeleted(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"mv data dataset",
		"mv data src/",
		"mv data/a.csv a.csv",
		"mv src/main.c data/",
		"mv server.log src/main.c",
		"mv src/main.c server.log",
		"mv data one && mv one two",
		"mkdir new && mv data src new",
		"mv ~/Downloads/r.pdf .",
		"mv ~/Downloads/set src/set",
		"mv src/main.c ~/Downloads/",
		"rm -rf data",
		"rm -rf data/*",
		"rm -rf */node_modules",
		"cd data && rm raw/b.csv",
		"rm -rf data && mkdir data && echo other >data/a.csv",
		"git clean -fdx",
		"git clean -fdX web",
		"find . -name '*.log' -delete",
		"echo other >server.log",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withIgnoredData)
			before, downloads := p.state(), stateOf(t, p.Path("~/Downloads"))
			p.turn(line)
			after := p.state()
			p.enter("/undo").WantCode(0).WantStdout(undidAll)
			p.wantState(before)
			p.wantNothingLost(after)
			if now := stateOf(t, p.Path("~/Downloads")); fmt.Sprint(now) != fmt.Sprint(downloads) {
				t.Errorf("~/Downloads holds %v", now)
			}
			p.enter("/redo").WantCode(0)
			p.wantState(after)
		})
	}
}

func TestUndoSaysWhatItMovedBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, withIgnoredData)
	p.turn("mv data dataset")
	p.enter("/undo").WantCode(0).WantStdout("  moved    dataset back to data")
}

// A script hides from cell where a file came from, or where it went.
func TestUndoLosesNothingThatAScriptMoved(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"mv data dataset", "mv data/a.csv a.csv", "mv ~/Downloads/r.pdf .", "cp -R data copy; rm -r data",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withIgnoredData)
			p.Write("move.sh", line)
			p.turn("sh move.sh")
			after := p.state()
			p.enter("/undo").WantCode(0)
			p.turn("true")
			p.wantNothingLost(after)
		})
	}
}

func TestUndoNamesAnIgnoredFolderThatItCouldNotKeep(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"rm -r data", "echo more >>data/a.csv", "chmod +x data/raw/b.csv", "chmod 700 data/raw",
	} {
		p := newProject(t, withIgnoredData)
		p.Write("change.sh", line)
		p.turn("sh change.sh")
		p.enter("/undo").WantCode(0).WantStdout(undidPart, "  left     data")
	}
}

func TestUndoChangesAHardLinkOnlyIfTheTurnDid(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.BirthTimes)
	for _, lines := range [][]string{{"echo new >a"}, {"mv a b"}, {"ln -f a b"}, {"rm b", "ln a b"}} {
		p := newProject(t, `echo one >a; echo two >b; ln a "$TMPDIR/twin"`)
		before := p.state()
		p.turn(lines...)
		p.enter("/undo").WantCode(0).WantStdout(undidAll)
		p.wantState(before)
		p.WantFile(filepath.Join(p.Root, "tmp", "twin"), "one\n")
	}
}

func TestWhatUndoTakesOutOutlastsLaterMessages(t *testing.T) {
	t.Parallel()
	p := newProject(t, "echo old >a.txt")
	p.turn("echo new >a.txt; mkdir d; echo made >d/b.txt")
	kept := p.keptIn(p.enter("/undo").WantCode(0).WantStdout("  restored a.txt", "  removed  d"))
	p.turn("echo later >c.txt")
	p.enter("/undo").WantCode(0)
	p.turn("true")
	if held := stateOf(t, kept).contents(); !held["new\n"] || !held["made\n"] {
		t.Errorf("%s holds %v", kept, held)
	}
}

func TestUndoWithFilesTooLargeToCopy(t *testing.T) {
	t.Parallel()
	const setup = "head -c 41943040 /dev/zero >big.bin; echo small >notes.txt"
	for _, line := range []string{
		"head -c 34603008 /dev/zero >notes.txt", "mv big.bin other.bin", "rm big.bin", "cp big.bin copy.bin",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, setup, celltest.WithoutRace())
			before := p.state()
			p.turn(line)
			after := p.state()
			p.enter("/undo").WantCode(0).WantStdout(undidAll)
			p.wantState(before)
			p.wantNothingLost(after)
		})
	}
	t.Run("gzip", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, setup, celltest.WithoutRace())
		p.turn("gzip -1 big.bin")
		p.enter("/diff").WantCode(0).WantStdout("big.bin")
		p.enter("/undo").WantCode(0).WantStdout(undidPart, "  left     big.bin")
		p.sh("gzip -t big.bin.gz") // it is the only copy, so it stays where it is
	})
	t.Run("append", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, setup, celltest.WithoutRace())
		p.turn("echo more >>big.bin")
		after := p.state()
		diff := p.enter("/diff").WantCode(0).WantStdout("not shown: big.bin (")
		celltest.Lacks(t, diff.Stdout, "changed no file")
		p.enter("/undo").WantCode(0).WantStdout(undidPart, "  left     big.bin (")
		p.wantState(after)
	})
}

func TestALongTurnKeepsItsStart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rewrite      string
		times, limit int
	}{
		"a large file":           {"head -c 16 /dev/urandom | dd of=big.bin conv=notrunc", 35, 2048},
		"past the storage limit": {"head -c 1000000 /dev/urandom >big.bin", 5, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "echo old >main.c; head -c 31000000 /dev/zero >big.bin", celltest.WithoutRace())
			p.Set("storage_max_mib", c.limit)
			before := p.state()
			lines := []string{"echo new >main.c"}
			for i := range c.times {
				lines = append(lines, fmt.Sprint("echo ", i, "; ", c.rewrite))
			}
			p.turn(lines...)
			p.enter("/undo").WantCode(0).WantStdout(undidAll)
			p.wantState(before)
		})
	}
}

func TestUndoMovesANestedRepositoryBackWhole(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q; git init -q lib; cd lib; echo code >l.c; git add .; git commit -qm library")
	before := p.state()
	p.turn("mv lib third_party")
	p.enter("/undo").WantCode(0).WantStdout(undidAll)
	p.wantState(before)
	celltest.Contains(t, p.Git("-C", "lib", "log"), "library")
}

func TestUndoAfterTheProjectWasRenamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, "mkdir src; echo old >src/a.txt; echo gone >src/b.txt")
	before := p.state()
	p.turn("echo new >src/a.txt; rm src/b.txt")
	old := p.Dir
	p.Dir = filepath.Join(p.Root, "renamed")
	if err := os.Rename(old, p.Dir); err != nil {
		t.Fatal(err)
	}
	p.Run("--session", p.Session(), "-p", "/undo").WantCode(0).WantStdout(undidAll)
	p.wantState(before)
	if p.Exists(old) {
		t.Error("the old folder was made again")
	}
}

func TestUndoAfterAKillLeavesWhatTheUserMovedIn(t *testing.T) {
	t.Parallel()
	for line, path := range map[string]string{
		"mv ~/Downloads/set .":     "set/i.txt",
		"mv ~/Downloads/set made/": "made/set/i.txt",
		"mv ~/Downloads/set/* .":   "i.txt",
		"mv data dataset":          "dataset/raw/b.csv",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withIgnoredData)
			p.killDuring("echo new >src/main.c; mkdir made")
			p.sh(line)
			content := p.Read(path)
			p.enter("/undo").WantCode(0).WantStdout("  restored src/main.c")
			p.WantFile("src/main.c", "code\n")
			p.WantFile(path, content)
		})
	}
}

func TestDiffSummarisesShowsRenamesAndTakesAPath(t *testing.T) {
	t.Parallel()
	p := newProject(t, "mkdir d; echo one >a.txt; echo two >d/b.txt; echo unchanged-text >old.txt")
	p.turn("echo uno >a.txt; echo dos >d/b.txt; mv old.txt new.txt")
	all := p.enter("/diff").WantCode(0).WantStdout("old.txt => new.txt", "+uno", "+dos").Stdout
	celltest.Lacks(t, all, "unchanged-text")
	if !strings.HasPrefix(all, "3 files changed") {
		t.Errorf("no summary comes first:\n%s", all)
	}
	for _, path := range []string{"d", "d/", "./d/b.txt", p.Path("d/b.txt")} {
		celltest.Lacks(t, p.enter("/diff "+path).WantCode(0).WantStdout("+dos").Stdout, "uno", "new.txt")
	}
}
