package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	"cell/internal/state/config"
	"cell/internal/tool"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func runOn(t *testing.T, s config.MCPServer, arguments string) tool.Result {
	t.Helper()
	m := New(Options{
		Dir: t.TempDir(), Output: t.TempDir(), Secrets: []string{"KEY"},
		Environ: []string{"PATH=" + os.Getenv("PATH"), "KEY=dummy-secret"},
	}, map[string]Server{"s": {MCPServer: s}})
	defer m.Close()
	plan, err := m.Plan([]byte(arguments))
	if err != nil {
		t.Fatal(err)
	}
	result, err := plan.Run(t.Context(), tool.Runtime{Limit: tool.MaxResult})
	if err != nil || !result.Untrusted {
		t.Fatalf("untrusted %t, error %v", result.Untrusted, err)
	}
	return result
}

func TestProgramsThatFail(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	for script, want := range map[string]string{
		`echo "key=[$KEY]" >&2; exit 3`: "code 3.\nIts stderr ends:\nkey=[]",
		`echo "key=[${KEY}]" >&2`:       "key=[${KEY}]",
		`echo ${UNSET}`:                 "variable UNSET",
		`echo hello; sleep 60`:          "not JSON-RPC",
		`sleep 60`:                      "no answer within 2s",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			got := runOn(t, config.MCPServer{Command: "sh", Args: []string{"-c", script}, Timeout: 2}, `{"operation":"list"}`)
			if !got.IsError || !strings.Contains(got.Text, want) {
				t.Errorf("got %q, want an error with %q", got.Text, want)
			}
		})
	}
}

func TestOverHTTP(t *testing.T) {
	t.Parallel()
	type input struct {
		N int `json:"n"`
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 1})
	for _, name := range []string{"first", "second"} {
		sdk.AddTool(server, &sdk.Tool{Name: name},
			func(_ context.Context, r *sdk.CallToolRequest, in input) (*sdk.CallToolResult, any, error) {
				text := r.Extra.Header.Get("X-Key") + strings.Repeat("x", in.N)
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
			})
	}
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	defer web.Close()
	s := config.MCPServer{URL: web.URL, Headers: map[string]string{"X-Key": "${KEY}"}}
	for arguments, want := range map[string]string{
		`"list","query":"SEC"`:                             "1 of 2 tools\n- second",
		`"describe","tool":"secnd"`:                        "did you mean second?",
		`"call","tool":"second","arguments":{"n":2}`:       "dummy-secretxx",
		`"call","tool":"first","arguments":"{\"n\":1}"`:    "dummy-secretx",
		`"call","tool":"first","arguments":{"n":"a"}`:      `Input schema: {`,
		`"call","tool":"first","arguments":{"n":99988}`:    "all 100000 bytes are in",
		`"call","tool":"first","arguments":{"n":34000000}`: "over 32 MiB",
	} {
		if got := runOn(t, s, `{"operation":`+arguments+`}`); !strings.Contains(got.Text, want) {
			t.Errorf("%s: got %.300q, want %q", arguments, got.Text, want)
		}
	}

	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the redirect was followed")
	}))
	defer other.Close()
	moved := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	s.URL = moved.URL + "/?token=literal"
	got := runOn(t, s, `{"operation":"list"}`)
	if !strings.Contains(got.Text, "it redirects to") || strings.Contains(got.Text, "literal") {
		t.Errorf("got %q", got.Text)
	}
}

func TestTenServersCostLittle(t *testing.T) {
	t.Parallel()
	servers := map[string]Server{}
	for i := range 10 {
		servers[fmt.Sprint("a-rather-long-name-", i)] = Server{}
	}
	if data, err := json.Marshal(New(Options{}, servers).Spec()); err != nil || len(data) > 900 {
		t.Errorf("%d bytes, error %v", len(data), err)
	}
}
