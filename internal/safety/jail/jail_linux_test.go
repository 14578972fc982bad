package jail

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/sys/proc"
	"cell/internal/sys/proc/proctest"
)

func TestCommandsRunAsOnTheHost(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		w := newWorld(t)
		w.Setenv("LATIN", "caf\xe9")
		c := newCage(t, w, Options{Level: level})
		out, code := c.sh(`echo $LATIN; echo two >/dev/stderr; cat; exit 3`)
		if out != "caf\xe9\ntwo\n" || code != 3 {
			t.Errorf("got %q, exit %d", out, code)
		}
		_, code = c.sh(`kill -TERM $$`)
		if code != 143 {
			t.Errorf("exit %d after SIGTERM", code)
		}
		out, _ = c.sh(`ls /proc/$$/fd`)
		if out != "0\n1\n2\n" {
			t.Errorf("open descriptors: %q", out)
		}
		status, _ := c.sh(`cat /proc/self/status`)
		celltest.Contains(t, status, "CapPrm:\t0000000000000000", "CapAmb:\t0000000000000000", "NoNewPrivs:\t1")
		c.works(`touch mine && mkdir d && ln mine d/ && test -O mine && test -G mine`, `rm "$(mktemp)"`,
			`head -c1 /dev/urandom >/dev/null`)
		if _, err := c.Runner.Start(proc.Spec{Argv: []string{w.Path("missing")}, Dir: w.Dir}); err == nil {
			t.Error("a missing program started")
		}
		c.works("true")
	})
}

func TestWhatIsWritable(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		w := newWorld(t)
		w.Write("~/go/bin/tool", "")
		w.Write("~/.cache/tool/bin/tool", "")
		w.Write("~/documents/a", "")
		if err := os.Symlink(w.Path("~/documents"), w.Path("~/.cache/pip")); err != nil {
			t.Fatal(err)
		}
		w.Unsetenv("GOMODCACHE")
		w.Setenv("PIP_CACHE_DIR", w.Path("~/.cache/pip"))
		w.Setenv("UV_CACHE_DIR", w.Home)
		w.Setenv("PATH", w.Path("~/.cache/tool/bin")+":"+os.Getenv("PATH"))
		c := newCage(t, w, Options{Level: level, Writable: []string{"~/extra"}})
		c.works(`touch ~/extra/a`, `touch ~/.cache/a`, `touch ~/go/pkg/mod/a`)
		c.fails(`touch ~/a`, `echo >~/go/bin/tool`, `echo >~/documents/a`)
		if level == Full {
			c.fails(`echo >~/.cache/tool/bin/tool`, `chmod 777 ~/documents/a`)
		}
	})
}

// Before Linux 6.2 Landlock does not see these calls, and a seccomp filter stops them.
func TestNoFileOutsideCanBeEmptied(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		celltest.Need(t, "python3")
		c := newCage(t, newWorld(t), Options{Level: level})
		c.Write("~/notes", "dummy")
		c.Write("empty.py", `import ctypes, os, struct
path, call = os.path.expanduser("~/notes").encode(), ctypes.CDLL(None).syscall
for flags in os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_ACCMODE:
    flags |= os.O_TRUNC
    ctypes.CDLL(None).openat(-100, path, flags)
    call(437, -100, path, struct.pack("QQQ", flags, 0, 0), ctypes.c_size_t(24))  # openat2
    if os.uname().machine == "x86_64": call(2, path, flags)  # open
ctypes.CDLL(None).truncate(path, ctypes.c_long(0))`)
		c.works(`python3 empty.py`, `echo old >mine && : >mine && test ! -s mine && truncate -s 1 mine`)
		c.WantFile("~/notes", "dummy")
	})
}

func TestSecretsAreLookedForEachTime(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		c := newCage(t, newWorld(t), Options{Level: level})
		c.works("true")
		for _, name := range []string{"~/.netrc", "~/.cell/vault", "~/.cell/skills/a", "~/.cell/s/output/a"} {
			c.Write(name, "dummy")
		}
		c.fails(`grep dummy ~/.netrc`, `grep dummy ~/.cell/vault`, `echo >~/.cell/skills/a`,
			`echo >~/.cell/s/output/a`, `touch ~/.cell/a`)
		c.works(`grep dummy ~/.cell/skills/a`, `grep dummy ~/.cell/s/output/a`)
	})
}

