//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// door is a company's service: it records each POST, and passes those that it admits to
// the scripted server.
type door struct {
	URL string

	mu     sync.Mutex
	knocks []knock
}

type knock struct {
	uri, auth, body string // auth is every header that holds a key
	header          http.Header
}

func newDoor(t *testing.T, w *celltest.World, admit func(auth string) bool) *door {
	d := new(door)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if in.Method != http.MethodPost {
			http.NotFound(out, in)
			return
		}
		body, _ := io.ReadAll(in.Body)
		k := knock{uri: in.RequestURI, body: string(body), header: in.Header.Clone()}
		for _, name := range []string{"Authorization", "X-Api-Key", "Api-Key"} {
			for _, value := range in.Header.Values(name) {
				k.auth += name + ": " + value
			}
		}
		d.mu.Lock()
		d.knocks = append(d.knocks, k)
		d.mu.Unlock()
		if admit != nil && !admit(k.auth) {
			http.Error(out, "refused "+k.auth, http.StatusUnauthorized)
			return
		}
		path := "/v1/messages"
		for _, other := range []string{"/responses", "/chat/completions"} {
			if strings.HasSuffix(in.URL.Path, other) {
				path = "/v1" + other
			}
		}
		if strings.HasSuffix(in.URL.Path, ":streamRawPredict") {
			version := []byte(`"anthropic_version":"vertex-2023-10-16"`)
			body = bytes.Replace(body, version, []byte(`"model":"scripted"`), 1)
			in.Header.Set("Anthropic-Version", "2023-06-01")
		}
		next, _ := http.NewRequestWithContext(in.Context(), in.Method, w.Server.URL+path, bytes.NewReader(body))
		next.Header = in.Header
		resp, err := http.DefaultClient.Do(next)
		if err != nil {
			http.Error(out, err.Error(), http.StatusBadRequest)
			return
		}
		defer resp.Body.Close()
		out.WriteHeader(resp.StatusCode)
		_, _ = io.Copy(out, resp.Body)
	}))
	t.Cleanup(server.Close)
	d.URL = server.URL
	return d
}

// want checks the keys of all requests so far, and returns the last request.
func (d *door) want(t *testing.T, auths ...string) knock {
	t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	var got []string
	for _, k := range d.knocks {
		got = append(got, k.auth)
	}
	if !slices.Equal(got, auths) {
		t.Fatalf("the service got %q, want %q", got, auths)
	}
	return d.knocks[len(got)-1]
}

// countingCommand prints minted-1, then minted-2, and so on.
const countingCommand = `echo >> runs; echo minted-noise >&2; echo "minted-$(grep -c '' runs)"`

func wantNotStored(t *testing.T, w *celltest.World, secret string) {
	t.Helper()
	err := filepath.WalkDir(w.CellHome, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "config.json" {
			return err
		}
		data, err := os.ReadFile(path)
		celltest.Lacks(t, string(data), secret)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeyCommandRunsAgainOnA401(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("exec", `{"command":"true"}`), llmtest.Say("Done.")))
	d := newDoor(t, w, func(auth string) bool { return strings.HasSuffix(auth, "minted-2") })
	w.SetProvider("base", d.URL+"/v1")
	w.SetProvider("key_command", countingCommand)
	w.Set("autoallow", true)
	r := w.Run("--verbose", "-p", "Go").WantCode(0).WantStdout("Done.")
	const bearer = "Authorization: Bearer minted-"
	d.want(t, bearer+"1", bearer+"2", bearer+"2")
	celltest.Lacks(t, r.String(), "minted-")
	wantNotStored(t, w, "minted-")
	if w.Exists("runs") {
		t.Error("the command ran in the project")
	}
}

func TestKeyCommandFailures(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"echo minted-1; echo minted-2 >&2; exit 3": "exit code 3",
		"true":                         "printed no key",
		"echo minted-1; echo minted-2": "more than a key",
		"yes minted-1":                 "over 16 KiB",
		"./mint":                       "exit code 127",
		"mint":                         "exit code 127",
		countingCommand:                "refused Authorization: Bearer ***",
		"sleep 600 & echo minted-1":    "refused Authorization: Bearer ***",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, nil)
			if err := os.Chmod(w.Write("mint", "#!/bin/sh\necho minted-1\n"), 0o700); err != nil {
				t.Fatal(err)
			}
			w.Setenv("PATH", ".:"+w.Dir+":"+os.Getenv("PATH"))
			w.SetProvider("base", newDoor(t, w, func(string) bool { return false }).URL+"/v1")
			w.SetProvider("key_command", command)
			celltest.Lacks(t, w.Run("-p", "Go").WantCode(1).WantStderr(want).String(), "minted-")
			wantNotStored(t, w, "minted-")
		})
	}
}

func TestKeyCommandIsNotTakenFromAProject(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.SetProvider("key_command", countingCommand)
	w.Write("data/config.json", w.Read(filepath.Join(w.CellHome, "config.json")))
	data := w.Path("data")
	refused := func(home string) {
		t.Helper()
		w.Setenv("CELL_HOME", home)
		w.Run("-p", "Go").WantCode(1).WantStderr("may belong to a project")
		if w.Exists(filepath.Join(data, "runs")) {
			t.Fatal("the command ran")
		}
	}
	refused("data")
	refused(data)
	w.Git("init")
	w.Dir = filepath.Dir(w.Write("below/file", ""))
	refused(data)
}

