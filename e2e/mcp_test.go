package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// mcpServer is an entry of mcpServers, as users write it.
type mcpServer struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Timeout int               `json:"timeout,omitempty"`
	OAuth   map[string]string `json:"oauth,omitempty"`
}

type mcpServers map[string]mcpServer

func referenceServer(t *testing.T, name string, args ...string) mcpServer {
	script := filepath.Join(celltest.NodePeers(t), "node_modules", "@modelcontextprotocol", "server-"+name, "dist", "index.js")
	return mcpServer{Command: celltest.Need(t, "node"), Args: append([]string{script}, args...)}
}

func mcpList(server, query string) llmtest.Reply {
	return llmtest.Call("mcp", fmt.Sprintf(`{"operation":"list","server":%q,"query":%q}`, server, query))
}

func mcpDescribe(server, tool string) llmtest.Reply {
	return llmtest.Call("mcp", fmt.Sprintf(`{"operation":"describe","server":%q,"tool":%q}`, server, tool))
}

func mcpCall(server, tool, arguments string) llmtest.Reply {
	return llmtest.Call("mcp", fmt.Sprintf(`{"operation":"call","server":%q,"tool":%q,"arguments":%s}`, server, tool, arguments))
}

// mcpStep is a call, and what the model must get for it.
type mcpStep struct {
	call       llmtest.Reply
	fails      bool
	has, lacks []string
}

func mcpGives(call llmtest.Reply, has ...string) mcpStep { return mcpStep{call: call, has: has} }

func mcpFails(call llmtest.Reply, has ...string) mcpStep {
	return mcpStep{call: call, has: has, fails: true}
}

func (s mcpStep) without(parts ...string) mcpStep {
	s.lacks = parts
	return s
}

// mcpTurn runs one turn of the steps, which must go on to its answer.
func mcpTurn(t *testing.T, w *celltest.World, flags string, steps ...mcpStep) {
	t.Helper()
	var replies []llmtest.Reply
	for _, step := range steps {
		replies = append(replies, step.call)
	}
	w.Script(append(replies, llmtest.Say("Done."))...)
	before := len(w.Requests())
	run := w.Run(append(strings.Fields(flags), "--json", "-p", "go")...).WantCode(0)
	events, requests := run.Events("tool_result"), w.Requests()[before+1:]
	if len(events) != len(steps) || len(requests) != len(steps) {
		t.Fatalf("want %d results, but %s", len(steps), run)
	}
	for i, step := range steps {
		result := requests[i].LastResult()
		if events[i].IsError != step.fails {
			t.Errorf("%s: want is_error %t, got:\n%.2000s", step.call.Calls[0].Arguments, step.fails, result)
		}
		celltest.Contains(t, result, step.has...)
		celltest.Lacks(t, result, step.lacks...)
	}
}

func TestMCPEverything(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "streamableHttp"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			w, server := celltest.New(t, nil), referenceServer(t, "everything", transport)
			if transport != "stdio" {
				server = mcpServer{URL: serveOnLoopback(t, w, server)}
			}
			w.Set("mcpServers", mcpServers{"all": server})
			mcpTurn(t, w, "--yes",
				mcpGives(mcpList("all", ""), "echo", "get-sum", "get-tiny-image"),
				mcpGives(mcpList("all", "sum"), "get-sum").without("get-tiny-image"),
				mcpGives(mcpDescribe("all", "get-sum"), "First number", `"required"`),
				mcpGives(mcpCall("all", "get-sum", `{"a":40,"b":2}`), "is 42"),
				mcpFails(mcpCall("all", "get-sum", `{"a":"forty"}`), "First number", `"required"`),
				mcpGives(mcpCall("all", "echo", `{"message":"héllo 世界"}`), "Echo: héllo 世界"),
				mcpFails(mcpCall("all", "get_sum", `{}`), "get-sum"),
				mcpGives(mcpCall("all", "get-structured-content", `{"location":"Chicago"}`), "humidity"),
				mcpGives(mcpCall("all", "get-resource-links", `{"count":2}`), "demo://resource/"),
				mcpGives(mcpCall("all", "get-resource-reference", `{}`), "plaintext resource"),
				mcpGives(mcpCall("all", "get-tiny-image", `{}`)),
			)
			wantPNG(t, w.LastRequest())
		})
	}
}

// serveOnLoopback starts a reference server that speaks HTTP, and returns its URL.
func serveOnLoopback(t *testing.T, w *celltest.World, server mcpServer) string {
	preload, err := filepath.Abs("testdata/loopback.cjs")
	if err != nil {
		t.Fatal(err)
	}
	process := w.Launch(w.Program(server.Command, append([]string{"--require", preload}, server.Args...)...))
	process.WaitOutput("/mcp\n")
	words := strings.Fields(process.Stdout())
	return words[len(words)-1]
}