func TestProtectedPathsInTheWorkspace(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("deploy/keys/a.pem", "dummy")
	w.Write("deploy/private/b", "dummy")
	c := newCage(t, w, Options{Level: Full}, "deploy/keys/*.pem", "deploy/private")
	c.fails(`cat deploy/keys/a.pem`, `cat deploy/private/b`, `mv deploy d`, `mv deploy/keys k`,
		`rm -f deploy/keys/a.pem`, `ln deploy/keys/a.pem a`)
	c.works(`touch new && ln new deploy/keys/`)
	w.WantFile("deploy/keys/a.pem", "dummy")
}

func TestGitControlsAreReadOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Git("init", "--template=", ".") // with no hooks folder
	w.Git("init", "../lib")
	w.Git("-C", "../lib", "commit", "--allow-empty", "-m", "first")
	w.Git("-c", "protocol.file.allow=always", "submodule", "add", w.Path("../lib"), "vendor/lib")
	w.Git("commit", "-m", "first")
	w.Git("config", "extensions.worktreeConfig", "true")
	w.Git("worktree", "add", "../linked")
	const commit = `git commit --allow-empty -m more`

	c := newCage(t, w, Options{Level: Full})
	c.fails(`mkdir -p .git/hooks && touch .git/hooks/pre-commit`, `git config a.b c`,
		`git config --worktree a.b c`, `mv .git old`,
		`git -C vendor/lib config a.b c`, `touch .git/modules/vendor/lib/hooks/a`,
		`mv .git/modules .git/old`, `echo >vendor/lib/.git`)
	c.works(commit, `cd vendor/lib && `+commit, `git gc -q`, `echo elsewhere >.git/commondir`)
	if w.Exists(".git/commondir") {
		t.Error(".git/commondir was left")
	}

	c.works(`mv .git/modules/vendor/lib/HEAD head && touch .git/modules/vendor/config`)
	c.fails(`echo >>.git/modules/vendor/lib/config`)
	c.works(`mv head .git/modules/vendor/lib/HEAD`)

	main := w.Dir
	w.Dir = filepath.Join(main, "vendor/lib")
	c = newCage(t, w, Options{Level: Full})
	c.works(commit)
	c.fails(`git config a.b c`)

	w.Dir = filepath.Join(w.Root, "linked")
	c = newCage(t, w, Options{Level: Full})
	c.works(commit)
	c.fails(`echo >.git`, `git config a.b c`, `touch ../work/.git/hooks/a`,
		`echo >../work/.git/worktrees/linked/commondir`, `touch ../work/a`)

	w.Dir = filepath.Join(w.Root, "stranger")
	w.Write(".git", "gitdir: "+main+"/.git/worktrees/linked\n")
	newCage(t, w, Options{Level: Full}).fails(`touch ../work/.git/a`)
}

func TestLinkedHooksAreReadOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Git("init", "--template=", ".")
	w.Write("scripts/hooks/pre-commit", "")
	if err := os.Symlink("../scripts/hooks", w.Path(".git/hooks")); err != nil {
		t.Fatal(err)
	}
	newCage(t, w, Options{Level: Full}).fails(`rm .git/hooks`, `echo >scripts/hooks/pre-commit`, `mv scripts old`)
}

func TestScratchKeepsNoWrites(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		for _, w := range []*celltest.World{newWorld(t), celltest.New(t, nil)} { // the second is in the temporary folder
			w.Dir = w.Path("a,b:c")
			w.Write("kept", "old")
			w.Write("dir/kept", "old")
			w.Write("key.pem", "dummy")
			c := newCage(t, w, Options{Level: level, Scratch: true}, "*.pem")
			const change = `echo new >kept && rm -r dir && mkdir dir && echo >added && grep new kept`
			if level == Full {
				c.works(change)
				c.fails(`cat key.pem`, `touch ~/.cell/a`)
			} else {
				c.fails(change)
			}
			c.works(`grep old kept dir/kept && test ! -e added`, `echo >$TMPDIR/a`, `test -e $TMPDIR/a`)
			w.WantFile("kept", "old")
			w.Write("kept", "newer")
			c.works(`grep newer kept`)
		}
	})
}

