package e2e

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// editorsModel answers each of the client's prompts by its first word.
func editorsModel() llmtest.Script {
	var both sync.WaitGroup
	both.Add(2)
	return func(r *llmtest.Request) llmtest.Reply {
		if r.Last().Role == llmtest.Tool {
			return llmtest.Say("done")
		}
		// A note may have been merged in ahead of the prompt.
		said := r.Last().Text
		if at := strings.LastIndex(said, "</cell-note>"); at >= 0 {
			said = said[at+len("</cell-note>"):]
		}
		switch strings.Fields(said)[0] {
		case "edit":
			return llmtest.Calls(
				llmtest.Call("read", `{"path":"a.txt"}`),
				llmtest.Call("edit", `{"path":"a.txt","search":"old","content":"new"}`),
				llmtest.Call("exec", `{"cmd":"touch approved"}`),
			).Thinking("Pondering.")
		case "reject":
			return llmtest.Call("exec", `{"cmd":"touch rejected"}`)
		case "hang":
			return llmtest.Say("half an answer").Hang()
		case "together": // neither is answered until both have asked
			both.Done()
			both.Wait()
			return llmtest.Call("write", `{"path":"together.txt","content":"x"}`)
		case "mcp":
			return llmtest.Call("mcp", `{"operation":"list","server":"files"}`)
		case "write":
			return llmtest.Call("write", `{"path":"refused.txt","content":"x"}`)
		case "fail":
			return llmtest.Fail(http.StatusBadRequest, "out of cheese")
		}
		return llmtest.Say("ok")
	}
}

func TestARealACPClient(t *testing.T) {
	t.Parallel()
	node, peers := celltest.Need(t, "node"), celltest.NodePeers(t)
	client, _ := filepath.Abs("testdata/acp-client.mjs")
	w := celltest.New(t, editorsModel())
	file, other := w.Write("a.txt", "old\n"), filepath.Dir(w.Write("~/other/b.txt", "linked text\n"))
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	r := w.Launch(w.Program(node, client, peers, celltest.Binary(t), w.Dir, other, w.Write("~/a.png", picture.String()))).Wait().WantCode(0)

	var seen struct {
		SDKVersion, AgentVersion, ExitCode int
		Stops                              map[string]string
		Updates                            map[string]json.RawMessage
		Questions                          json.RawMessage
	}
	// A message that does not fit the schema is reported on stderr.
	if err := json.Unmarshal([]byte(r.Stdout), &seen); err != nil || r.Stderr != "" || seen.ExitCode != 0 || seen.AgentVersion != seen.SDKVersion {
		t.Fatal(err, r)
	}
	celltest.Contains(t, seen.Stops["fail"], "out of cheese")
	delete(seen.Stops, "fail")
	const ended = "end_turn"
	if diff := cmp.Diff(map[string]string{
		"edit": ended, "reject": ended, "hang": "cancelled", "together": ended + "," + ended,
		"look": ended, "mcp": ended, "write": ended, "command": ended, "again": ended,
	}, seen.Stops); diff != "" {
		t.Error(diff)
	}
	for step, want := range map[string][]string{
		"edit":    {"available_commands_update", "agent_thought_chunk", `"path":"` + file + `"`, `"oldText":"old\n"`, `"newText":"new\n"`, `"kind":"execute"`, `"text":"done"`},
		"mcp":     {"read_text_file"},
		"write":   {`"status":"failed"`, "read-only"},
		"command": {"think"},
		"load":    {"user_message_chunk", "edit a.txt", "+new", "half"},
	} {
		celltest.Contains(t, string(seen.Updates[step]), want...)
	}
	celltest.Contains(t, string(seen.Questions), "touch approved", "touch rejected", "allow_always")

	w.WantFile("a.txt", "new\n")
	for name, want := range map[string]bool{"approved": true, "rejected": false, "together.txt": true, "~/other/together.txt": true, "~/other/refused.txt": false} {
		if w.Exists(name) != want {
			t.Errorf("%s exists: %t", name, !want)
		}
	}
	looked := false
	for _, request := range w.Requests() {
		looked = looked || len(request.Last().Media) == 1 && strings.Contains(request.Last().Text, "linked text")
	}
	if !looked {
		t.Error("the image and the linked file did not reach the model")
	}
	celltest.Contains(t, w.LastRequest().Text(), "half", "again")
	celltest.Lacks(t, w.Read(configFile), "read-only")
}