func wantPNG(t *testing.T, request *llmtest.Request) {
	t.Helper()
	for _, message := range request.Messages {
		for _, media := range message.Media {
			if media.Type == "image/png" && bytes.HasPrefix(media.Data, []byte("\x89PNG")) {
				return
			}
		}
	}
	t.Errorf("no PNG reached the model; the last result is %q", request.LastResult())
}

func TestMCPImageInEachStyle(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, nil, celltest.Style(style))
		w.Set("mcpServers", mcpServers{"all": referenceServer(t, "everything")})
		mcpTurn(t, w, "--yes", mcpGives(mcpCall("all", "get-tiny-image", `{}`)))
		wantPNG(t, w.LastRequest())
	})
}

func TestMCPFilesystem(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Setenv("NOTES", filepath.Dir(w.Write("~/notes/a.txt", "buy milk\n")))
	w.Set("mcpServers", mcpServers{"fs": referenceServer(t, "filesystem", "${NOTES}")})
	path := func(name string) string {
		quoted, _ := json.Marshal(w.Path("~/notes/" + name))
		return `"path":` + string(quoted)
	}
	mcpTurn(t, w, "--yes",
		mcpGives(mcpList("fs", ""), "read_text_file", "write_file", "list_allowed_directories"),
		mcpGives(mcpList("fs", "rename"), "move_file").without("write_file"),
		mcpGives(mcpDescribe("fs", "write_file"), `"content"`, `"path"`),
		mcpGives(mcpCall("fs", "read_text_file", `{`+path("a.txt")+`}`), "buy milk"),
		mcpFails(mcpCall("fs", "read_text_file", `{`+path("none.txt")+`}`), "ENOENT"),
		mcpFails(mcpCall("fs", "write_file", `{`+path("b.txt")+`}`), `"content"`, `"required"`),
		mcpGives(mcpCall("fs", "write_file", `{`+path("b.txt")+`,"content":"sell cow"}`)),
	)
	w.WantFile("~/notes/b.txt", "sell cow")
}

func tenServers(t testing.TB, w *celltest.World) mcpServers {
	servers, server := mcpServers{}, oddServer(t, w)
	for name := range strings.FieldsSeq("github linear sentry postgres playwright filesystem slack notion context7 kubernetes") {
		servers[name] = server
	}
	return servers
}

func TestMCPServersCostNothingUntilUsed(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, llmtest.Always(llmtest.Say("Hello.")), celltest.Style(style))
		w.Run("-p", "Hi").WantAnswer("Hello.")
		bare, servers := w.LastRequest(), tenServers(t, w)
		w.Set("mcpServers", servers)
		w.Run("-p", "Hi").WantAnswer("Hello.")

		ten := w.LastRequest()
		added := len(ten.Body) - len(bare.Body)
		t.Logf("ten servers add %d bytes", added)
		if added >= 1000 || len(ten.Tools) != len(bare.Tools)+1 || slices.Contains(bare.Tools, "mcp") {
			t.Errorf("want one more tool in under 1,000 bytes, got %d bytes and %q after %q", added, ten.Tools, bare.Tools)
		}
		for name := range servers {
			celltest.Contains(t, ten.Field("tools"), name)
		}
		wantOddLog(t, w, "")

		mcpTurn(t, w, "", mcpGives(mcpList("slack", ""), "echo"))
		wantOddLog(t, w, "start")
	})
}

// BenchmarkOneShotMCP pairs each run that has ten servers configured with one
// that has none, so that the machine's load weighs on both alike.
func BenchmarkOneShotMCP(b *testing.B) {
	hello, fast := llmtest.Always(llmtest.Say("Hello.")), celltest.Serving(llmtest.Options{Fast: true})
	none, ten := celltest.New(b, hello, fast), celltest.New(b, hello, fast)
	ten.Set("mcpServers", tenServers(b, ten))
	timed := func(w *celltest.World) float64 {
		start := b.Elapsed()
		w.Run("-p", "Hi").WantAnswer("Hello.")
		return (b.Elapsed() - start).Seconds() * 1000
	}
	celltest.Binary(b)
	var without, with float64
	for b.Loop() {
		without += timed(none)
		with += timed(ten)
	}
	b.ReportMetric(0, "ns/op") // it would be the sum of the two
	b.ReportMetric(without/float64(b.N), "none-ms")
	b.ReportMetric(with/float64(b.N), "ten-ms")
}