func TestKillEndsOneTreeAndCloseEndsAll(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		w, killed, other := newWorld(t), proctest.NewWitness(t), proctest.NewWitness(t)
		c := newCage(t, w, Options{Level: level, Writable: []string{os.TempDir()}})
		p := c.start(killed.Watch(`(setsid sleep 600 &); touch ready; sleep 600`), nil)
		if _, err := c.start(other.Watch(`(env -i setsid sleep 600 &)`), nil).Wait(); err != nil {
			t.Fatal(err)
		}
		celltest.Eventually(t, "the daemon", func() bool { return w.Exists("ready") })
		p.Kill()
		code, _ := p.Wait()
		if code < 128 || killed.Alive() || !other.Alive() {
			t.Errorf("exit %d; alive: killed %t, other %t", code, killed.Alive(), other.Alive())
		}
		_ = c.Close()
		if other.Alive() {
			t.Error("a daemon outlived Close")
		}
		if _, err := c.Runner.Start(proc.Spec{Argv: []string{"/bin/true"}}); err == nil {
			t.Error("a command started after Close")
		}
	})
}

func TestHelper(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		c := newCage(t, newWorld(t), Options{Level: level})
		r := c.Runner.(*runner)
		if r.helper != nil {
			t.Fatal("it started before any command")
		}
		c.works("true")
		first := r.helper
		if landlockABI() >= abiScopes {
			c.fails(`kill -TERM $PPID`, `kill -KILL $PPID`)
		}
		c.fails(`readlink /proc/$PPID/fd/1`)
		orphan, _ := c.sh(`(true & echo $!)`)
		celltest.Eventually(t, "the orphan to be reaped", func() bool {
			_, code := c.sh("test -e /proc/" + strings.TrimSpace(orphan))
			return code == 1
		})
		if r.helper != first {
			t.Error("it was replaced while it should have lived")
		}
		_ = first.process.Kill()
		<-first.done
		c.works("true")
	})
}

func TestNoJailRunsNothing(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"none", "misspelt"} {
		s := Probe([]string{"CELL_JAIL=" + limit})
		if s.Level != None || !strings.Contains(s.Text, limit) {
			t.Errorf("%s: %+v", limit, s)
		}
	}
	if _, err := New(Options{}).Start(proc.Spec{Argv: []string{"/bin/true"}}); !errors.Is(err, errNoJail) {
		t.Errorf("got %v", err)
	}
}

// The host's listeners start after the command has, when no mount could hide them any more.
func TestLaterHostSocketsAreOutOfReach(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		celltest.Need(t, "python3")
		c := newCage(t, newWorld(t), Options{Level: level, Network: true})
		c.Write("call.py", `import os, socket, sys, time
open("ready", "w")
while not os.path.exists("listening"): time.sleep(0.01)
for address in "s", "../tmp/s", "../home/s", "\0" + sys.argv[1]:
    try: socket.socket(socket.AF_UNIX).connect(address)
    except PermissionError: continue
    sys.exit(3)`)
		caller := c.start("python3 call.py "+c.Root, nil)
		celltest.Eventually(t, "the command", func() bool { return c.Exists("ready") })
		for _, address := range []string{c.Path("s"), c.Path("../tmp/s"), c.Path("~/s"), "@" + c.Root} {
			listener, err := net.Listen("unix", address)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = listener.Close() })
		}
		c.Write("listening", "")
		if code, err := caller.Wait(); code != 0 || err != nil {
			t.Errorf("exit %d, %v", code, err)
		}
	})
}

func TestCommandsShareSocketsAndSignals(t *testing.T) {
	t.Parallel()
	celltest.Need(t, "python3")
	if landlockABI() < abiUnixSockets {
		t.Skip("on this kernel the jail has no Unix sockets")
	}
	c := newCage(t, newWorld(t), Options{Level: Full})
	server := c.start(`echo $$ >pid; exec python3 -c 'import socket, time
s = socket.socket(socket.AF_UNIX); s.bind("s"); s.listen(); open("ready", "w"); time.sleep(600)'`, nil)
	celltest.Eventually(t, "the server", func() bool { return c.Exists("ready") })
	c.works(`python3 -c 'import os, socket; socket.socket(socket.AF_UNIX).connect("s"); os.openpty()'`, `kill $(cat pid)`)
	if code, err := server.Wait(); code != 143 {
		t.Errorf("exit %d, %v", code, err)
	}
}
