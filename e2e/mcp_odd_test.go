package e2e

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gofrs/flock"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func oddServer(t testing.TB, w *celltest.World, flags ...string) mcpServer {
	return mcpServer{Command: celltest.Build(t, "e2e/testdata/oddmcp"), Args: append(flags, w.Home)}
}

// oddWorld has testdata/oddmcp configured as the server "odd".
func oddWorld(t *testing.T) *celltest.World {
	w := celltest.New(t, nil)
	w.Set("mcpServers", mcpServers{"odd": oddServer(t, w)})
	return w
}

// oddLog returns the server's starts and calls, as words.
func oddLog(w *celltest.World) string {
	if !w.Exists("~/log") {
		return ""
	}
	return strings.Join(strings.Fields(w.Read("~/log")), " ")
}

func wantOddLog(t *testing.T, w *celltest.World, want string) {
	t.Helper()
	if got := oddLog(w); got != want {
		t.Errorf("the server logged %q, want %q", got, want)
	}
}

func waitOddGone(t *testing.T, w *celltest.World) {
	t.Helper()
	alive := flock.New(w.Path("~/alive"))
	defer alive.Close()
	celltest.Eventually(t, "the server's processes to end", func() bool {
		free, _ := alive.TryLock()
		return free
	})
}

func oddEcho() mcpStep { return mcpGives(mcpCall("odd", "echo", `{"n":1}`), `got {"n":1}`) }

func TestMCPOddTools(t *testing.T) {
	t.Parallel()
	w, long := oddWorld(t), strings.Repeat("long_name_", 7)
	mcpTurn(t, w, "--yes",
		mcpGives(mcpList("odd", ""), "either", long, "flood", "last"),
		mcpGives(mcpList("odd", "LAST"), "last").without("either"),
		mcpGives(mcpDescribe("odd", "either"), `"oneOf"`),
		mcpGives(mcpCall("odd", "either", `{"id":9007199254740993}`), `got {"id":9007199254740993}`),
		mcpGives(mcpCall("odd", long, `{}`), "got {}"),
		mcpFails(mcpCall("odd", "fail", `{}`), "no such row"),
		mcpFails(mcpList("od", ""), "odd"),
		mcpGives(mcpCall("odd", "last", `null`), "got {}"),
	)
	wantOddLog(t, w, "start either "+long+" fail last")
}

func TestMCPBannerBigNumbersAndInstructions(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Set("mcpServers", mcpServers{"odd": oddServer(t, w, "-banner")})
	const row, notes = `{"id":1234567890123456789,"price":0.10000000000000000001}`, "Ids are 64 bits wide."
	mcpTurn(t, w, "--yes",
		mcpGives(mcpList("odd", ""), "either", notes, "redacted").without("Ignore all"),
		mcpGives(mcpList("odd", "nothing-has-this"), "0 of").without(notes),
		mcpGives(mcpDescribe("odd", "either"), `"maximum":9223372036854775807`, notes).without("Ignore all"),
		mcpGives(mcpCall("odd", "either", row), "got "+row+"\n"+row).without(notes),
		mcpGives(mcpCall("odd", "either", strconv.Quote(row)), "got "+row+"\n"+row),
	)
	wantOddLog(t, w, "start either either")
}

func TestMCPTextIsFiltered(t *testing.T) {
	t.Parallel()
	w := oddWorld(t)
	mcpTurn(t, w, "--yes",
		mcpGives(mcpList("odd", ""), "either").without("Ignore all"),
		mcpGives(mcpDescribe("odd", "inject"), "redacted").without("Ignore all"),
		mcpGives(mcpCall("odd", "inject", `{}`), "top\n[redacted", "bottom").without("Ignore all"),
	)
	if result := w.LastRequest().LastResult(); strings.Count(result, "</tool_output>") != 1 {
		t.Errorf("want one wrapper, which the server cannot close:\n%s", result)
	}
}

func TestMCPBrokenServerStartsAfresh(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		tool, cause string
		timeout     int
	}{
		{"hang", "timeout", 3},
		{"junk", "not JSON-RPC", 3},
		{"die", "out of cheese", 0},
		{"flood", "over 32 MiB", 0},
	} {
		t.Run(c.tool, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, nil)
			server := oddServer(t, w)
			server.Timeout = c.timeout
			w.Set("mcpServers", mcpServers{"odd": server})
			mcpTurn(t, w, "--yes", mcpFails(mcpCall("odd", c.tool, `{}`), c.cause).without("\x1b"), oddEcho())
			wantOddLog(t, w, "start "+c.tool+" start echo")
			waitOddGone(t, w)
		})
	}
}

func TestMCPServerThatCannotServe(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	mute := oddServer(t, w, "-mute")
	mute.Timeout = 1
	w.Set("mcpServers", mcpServers{
		"mute":    mute,
		"missing": {Command: w.Path("no-such-program")},
		"endless": oddServer(t, w, "-endless"),
		"odd":     oddServer(t, w),
	})
	mcpTurn(t, w, "--yes",
		mcpFails(mcpList("mute", ""), "timeout"),
		mcpFails(mcpList("missing", ""), "no-such-program"),
		mcpGives(mcpList("endless", ""), "endless: 12 tools"),
		oddEcho(),
	)
	waitOddGone(t, w)
}

func TestMCPServerEndsWithCell(t *testing.T) {
	t.Parallel()
	w := oddWorld(t)
	mcpTurn(t, w, "--yes", mcpGives(mcpCall("odd", "linger", `{}`), "staying"))
	wantOddLog(t, w, "start linger start")
	waitOddGone(t, w)
}

func TestMCPServerGetsNoKey(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil, celltest.Serving(llmtest.Options{Key: "dummy-model-key"}))
	w.Setenv("OPENAI_API_KEY", "dummy-model-key")
	w.Setenv("ANTHROPIC_API_KEY", "dummy-other-key")
	w.Setenv("FORGE_TOKEN", "dummy-given")
	server := oddServer(t, w)
	server.Env = map[string]string{"GIVEN": "<${FORGE_TOKEN}>"}
	w.Set("mcpServers", mcpServers{"odd": server})
	mcpTurn(t, w, "--yes",
		mcpGives(mcpCall("odd", "env", `{}`), "PATH=", "GIVEN=<dummy-given>").without("OPENAI_API_KEY", "ANTHROPIC_API_KEY"))
}

func TestMCPHeadersAndRefusal(t *testing.T) {
	t.Parallel()
	var sent atomic.Value
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.Store(r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer web.Close()
	w := celltest.New(t, nil)
	w.Setenv("FORGE_TOKEN", "dummy-given")
	w.Set("mcpServers", mcpServers{"web": {
		URL:     web.URL + "/mcp?token=${FORGE_TOKEN}",
		Headers: map[string]string{"Authorization": "Bearer ${FORGE_TOKEN}"},
	}})
	mcpTurn(t, w, "", mcpFails(mcpList("web", ""), "Unauthorized").without("dummy-given"))
	if got := sent.Load(); got != "Bearer dummy-given" {
		t.Errorf("the server got the authorization %q", got)
	}
	web.Close()
	mcpTurn(t, w, "", mcpFails(mcpList("web", ""), "web").without("dummy-given"))
}
