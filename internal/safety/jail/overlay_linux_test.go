package jail

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/sys/proc"
)

func newOverlay(t testing.TB, w *celltest.World, o Options, layer string) (c cage, tree string) {
	t.Helper()
	runner, tree, err := Overlay(o, layer)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = runner.Close() })
	return cage{w, runner, t}, tree
}

func TestOverlayKeepsWritesApart(t *testing.T) {
	t.Parallel()
	for _, w := range []*celltest.World{newWorld(t), celltest.New(t, nil)} { // the second is in the temporary folder
		w.Dir = w.Path("a,b:c d")
		for _, name := range []string{"kept", "dir/gone", "key.pem", "../beside", "~/.cell/vault"} {
			w.Write(name, "old")
		}
		w.Git("init", "--template=", ".")
		o := inWorld(t, w, Options{Level: Full, Scratch: true}, []string{filepath.Dir(w.Dir)}, "*.pem")
		layer := w.Path("~/.cell/s/la,y:er 1")
		c, tree := newOverlay(t, w, o, layer)
		c.works(`echo new >kept && rm -r dir && mkdir dir sub && echo new >../beside`, `git config user.name Child`,
			`grep new kept && test ! -e dir/gone && grep old ../beside`, `git config user.name | grep Child`)
		c.fails(`cat key.pem`, `cat ~/.cell/vault`, `touch .git/hooks/a`, `git config core.pager a`, `mv .git old`,
			`ls `+staging+`/`+treeName, `ls ~/.cell/s/la*`)
		if got := string(readRegular(tree + "/kept")); got != "new\n" {
			t.Errorf("through the tree: %q", got)
		}
		if err := os.WriteFile(tree+"/sub/tool", []byte("written"), 0o644); err != nil {
			t.Fatal(err)
		}
		p, err := c.Runner.Start(proc.Spec{
			Argv: []string{"/bin/sh", "-c", `grep -z ^PWD= /proc/$$/environ >pwd`},
			Dir:  tree + "/sub", Env: []string{"PWD=" + tree + "/sub"},
		})
		if err != nil {
			t.Fatal(err)
		}
		_, _ = p.Wait()
		if got := string(readRegular(tree + "/sub/pwd")); got != "PWD="+w.Path("sub")+"\x00" {
			t.Errorf("got %q", got)
		}
		if _, err := p.Keep(); err == nil {
			t.Error("a command may outlive its overlay")
		}
		if loopback, err := c.Runner.(proc.Isolated).Loopback(); loopback == nil || err != nil {
			t.Errorf("no loopback: %v", err)
		}
		_ = c.Close()

		c, _ = newOverlay(t, w, o, layer)
		c.works(`grep new kept && grep written sub/tool && test ! -e dir/gone`)
		_ = c.Close()
		w.WantFile("kept", "old")
		w.WantFile("dir/gone", "old")
		if w.Exists("sub") || strings.Contains(string(readRegular(w.Path(".git/config"))), "Child") {
			t.Error("a write reached the real workspace")
		}
		if err := os.RemoveAll(layer); err != nil {
			t.Error(err)
		}
	}
}

func TestOverlayOfAWorktree(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Git("init", ".")
	w.Git("commit", "--allow-empty", "-m", "first")
	w.Git("worktree", "add", "../linked")
	w.Dir = filepath.Join(w.Root, "linked")
	c, _ := newOverlay(t, w, inWorld(t, w, Options{Level: Full, Scratch: true}, nil), w.Path("~/.cell/layer"))
	c.works(`touch a && git add a && git commit -m second`, `test -e a && git log -1 | grep first`)
	c.fails(`echo >.git`, `touch ../work/.git/hooks/a`)
}

func TestOverlayOutlastsItsHelper(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	c, tree := newOverlay(t, w, inWorld(t, w, Options{Level: Full, Scratch: true}, nil), w.Path("~/.cell/layer"))
	c.works(`touch made`)
	helper := c.Runner.(*overlayRunner).helper
	_ = helper.process.Kill()
	<-helper.done
	if _, err := c.Runner.Start(proc.Spec{Argv: []string{"/bin/true"}, Dir: w.Dir}); !errors.Is(err, errHelperGone) {
		t.Errorf("got %v", err)
	}
	if !exists(tree + "/made") {
		t.Error("the tree lost its files")
	}
}

func TestUnsoundOverlaysAreRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	refused := func(level Level, layer, want string) {
		t.Helper()
		o := inWorld(t, w, Options{Level: Full, Scratch: true}, nil)
		o.Level = level
		if _, _, err := Overlay(o, w.Path(layer)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	refused(Partial, "~/.cell/layer", "whole jail")
	refused(Full, "layer", "overlaps")
	w.Write("~/.cell/file", "")
	refused(Full, "~/.cell/file", "not a directory")
	if os.Chown(w.Dir, -1, os.Getegid()+1) == nil {
		refused(Full, "~/.cell/layer", "another user or group")
	}

	const mounts = "1 0 8:1 / /a\\040b rw - ext4 /dev/a rw\n2 1 0:2 / /a\\040b/cd/e rw - tmpfs none rw\n"
	for root, want := range map[string]string{"/a b": "/a b/cd/e", "/a b/c": "", "/a b/cd/e": ""} {
		if got := mountBelow(root, mounts); got != want {
			t.Errorf("below %s: %q", root, got)
		}
	}
}

func TestOwnFolderLasts(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		for _, w := range []*celltest.World{newWorld(t), celltest.New(t, nil)} { // the second is in the temporary folder
			for _, name := range []string{"kept", "~/.cell/vault", "~/.cell/s/own/a", "~/.cell/s/other/a"} {
				w.Write(name, "old")
			}
			c := newCage(t, w, Options{Level: level, Scratch: true, Own: w.Path("~/.cell/s/own")})
			c.sh(`echo new >kept`)
			w.WantFile("kept", "old")
			w.Dir = w.Path("~/.cell/s/own")
			c.works(`grep old a && mkdir d && mv a d/ && printf new >d/a`, `grep new d/a`)
			c.fails(`cat ~/.cell/vault`, `cat ../other/a`, `touch ../a`, `mv ../own ../moved`)
			w.WantFile("d/a", "new")
		}
	})
}

func BenchmarkOverlay(b *testing.B) {
	w := newWorld(b)
	w.Git("init", ".")
	o := inWorld(b, w, Options{Level: Full, Scratch: true}, nil)
	for b.Loop() {
		runner, _, err := Overlay(o, w.Path("~/.cell/layer"))
		if err != nil {
			b.Fatal(err)
		}
		_ = runner.Close()
	}
}
