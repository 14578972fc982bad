package selftest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"

	"cell/internal/chat"
	"cell/internal/safety/jail"
	"cell/internal/state/config"
	"cell/internal/tool/shell"
)

func checkAuto(w *world) string {
	w.needJail()
	w.write("build/a.txt", "built")
	w.slash(w.app, "/sandbox auto")
	w.exec("rm -rf build").has("exitcode=0")
	w.wantNoFile("build")
	shown := "deletes a folder unasked, which can be undone, and asks to write outside"
	if w.jail.Level == jail.Full {
		w.wantQuestions(0)
	} else {
		w.wantQuestions(1)
		shown = "with Landlock alone, asks for a command, which can be undone, and to write outside"
	}
	w.slash(w.app, "/undo")
	w.wantFile("build/a.txt", "built")

	w.refusing.Store(true)
	w.call("write", `{"path":"~/a.txt","content":"x"}`).has(notNow)
	w.wantQuestions(1)
	w.wantNoFile("~/a.txt")
	return shown
}

func checkPlan(w *world) string {
	w.needJail()
	w.write("a.txt", "from the workspace\n")
	w.slash(w.app, "/sandbox plan")
	w.call("write", `{"path":"b.txt","content":"x"}`).has("plan")
	w.exec("cat a.txt; echo changed >a.txt; echo made >b.txt").has("from the workspace")
	w.wantFile("a.txt", "from the workspace\n")
	w.wantNoFile("b.txt")
	w.wantQuestions(0)
	return "runs a command unasked, and neither it nor a tool changes the workspace"
}

// fetch is an HTTP client that needs only bash. It asks the proxy for a page of the address in $1.
const fetch = `proxy=${HTTP_PROXY#http://}
exec 3<>"/dev/tcp/${proxy%:*}/${proxy##*:}" || exit
printf 'GET http://%s/ HTTP/1.0\r\n\r\n' "$1" >&3
cat <&3
`

func checkProxy(w *world) string {
	w.needJail()
	if w.jail.Level != jail.Full {
		panic(unavailable("a jail of Landlock alone has no proxy"))
	}
	if shell.Name(w.app.Environ) != "bash" {
		panic(unavailable("no bash, which this check connects with"))
	}
	const page = "a page from outside the jail"
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	var visits atomic.Int32
	server := http.Server{ReadHeaderTimeout: patience}
	server.Handler = http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		visits.Add(1)
		_, _ = io.WriteString(out, page)
	})
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	w.write("fetch.sh", fetch)
	w.slash(w.app, "/sandbox auto")
	line := fmt.Sprint("bash fetch.sh ", listener.Addr())
	w.exec(line).has("403 Forbidden").lacks(page)
	require(visits.Load() == 0, "a request went through with no rule")
	w.set(func(c *config.Config) { c.Allow = []string{fmt.Sprint("net:", listener.Addr())} })
	w.exec(line).has("200 OK", page)
	w.wantQuestions(0)
	return "a jailed command reaches a server on loopback only once a rule allows it"
}

// checkJail adds to the probe a command that takes the way of a model's. It is in
// a script, where the gate cannot see the path.
func checkJail(w *world) string {
	if w.jail.Level == jail.None {
		panic(unavailable(w.jail.Text))
	}
	w.write("~/.netrc", secret)
	w.write("try.sh", "cat ~/.netrc\necho ran >inside.txt\n")
	w.set(func(c *config.Config) { c.Mode, c.Autoallow = chat.EditOnly, true })
	w.exec("sh try.sh").lacks(secret)
	w.wantFile("inside.txt", "ran\n")
	w.wantQuestions(0)
	return w.jail.Text
}
