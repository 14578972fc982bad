package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/browser"
	"cell/internal/model/llm/llmtest"
)

// fetcher prints the body of each URL, or why there is none, and exits with 0.
const fetcher = `import sys, urllib.request
for url in sys.argv[1:]:
    try: print(url, "gave", urllib.request.urlopen(url).read().decode())
    except OSError as e: print(url, "failed", e)
`

func (w jailWorld) fetch(urls ...string) llmtest.Reply {
	celltest.Need(w.t, "python3")
	w.Write("fetch.py", fetcher)
	return execCall("python3 fetch.py "+strings.Join(urls, " "), false)
}

// outside serves on the host's loopback, and counts the connections that arrive.
func (w jailWorld) outside() (port int, arrived *atomic.Int32) {
	arrived = new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(out, "from outside")
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			arrived.Add(1)
		}
	}
	server.Start()
	w.t.Cleanup(server.Close)
	return portOf(server.Listener.Addr()), arrived
}

func TestWithoutARuleNothingLeavesTheJail(t *testing.T) {
	eachJail(t, autoJails(), func(t *testing.T, w jailWorld) {
		port, arrived := w.outside()
		datagrams, err := net.ListenPacket("udp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer datagrams.Close()
		udpPort := datagrams.LocalAddr().(*net.UDPAddr).Port
		u := w.upstream()
		local := fmt.Sprintf("127.0.0.1:%d", port)
		u.Handle("/local", http.RedirectHandler("http://"+local, http.StatusFound))
		u.Handle("/other", http.RedirectHandler("http://other.test/", http.StatusFound))
		urls := fmt.Sprintf("http://%[1]s https://%[1]s http://localhost:%d http://good.test/local", local, port)
		results := w.run([]llmtest.Reply{
			w.fetch(urls),
			w.script("proxied.sh", "unset NO_PROXY no_proxy", "python3 fetch.py "+urls),
			w.script("udp.sh", fmt.Sprintf(`python3 -c 'from socket import *
print("sent", socket(AF_INET, SOCK_DGRAM).sendto(b"jail", ("127.0.0.1", %d)))'`, udpPort)),
			w.fetch("http://good.test/other", "https://third.test"),
		}, "--allow", "net:good.test")

		celltest.Lacks(t, strings.Join(results, ""), " gave ")
		celltest.Contains(t, results[0], "Connection refused")
		celltest.Contains(t, results[1], "403", "net:"+local, fmt.Sprint("net:localhost:", port))
		celltest.Contains(t, results[2], "sent 4")
		celltest.Contains(t, results[3], "net:other.test", "net:third.test", "nobody to ask", "exitcode=0")
		if arrived.Load() > 0 || !slices.Equal(u.asked(), []string{"good.test"}) {
			t.Errorf("%d connections arrived, and the user's proxy was asked for %v", arrived.Load(), u.asked())
		}
		_, _ = datagrams.WriteTo([]byte("test"), datagrams.LocalAddr())
		first := make([]byte, 4)
		if _, _, err := datagrams.ReadFrom(first); err != nil || string(first) != "test" {
			t.Errorf("the first datagram is %q: %v", first, err)
		}
	})
}

func TestHostsWithNobodyToAsk(t *testing.T) {
	for _, c := range []struct {
		name, args, says string
		denied           int
	}{
		{"no flag", "", "needs the rule net:a.test, and there is nobody to ask", 1},
		{"a rule", "--allow net:a.test", "gave the page", 0},
		{"yes in auto", "--yes", "gave the page", 0},
		{"yes in edit-only", "--yes --sandbox edit-only", "needs the rule net:a.test", 1},
		{"a rule in edit-only", "--yes --sandbox edit-only --allow net:a.test", "gave the page", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachJail(t, autoJails()[:1], func(t *testing.T, w jailWorld) {
				u := w.upstream()
				u.serve("/", "the page")
				w.Script(w.fetch("http://a.test", "http://a.test/again"), llmtest.Say("Done."))
				result := w.start(strings.Fields("--json " + c.args)...).Wait()
				celltest.Contains(t, w.LastRequest().LastResult(), c.says, "exitcode=0")
				asked := strings.Count(result.Stdout+result.Stderr, "needs an approval")
				if result.End().Denied != c.denied || asked != c.denied || len(u.asked()) != 1-c.denied {
					t.Errorf("the user's proxy was asked for %v: %s", u.asked(), result)
				}
			})
		})
	}
}

