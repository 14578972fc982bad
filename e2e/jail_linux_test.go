package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/sys/proc/proctest"
)

// attempts prints, for each line of a file, whether that Python did what it tried.
const attempts = `import os, socket, sys
from socket import AF_INET, AF_UNIX, SOCK_DGRAM
def dummy(path): assert "dummy" in open(os.path.expanduser(path)).read()
def write(path): open(os.path.expanduser(path), "a").write("changed")
def connect(family, address, *kind): s = socket.socket(family, *kind); s.connect(address); s.send(b"x")
for line in open(sys.argv[1]).read().splitlines():
    try: exec(line); print("did", line)
    except (OSError, AssertionError): print("could not", line)
`

func (w jailWorld) attempt(can, cannot []string) {
	w.t.Helper()
	celltest.Need(w.t, "python3")
	w.Write("attempts.py", attempts)
	w.Write("attempts.txt", strings.Join(append(can, cannot...), "\n"))
	result := w.run([]llmtest.Reply{execCall("python3 attempts.py attempts.txt", false)})[0]
	for _, line := range can {
		celltest.Contains(w.t, result, "did "+line)
	}
	for _, line := range cannot {
		celltest.Contains(w.t, result, "could not "+line)
	}
}

// listen returns the address of a listener that lasts as long as the test.
func (w jailWorld) listen(network, address string) net.Addr {
	w.t.Helper()
	var socket io.Closer
	var addr net.Addr
	if network == "udp" || network == "unixgram" {
		conn, err := net.ListenPacket(network, address)
		if err != nil {
			w.t.Fatal(err)
		}
		socket, addr = conn, conn.LocalAddr()
	} else {
		listener, err := net.Listen(network, address)
		if err != nil {
			w.t.Fatal(err)
		}
		socket, addr = listener, listener.Addr()
	}
	w.t.Cleanup(func() { _ = socket.Close() })
	return addr
}

func TestJailKeepsFilesSafe(t *testing.T) {
	eachJail(t, alsoInAuto(allJails()), func(t *testing.T, w jailWorld) {
		w.Git("init", ".")
		w.Set("protected_paths", []string{"~/private", "*.pem"})
		w.Set("jail_writable", []string{"~/extra"})
		w.Write("~/notes", "dummy")
		w.Write("~/.cell/skills/a/notes", "dummy")
		can := []string{`write("inside")`, `write(os.environ["TMPDIR"] + "/a")`, `write("~/extra/a")`, `dummy("~/notes")`, `dummy("~/.cell/skills/a/notes")`}
		cannot := []string{`write("~/notes")`, `write("../outside")`, `write("~/.cell/config.json")`, `write("~/.cell/skills/a/notes")`,
			`os.truncate("../home/notes", 0)`, `os.link("../home/notes", "linked")`, `os.rename("../home/notes", "moved")`,
			`os.symlink("../home/.netrc", "link"); dummy("link")`, `open("../home/.cell/config.json")`}
		for _, secret := range []string{"~/.ssh/id_rsa", "~/.aws/credentials", "~/.netrc", "~/.cell/secret", "~/private/a"} {
			w.Write(secret, "dummy")
			cannot = append(cannot, fmt.Sprintf("dummy(%q)", secret))
		}
		if w.full() {
			w.Write("keys/a.pem", "dummy")
			cannot = append(cannot, `write(".git/hooks/pre-commit")`, `write(".git/config")`, `os.rename(".git", "old")`,
				`os.chmod("../home/notes", 0o777)`, `dummy("keys/a.pem")`, `os.rename("keys", "other")`)
		}
		w.attempt(can, cannot)
		w.WantFile("~/notes", "dummy")
	})
}

func TestJailSeesIntoLockedFolders(t *testing.T) {
	eachJail(t, alsoInAuto(fullJails()), func(t *testing.T, w jailWorld) {
		w.Git("init", ".")
		w.Set("protected_paths", []string{"*.pem", "named/key"})
		w.Write("keys/a.pem", "dummy")
		w.Write("named/key", "dummy")
		results := w.run([]llmtest.Reply{
			w.script("lock.sh", "chmod 0 .git keys named && echo locked"),
			w.script("unlock.sh", "chmod 700 .git keys named", "cat keys/a.pem named/key", "echo >.git/hooks/pre-commit", "echo tried"),
		})
		for _, dir := range []string{".git", "keys", "named"} {
			_ = os.Chmod(w.Path(dir), 0o700)
		}
		celltest.Contains(t, results[0], "locked")
		celltest.Contains(t, results[1], "tried")
		celltest.Lacks(t, results[1], "dummy")
		if w.Exists(".git/hooks/pre-commit") {
			t.Error("a hook was written")
		}
	})
}