func TestKeyCommandStaysWithItsHost(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("Done.")))
	w.SetProvider("key_command", countingCommand)
	d := newDoor(t, w, nil)
	w.Run("--base", d.URL+"/v1", "-p", "Go").WantCode(0).WantStderr("key_command is unbound")
	w.Run("-p", "Go").WantCode(0)
	d.want(t, "", "")
}

func TestAGatewayGetsOneKeyHeaderAtATime(t *testing.T) {
	t.Parallel()
	script := llmtest.Sequence(llmtest.Call("exec", `{"command":"true"}`), llmtest.Say("Done."), llmtest.Say("Done."))
	w := celltest.New(t, script, celltest.Style(llmtest.Anthropic))
	d := newDoor(t, w, func(auth string) bool { return strings.HasPrefix(auth, "Authorization") })
	w.SetProvider("base", d.URL)
	w.Set("autoallow", true)
	w.Setenv("ANTHROPIC_API_KEY", "dummy")
	w.Run("-p", "Go").WantCode(0)
	w.SetProvider("headers", map[string]string{"authorization": "Basic own"})
	w.Run("-p", "Go").WantCode(0)
	const bearer = "Authorization: Bearer dummy"
	d.want(t, "X-Api-Key: dummy", bearer, bearer, "Authorization: Basic own")
}

func TestAnthropicGatewayVariables(t *testing.T) {
	t.Parallel()
	script := llmtest.Sequence(llmtest.Call("exec", `{"command":"env"}`), llmtest.Say("Done."), llmtest.Say("Done."))
	w := celltest.New(t, script, celltest.NoConfig())
	d, other := newDoor(t, w, nil), newDoor(t, w, nil)
	w.Set("autoallow", true)
	w.Setenv("ANTHROPIC_BASE_URL", d.URL)
	w.Setenv("ANTHROPIC_AUTH_TOKEN", "dummy-token")
	w.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: dummy-team\r\n\nX-Route: a:b")
	w.Run("--model", llmtest.Model, "-p", "Go").WantCode(0)
	k := d.want(t, "Authorization: Bearer dummy-token", "Authorization: Bearer dummy-token")
	celltest.Contains(t, fmt.Sprint(k.header), "X-Team:[dummy-team]", "X-Route:[a:b]")
	celltest.Contains(t, k.body, "ANTHROPIC_BASE_URL=")
	celltest.Lacks(t, k.body, "dummy-token", "dummy-team")

	w.Run("--no-save", "--base", other.URL+"/v1/messages", "--model", llmtest.Model, "-p", "Go").WantCode(0)
	celltest.Lacks(t, fmt.Sprint(other.want(t, "").header), "dummy")

	w.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team dummy-team")
	r := w.Run("--model", llmtest.Model, "-p", "Go").WantCode(1).WantStderr("line 1 of ANTHROPIC_CUSTOM_HEADERS")
	celltest.Lacks(t, r.String(), "dummy-team")
}

func TestCloudSetUps(t *testing.T) {
	t.Parallel()
	const (
		location = "/v1/projects/p/locations/global"
		predict  = location + "/publishers/anthropic/models/claude-x@1:streamRawPredict"
		dated    = "/openai/deployments/big/chat/completions?api-version=2024-10-21"
		preview  = "/openai/responses?api-version=2025-04-01-preview"
		bearer   = "Authorization: Bearer "
	)
	for _, c := range []struct{ name, path, model, uri, auth string }{
		{"azure", "/", "big", "/openai/v1/responses", "Api-Key: for-azure"},
		{"azure", dated, "", dated, "Api-Key: for-azure"},
		{"azure", preview, "big", preview, "Api-Key: for-azure"},
		{"bedrock", "", "anthropic.claude-x", "/anthropic/v1/messages", bearer + "for-bedrock"},
		{"vertex", location, "claude-x@1", predict, bearer + "for-claude"},
		{"work", predict, "claude-x@1", predict, bearer + "for-claude"},
		{"work", "/v1/messages?a=1&b=x/", "m", "/v1/messages?a=1&b=x/", "X-Api-Key: for-claude"},
		{"work", "/v1/?a=1", "m", "/v1/chat/completions?a=1", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, llmtest.Always(llmtest.Say("Done.")))
			d := newDoor(t, w, nil)
			w.Setenv("AZURE_OPENAI_API_KEY", "for-azure")
			w.Setenv("AWS_BEARER_TOKEN_BEDROCK", "for-bedrock")
			w.Setenv("ANTHROPIC_API_KEY", "for-claude")
			args := []string{"--provider", c.name, "--base", d.URL + c.path, "-p", "Go"}
			if c.model != "" {
				args = append(args, "--model", c.model)
			}
			w.Run(args...).WantAnswer("Done.")
			w.Run("-p", "Go").WantAnswer("Done.") // as it was saved
			k := d.want(t, c.auth, c.auth)
			if k.uri != c.uri {
				t.Errorf("asked at %s, want %s", k.uri, c.uri)
			}
			if c.uri == predict && (gjson.Get(k.body, "model").Exists() || k.header.Get("Anthropic-Version") != "") {
				t.Errorf("Vertex got a model in the body or a version header: %v %.200s", k.header, k.body)
			}
		})
	}
}
