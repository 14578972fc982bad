package jail

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/sys/proc"
)

// summary writes made, changed and deleted paths after +, ~ and -, relative to the workspace.
func (c cage) summary(p proc.Process) string {
	d := p.(proc.Discarder).Discarded()
	var words []string
	for i, paths := range []proc.Paths{d.Made, d.Changed, d.Deleted} {
		for _, path := range paths.First {
			words = append(words, "+~-"[i:i+1]+strings.TrimPrefix(path, c.Dir+"/"))
		}
		if paths.More > 0 {
			words = append(words, fmt.Sprint(paths.More, " more"))
		}
	}
	return strings.Join(words, " ")
}

func (c cage) discards(line, want string) {
	c.t.Helper()
	p := c.start(line, nil)
	code, err := p.Wait()
	if got := c.summary(p); got != want || code != 0 || err != nil {
		c.t.Errorf("%s: got %q, want %q (exit %d, %v)", line, got, want, code, err)
	}
}

func TestDiscardedChangesAreListed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, name := range []string{"a", "index", "d/b", "d/e/c"} {
		w.Write(name, "old\n")
	}
	w.Git("init", ".")
	w.Git("add", ".")
	w.Git("commit", "-m", "first")
	c := newCage(t, w, Options{Level: Full, Scratch: true})
	for line, want := range map[string]string{
		`touch a && git status && git diff && git log`:            "",
		`echo >t && rm t && sed -i s/x/y/ d/b && echo >$TMPDIR/t`: "",
		`echo new >a && chmod +x d/b && echo >index`:              "~a ~d/b ~index",
		`mv a z && rm -r d/e && mkdir -p n/m && touch n/m/o`:      "+n/ +z -a -d/e/",
		`chmod 711 d && rm d/b`:                                   "~d/ -d/b",
		`umask 077 && rm -r d && mkdir -p d/e && echo old >d/b`:   "-d/e/c",
		`rm a && ln -s d a && mkfifo f`:                           "+f ~a",
		`git commit --allow-empty -m more`:                        "~.git/",
		`git config user.name Other`:                              "~.git/config",
		`touch 0 1 2 3 4 5 6 7 8 9`:                               "+0 +1 +2 +3 +4 +5 +6 +7 2 more",
	} {
		c.discards(line, want)
	}

	running := c.start(`touch early; sleep 600`, nil)
	celltest.Eventually(t, "the running command's file", func() bool { return c.summary(running) == "+early" })
	running.Kill()
	if got := c.summary(running); got != "+early" {
		t.Errorf("after a kill: %q", got)
	}
	newCage(t, w, Options{Level: Full}).discards(`touch lasts && git config user.name Other`, "")
}

func TestOnlyWhatDoesNotLastIsListed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("../added/a", "")
	w.Write("~/.cell/own/a", "")
	added := w.Path("../added")
	o := inWorld(t, w, Options{Level: Full, Scratch: true}, []string{added})
	c, _ := newOverlay(t, w, o, w.Path("~/.cell/layer"))
	c.discards(`touch lasts ../added/b`, "+"+added+"/b")

	o = Options{Level: Full, Scratch: true, Own: w.Path("~/.cell/own")}
	newCage(t, w, o).discards(`touch ~/.cell/own/lasts b`, "+b")

	o.Level = Partial
	p := newCage(t, w, o).start(`touch b`, nil)
	_, _ = p.Wait()
	if got := p.(proc.Discarder).Discarded().ReadOnly; !slices.Equal(got, []string{w.Dir}) || c.summary(p) != "" {
		t.Errorf("under Landlock: %q are read-only, and %q is discarded", got, c.summary(p))
	}
}