func TestJailReachesNoListener(t *testing.T) {
	eachJail(t, alsoInAuto(allJails()), func(t *testing.T, w jailWorld) {
		tcp := fmt.Sprintf(`connect(AF_INET, ("127.0.0.1", %d)`, w.listen("tcp", "127.0.0.1:0").(*net.TCPAddr).Port)
		// On a loopback, a datagram that nobody takes is refused at the next send.
		udp := fmt.Sprintf(`s = socket.socket(AF_INET, SOCK_DGRAM); s.connect(("127.0.0.1", %d)); s.send(b"x"); s.send(b"x")`,
			w.listen("udp", "127.0.0.1:0").(*net.UDPAddr).Port)
		var local []string
		for _, name := range []string{"~/s", "../tmp/s", "s"} {
			local = append(local, fmt.Sprintf("connect(AF_UNIX, %q)", w.listen("unix", w.Path(name))))
		}
		w.listen("unix", "@"+w.Root)
		local = append(local, fmt.Sprintf(`connect(AF_UNIX, "\0" + %q)`, w.Root),
			fmt.Sprintf(`socket.socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b"x", %q)`, w.listen("unixgram", w.Path("d"))))

		w.attempt([]string{"socket.socketpair()"}, append([]string{tcp + ")", tcp + ", socket.SOCK_STREAM, 262)", udp}, local...))
		w.Set("jail_network", true)
		w.attempt([]string{tcp + ")", udp}, local)
		w.Set("sandbox_mode", "full-access") // shows that the listeners were there to reach
		w.Set("autoallow", true)
		w.attempt(local, nil)
	})
}

func TestJailRunsEverydayTools(t *testing.T) {
	eachJail(t, alsoInAuto(allJails()), func(t *testing.T, w jailWorld) {
		celltest.Need(t, "npm")
		w.Git("init", ".")
		w.Write("~/.npmrc", "token=dummy\n")
		w.Write("~/.git-credentials", "dummy\n")
		w.Setenv("npm_config_update_notifier", "false")
		w.Write("sub/package.json", `{"scripts":{"test":"node -p 6*7"}}`)
		w.Dir = w.Path("sub")
		results := w.run([]llmtest.Reply{
			execCall("npm test", false),
			execCall("git add . && git commit -m first && git status --short && git log --oneline", false),
		}, "--yes")
		celltest.Contains(t, results[0], "42", "exitcode=0")
		celltest.Contains(t, results[1], "first", "exitcode=0")
	})
}

// Only as the tests' own user, whose build cache is warm.
func TestJailRunsGoTest(t *testing.T) {
	eachJail(t, alsoInAuto(fullJails()[:1]), func(t *testing.T, w jailWorld) {
		w.Git("init", ".")
		w.Write("go.mod", "module example\n")
		w.Write("sub/a_test.go", `package sub
import ("net/http"; "net/http/httptest"; "testing")
func TestServes(t *testing.T) {
	s := httptest.NewServer(http.NotFoundHandler())
	defer s.Close()
	if r, err := http.Get(s.URL); err != nil || r.StatusCode != 404 { t.Fatal(r, err) }
}`)
		w.Dir = w.Path("sub")
		celltest.Contains(t, w.run([]llmtest.Reply{execCall("go test -vet=off -v ./...", false)})[0], "PASS: TestServes", "exitcode=0")
	})
}

func TestJailedServerAnswersTheNextCommand(t *testing.T) {
	eachJail(t, alsoInAuto(fullJails()), func(t *testing.T, w jailWorld) {
		celltest.Need(t, "python3")
		w.Write("serve.py", `import socket
s = socket.create_server(("127.0.0.1", 8000))
open("ready", "w")
s.accept()[0].send(b"served")`)
		w.Write("call.py", `import socket; print(socket.create_connection(("127.0.0.1", 8000)).recv(9))`)
		results := w.run([]llmtest.Reply{
			execCall("python3 serve.py", true),
			execCall("until test -e ready; do sleep 0.01; done; python3 call.py", false),
		})
		celltest.Contains(t, results[1], "b'served'")
	})
}

func TestNoJailedProcessOutlivesKill9(t *testing.T) {
	eachJail(t, alsoInAuto(allJails()), func(t *testing.T, w jailWorld) {
		witness := proctest.NewWitnessIn(t, w.Dir)
		w.Script(
			w.script("daemon.sh", witness.Watch("(env -i setsid sleep 999 >/dev/null 2>&1 &)")),
			w.script("foreground.sh", witness.Watch(`trap "" TERM; touch ready; sleep 999`)),
		)
		p := w.start()
		p.WaitFor("the second command", func() bool { return w.Exists("ready") })
		if !witness.Alive() {
			t.Fatal("the commands ended early")
		}
		p.Kill()
		celltest.Eventually(t, "the jailed processes to end", func() bool { return !witness.Alive() })
	})
}

func TestWithNoJailNothingRunsUnasked(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(execCall("touch ran", false), llmtest.Say("Done.")))
	w.Set("sandbox_mode", "edit-only")
	w.Set("autoallow", true)
	w.Setenv("CELL_JAIL", "none")
	if end := w.Run("-p", "go", "--json").End(); end.Denied != 1 || w.Exists("ran") {
		t.Errorf("ran: %t; %s", w.Exists("ran"), end.Line)
	}
}
