package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"cell/dev/celltest"
)

// leftOut reports whether cell is not run in a scenario. docs/mcp.md must say why.
func leftOut(scenario string) bool {
	return slices.Contains([]string{
		"elicitation-sep1034-client-defaults",
		"auth/2025-03-26-oauth-metadata-backcompat",
		"auth/client-credentials-basic",
		"auth/client-credentials-jwt",
		"auth/cross-app-access-complete-flow",
	}, scenario)
}

// relay is the client that the suite starts for each scenario. It hands the
// scenario to the test, and ends when the test hangs up.
const relay = `exec 3<>/dev/tcp/127.0.0.1/%d
printf '%%s\n' "$MCP_CONFORMANCE_SCENARIO" "$1" "${MCP_CONFORMANCE_CONTEXT:-null}" >&3
read -r <&3
exit 0
`

// TestMCPConformance plays the person and their browser in every client scenario
// of the protocol's own suite. One node process serves them all.
func TestMCPConformance(t *testing.T) {
	t.Parallel()
	suite := filepath.Join(celltest.NodePeers(t), "node_modules/@modelcontextprotocol/conformance/dist/index.js")
	node, w := celltest.Need(t, "node"), celltest.New(t, nil)
	version := w.Launch(w.Program(node, "-p", "parseInt(process.versions.node)")).Wait().Stdout
	major, _ := strconv.Atoi(strings.TrimSpace(version))
	if _, err := os.Stat(suite); err != nil || major < 22 {
		celltest.Unavailable(t, "needs Node 22, and npm install in e2e/testdata/peers")
	}
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	preload, pathErr := filepath.Abs("testdata/conformance.cjs")
	manual, readErr := os.ReadFile("../docs/mcp.md")
	if err := errors.Join(listenErr, pathErr, readErr); err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	w.Write("relay.sh", fmt.Sprintf(relay, listener.Addr().(*net.TCPAddr).Port))
	process := w.Launch(w.Program(node, "--require", preload, suite, "client", "--suite", "all",
		"--command", celltest.Need(t, "bash")+" relay.sh", "--timeout", "600000", "--output-dir", "results"))
	process.WaitOutput("in parallel")
	var count int
	if _, err := fmt.Sscanf(process.Stdout(), "Running all suite (%d", &count); err != nil || count == 0 {
		t.Fatalf("no scenarios in %q: %v", process.Stdout(), err)
	}

	var played []string
	for range count {
		_ = listener.(*net.TCPListener).SetDeadline(time.Now().Add(time.Minute))
		client, err := listener.Accept()
		if err != nil {
			t.Fatalf("%v; the suite printed:\n%s", err, process.Stderr())
		}
		var s scenario
		s.read(t, bufio.NewReader(client))
		if leftOut(s.name) {
			celltest.Contains(t, string(manual), "`"+s.name+"`")
		} else {
			t.Run(s.name, func(t *testing.T) {
				played = append(played, s.name)
				s.play(t)
			})
		}
		client.Close()
	}
	process.Wait() // its exit code counts the scenarios left out too
	for _, name := range played {
		wantChecksPassed(t, w, name)
	}
}

type scenario struct {
	name, url string
	client    struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
}

func (s *scenario) read(t *testing.T, relayed *bufio.Reader) {
	_, err := fmt.Fscan(relayed, &s.name, &s.url)
	if err := errors.Join(err, json.NewDecoder(relayed).Decode(&s.client)); err != nil {
		t.Fatal(err)
	}
}

func (s *scenario) play(t *testing.T) {
	w := celltest.New(t, nil)
	server := mcpServer{URL: s.url}
	switch s.name {
	case "auth/pre-registration":
		w.Setenv("CLIENT_SECRET", s.client.Secret)
		server.OAuth = map[string]string{"clientId": s.client.ID, "clientSecret": "${CLIENT_SECRET}"}
	case "auth/basic-cimd": // the suite compares this id, and nobody fetches it
		server.OAuth = map[string]string{"clientMetadataUrl": "https://conformance-test.local/client-metadata.json"}
	}
	w.Set("mcpServers", mcpServers{"s": server})

	call := mcpCall("s", "test-tool", `{}`)
	switch s.name {
	case "initialize":
		mcpTurn(t, w, "", mcpGives(mcpList("s", ""), "0 tools"))
	case "tools_call":
		mcpTurn(t, w, "--yes", mcpGives(mcpCall("s", "add_numbers", `{"a":40,"b":2}`), "42"))
	case "sse-retry":
		mcpTurn(t, w, "--yes", mcpGives(mcpCall("s", "test_reconnection", `{}`), "completed successfully"))
	case "auth/resource-mismatch":
		w.Setenv("BROWSER", w.Path("no-such-browser"))
		w.Run("-p", "/mcp login s").WantCode(1).WantStderr("not signed in", "metadata cannot be used")
	case "auth/scope-retry-limit":
		login(t, w, "s")
		mcpTurn(t, w, "--yes", mcpFails(call, "more permissions", "/mcp login s"))
	case "auth/scope-step-up":
		login(t, w, "s")
		mcpTurn(t, w, "--yes", mcpFails(call, "more permissions", "/mcp login s"))
		fallthrough
	default:
		login(t, w, "s")
		mcpTurn(t, w, "--yes", mcpGives(call, "test"))
	}
}

// wantChecksPassed takes a warning for a failure, as the suite does.
func wantChecksPassed(t *testing.T, w *celltest.World, scenario string) {
	t.Helper()
	files, _ := filepath.Glob(w.Path("results/" + scenario + "-????-??-??T*/checks.json"))
	if len(files) != 1 {
		t.Fatalf("%s: the results are %q", scenario, files)
	}
	var checks []struct{ ID, Status, Description, ErrorMessage string }
	if err := json.Unmarshal([]byte(w.Read(files[0])), &checks); err != nil {
		t.Fatal(err)
	}
	passed := 0
	for _, c := range checks {
		switch {
		case c.Status == "SUCCESS":
			passed++
		case c.Status == "INFO":
		case c.ID == "client-sse-retry-timing" && strings.Contains(c.ErrorMessage, " late "): // as on a busy machine
		default:
			t.Errorf("%s: %s %s: %s %s", scenario, c.ID, c.Status, c.Description, c.ErrorMessage)
		}
	}
	if passed == 0 {
		t.Errorf("%s: no check passed", scenario)
	}
}
