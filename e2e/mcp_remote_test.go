package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// remoteMCP is an MCP server over HTTP with the tool "row", and its authorisation
// server. A refresh token works once.
type remoteMCP struct {
	*httptest.Server
	t *testing.T

	mu sync.Mutex
	remoteState
}

type remoteState struct {
	open            bool // it needs no token
	lifetime        int  // of the next access token, in seconds
	access, refresh string
	issued, calls   int
	// gather, if set, holds rejections back until that many have come.
	gather *sync.WaitGroup
	// expired answer the next requests that call a tool.
	expired []httpRefusal
}

type httpRefusal struct {
	status int
	body   string
}

func newRemoteMCP(t *testing.T) *remoteMCP {
	s := &remoteMCP{t: t, remoteState: remoteState{lifetime: 3600}}
	server := sdk.NewServer(&sdk.Implementation{Name: "remote"}, nil)
	server.AddTool(&sdk.Tool{Name: "row", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			s.with(func() { s.calls++ })
			return &sdk.CallToolResult{StructuredContent: r.Params.Arguments}, nil
		})
	mux := http.NewServeMux()
	mux.Handle("/mcp", s.guard(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)))
	for path, body := range map[string]string{
		"/.well-known/oauth-protected-resource/mcp": `{"resource":"@/mcp","authorization_servers":["@"]}`,
		"/.well-known/oauth-authorization-server": `{"issuer":"@","authorization_endpoint":"@/authorize",` +
			`"token_endpoint":"@/token","registration_endpoint":"@/register",` +
			`"code_challenge_methods_supported":["S256"]}`,
		"/register": `{"client_id":"dummy-client","token_endpoint_auth_method":"none"}`,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, strings.ReplaceAll(body, "@", s.URL))
		})
	}
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		answer := cmp.Or(r.FormValue("answer"), "code=dummy-code")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?state="+r.FormValue("state")+"&"+answer, http.StatusFound)
	})
	mux.HandleFunc("/token", s.token)
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func (s *remoteMCP) with(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *remoteMCP) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		calling := bytes.Contains(body, []byte(`"tools/call"`))
		var now remoteState
		s.with(func() {
			now = s.remoteState
			if calling && len(s.expired) > 0 {
				s.expired = s.expired[1:]
			}
		})
		if r.Header.Get("Mcp-Session-Id") != "" && r.Header.Get("Mcp-Protocol-Version") == "" {
			s.t.Errorf("a request does not name the protocol's version: %s", body)
		}
		switch {
		case !now.open && r.Header.Get("Authorization") != "Bearer "+now.access:
			if now.gather != nil {
				now.gather.Done()
				now.gather.Wait()
			}
			w.WriteHeader(http.StatusUnauthorized)
		case calling && len(now.expired) > 0:
			http.Error(w, now.expired[0].body, now.expired[0].status)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *remoteMCP) token(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if r.FormValue("resource") != s.URL+"/mcp" || r.FormValue("client_id") != "dummy-client" {
		s.t.Errorf("a request for a token has %v", r.Form)
	}
	if r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") != s.refresh {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
		return
	}
	s.issued++
	s.access, s.refresh = fmt.Sprint("dummy-access-", s.issued), fmt.Sprint("dummy-refresh-", s.issued)
	fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"expires_in":%d}`, s.access, s.refresh, s.lifetime)
	s.lifetime = 3600
}

func (s *remoteMCP) wantIssued(want int) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.issued != want {
		s.t.Errorf("%d tokens were issued, want %d", s.issued, want)
	}
}

// startLogin starts a sign-in, and returns the address that it shows.
func startLogin(w *celltest.World, server string) (*celltest.Process, string) {
	w.Setenv("BROWSER", w.Path("no-such-browser"))
	p := w.Start("-p", "/mcp login "+server)
	p.WaitOutput("no browser was opened")
	_, rest, _ := strings.Cut(p.Stderr(), "open this address:")
	return p, strings.Fields(rest)[0]
}

// visit loads a page as a browser would, and returns the last status.
func visit(t *testing.T, address string) int {
	t.Helper()
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode
}

func login(t *testing.T, w *celltest.World, server string) {
	t.Helper()
	p, address := startLogin(w, server)
	visit(t, address)
	p.Wait().WantCode(0).WantStdout("signed in to " + server)
}

func TestMCPSignInAndRefresh(t *testing.T) {
	t.Parallel()
	w, remote := celltest.New(t, nil), newRemoteMCP(t)
	w.Set("mcpServers", mcpServers{"web": {URL: remote.URL + "/mcp"}, "other": {URL: remote.URL + "/mcp?other"}})
	row := mcpGives(mcpCall("web", "row", `{"id":1234567890123456789}`), `{"id":1234567890123456789}`)

	remote.with(func() { remote.lifetime = 1 }) // so short that it counts as expired
	login(t, w, "web")
	mcpTurn(t, w, "--yes", row, row, mcpFails(mcpList("other", ""), "401", "/mcp login other"))
	remote.wantIssued(2)
	celltest.Lacks(t, w.Read("~/.cell/.crypt")+w.Read("~/.cell/logs/cell.log"),
		"dummy-access", "dummy-refresh", "/mcp?")

	// Two processes have the same token rejected at the same moment.
	var both sync.WaitGroup
	both.Add(2)
	remote.with(func() { remote.access, remote.gather = "withdrawn", &both })
	w.Server.SetScript(func(r *llmtest.Request) llmtest.Reply {
		if len(r.Results()) == 0 {
			return mcpList("web", "")
		}
		return llmtest.Say(r.LastResult())
	})
	for _, p := range []*celltest.Process{w.Start("-p", "one"), w.Start("-p", "two")} {
		p.Wait().WantCode(0).WantStdout("web: 1 tool")
	}
	remote.wantIssued(3)

	remote.with(func() { remote.access, remote.refresh, remote.gather = "withdrawn", "withdrawn", nil })
	mcpTurn(t, w, "", mcpFails(mcpList("web", ""), "401", "/mcp login web"))
}

func TestMCPSignInAtTheTerminal(t *testing.T) {
	t.Parallel()
	w, remote := celltest.New(t, nil), newRemoteMCP(t)
	w.Set("mcpServers", mcpServers{
		"web": {URL: remote.URL + "/mcp"}, "program": {Command: "true"},
		"keyed": {URL: remote.URL + "/mcp", Headers: map[string]string{"authorization": "Bearer dummy"}},
	})
	w.Write(".mcp.json", `{"mcpServers":{"theirs":{"url":"`+remote.URL+`/mcp?theirs"}}}`)
	browser := w.Write("~/browser.sh", `printf %s "$1" >"$0.new" && mv "$0.new" "$HOME/opened"`)
	w.Setenv("BROWSER", celltest.Need(t, "sh")+" "+browser)
	term := w.Terminal()
	run := func(line string, shows ...string) {
		t.Helper()
		term.Enter(line)
		term.WaitText(shows...)
		term.WaitPrompt()
	}
	begin := func() (address string, callback string) {
		t.Helper()
		term.Enter("/mcp login web")
		term.Until("the browser to open", func() bool { return w.Exists("~/opened") })
		address = w.Read("~/opened")
		parsed, err := url.Parse(address)
		if err := errors.Join(err, os.Remove(w.Path("~/opened"))); err != nil {
			t.Fatal(err)
		}
		term.WaitBytes(0, address) // unbroken, so that it can be copied
		return address, parsed.Query().Get("redirect_uri")
	}
	run("/mcp login program", "program is a program")
	run("/mcp login keyed", "has an Authorization header")
	run("/mcp login theirs", "which is not approved")
	run("/mcp login wbe", `no server "wbe"`)
	run("/mcp logout web", "not signed in to web")

	begin()
	term.Type("\x1b")
	term.WaitText("[cancelled]")

	address, _ := begin()
	visit(t, address+"&answer=error%3Daccess_denied")
	term.WaitText("access_denied")
	remote.wantIssued(0)

	address, callback := begin()
	if status := visit(t, callback+"?state=stale&code=dummy-code"); status != http.StatusBadRequest {
		t.Errorf("an answer with the wrong state got %d", status)
	}
	visit(t, address)
	term.Until("the sign-in to end", func() bool { return strings.Contains(term.Text(), "\nsigned in to web") })
	run("/mcp", "not started, signed in")
	w.Script(mcpList("web", ""), llmtest.Say("First."), mcpList("web", ""), llmtest.Say("Second."))
	run("go", "First.")
	celltest.Contains(t, w.LastRequest().LastResult(), "web: 1 tool")
	run("/mcp logout web", "signed out of web")
	run("again", "Second.")
	celltest.Contains(t, w.LastRequest().LastResult(), "401", "/mcp login web")
	run("/mcp", "needs sign-in")
}

func TestMCPExpiredSessionReconnects(t *testing.T) {
	t.Parallel()
	w, remote := celltest.New(t, nil), newRemoteMCP(t)
	w.Set("mcpServers", mcpServers{"web": {URL: remote.URL + "/mcp"}})
	const rpcError = `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":%q}}`
	row := mcpCall("web", "row", `{"n":1}`)
	for _, refusal := range []httpRefusal{
		{http.StatusNotFound, "session not found"},
		{http.StatusNotFound, fmt.Sprintf(rpcError, "Session not found")},
		{http.StatusBadRequest, fmt.Sprintf(rpcError, "Bad Request: No valid session ID provided")},
	} {
		remote.with(func() { remote.open, remote.expired = true, []httpRefusal{refusal} })
		mcpTurn(t, w, "--yes", mcpGives(row, "had expired", `{"n":1}`), mcpGives(row).without("had expired"))
	}
	remote.with(func() { remote.expired = slices.Repeat([]httpRefusal{{status: http.StatusNotFound}}, 2) })
	mcpTurn(t, w, "--yes", mcpFails(row, "no longer knows the session"))
	remote.with(func() {
		if remote.calls != 6 {
			t.Errorf("the tool ran %d times, want 6", remote.calls)
		}
	})
}