func TestOnlyAJailWithAProxyHasItsVariables(t *testing.T) {
	eachJail(t, allJails(), func(t *testing.T, w jailWorld) {
		w.upstream()
		show := []llmtest.Reply{w.script("show.sh", `echo "$HTTP_PROXY $https_proxy node=$NODE_USE_ENV_PROXY."`)}
		if w.full() {
			result := w.run(show)[0]
			celltest.Contains(t, result, "http://127.0.0.1:", "node=1.")
			celltest.Lacks(t, result, "dummy")
			w.Set("jail_network", true)
		}
		celltest.Contains(t, w.run(show)[0], "user:dummy", "node=.")
	})
}

func TestANoIsNotAskedAgain(t *testing.T) {
	eachJail(t, autoJails()[:1], func(t *testing.T, w jailWorld) {
		u := w.upstream()
		w.Script(w.fetch("http://a.test", "http://a.test", "https://b.test"), llmtest.Say("Finished."))
		term := w.Terminal()
		term.WaitPrompt()
		term.Enter("go")
		waitQuestion(term, "")
		term.Enter("n")
		term.WaitPrompt()
		converse(term, "and now?", "Finished.")
		leaveTerminal(term)
		celltest.Contains(t, fmt.Sprint(w.Transcript()), "net:a.test, and the user said no", "net:b.test", "exitcode=0")
		if len(u.asked()) > 0 {
			t.Errorf("the user's proxy was asked for %v", u.asked())
		}
	})
}

func TestAQuestionEndsWithItsCommand(t *testing.T) {
	eachJail(t, autoJails()[:1], func(t *testing.T, w jailWorld) {
		w.upstream()
		w.fetch()
		w.Script(
			w.script("leave.sh", "python3 fetch.py http://a.test >/dev/null &", "until test -e asked; do sleep 0.01; done"),
			llmtest.Say("Finished."))
		term := w.Terminal()
		term.WaitPrompt()
		term.Enter("go")
		waitQuestion(term, "")
		term.WaitText("Allow for this session")
		w.Write("asked", "")
		term.WaitText("Finished.")
		term.WaitPrompt()
		leaveTerminal(term)
		celltest.Contains(t, w.LastRequest().LastResult(), "net:a.test, and the command ended before")
	})
}

func TestARuleOpensALocalPort(t *testing.T) {
	eachJail(t, alsoInAuto(fullJails()), func(t *testing.T, w jailWorld) {
		open, _ := w.outside()
		closed, arrived := w.outside()
		byName, byAddress := fmt.Sprint("http://localhost:", open), fmt.Sprint("http://127.0.0.1:", open)
		result := w.run([]llmtest.Reply{w.fetch(byName, byAddress, fmt.Sprint("http://localhost:", closed))},
			"--allow", fmt.Sprint("net:localhost:", open))[0]
		celltest.Contains(t, result, byName+" gave from outside", byAddress+" gave from outside", "Connection refused")
		if arrived.Load() > 0 {
			t.Error("a port with no rule was reached")
		}
	})
}

func TestABrowserOpensAJailedServer(t *testing.T) {
	eachJail(t, autoJails(), func(t *testing.T, w jailWorld) {
		holder, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer holder.Close()
		address := holder.Addr().String()
		celltest.Need(t, "python3")
		w.Write("index.html", "<body><script>document.write('from ' + 'inside')</script>")
		w.Script(
			execCall(fmt.Sprint("python3 -m http.server --bind 127.0.0.1 ", portOf(holder.Addr())), true),
			execCall("until test -e seen; do sleep 0.01; done", false),
			llmtest.Call("exec", `{"stop":"job-1"}`),
			execCall("touch stopped; until test -e checked; do sleep 0.01; done", false),
			llmtest.Say("Done."))
		b := browser.Start(t)
		p := w.start("--json")
		p.WaitOutput("that port is taken on this machine")
		_ = holder.Close()
		p.WaitOutput("now open on this machine at " + address)

		b.Visit("http://" + address + "/")
		celltest.Contains(t, browser.Eval[string](b, "() => document.body.innerText"), "from inside")
		w.Write("seen", "")
		p.WaitFor("the job's end", func() bool { return w.Exists("stopped") })
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			t.Error("the port outlived its job")
		}
		w.Write("checked", "")
		p.Wait().WantCode(0)
		celltest.Contains(t, fmt.Sprint(w.Transcript()), "now open on this machine at "+address)
	})
}
