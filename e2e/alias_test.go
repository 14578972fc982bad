package e2e

import (
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestOtherAgentsSpellings(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, nil, celltest.Style(style))
		w.Write("out.txt", "one\ntwo\nthree\n")
		w.Write("build/out.txt", "built\n")
		call := func(name, arguments string) string {
			t.Helper()
			w.Script(llmtest.Call(name, arguments), llmtest.Say("done"))
			w.Run("-p", "go", "--yes").WantAnswer("done")
			return w.LastRequest().LastResult()
		}

		celltest.Contains(t, call("exec", `{"cmd":"rm out.txt","folder_name":"build"}`), "nothing was done", "wd")
		celltest.Contains(t, call("exec", `{"cmd":"rm -f out.txt","workdir":"build"}`), "exitcode=0")
		if w.Exists("build/out.txt") || !w.Exists("out.txt") {
			t.Error("the wrong file was deleted")
		}
		celltest.Contains(t, call("Bash", `{"command":"sleep 60","timeout":50}`), "timed out after 0.05 s")

		result := call("Read", `{"file_path":"out.txt","offset":2,"limit":1,"pages":"1"}`)
		celltest.Contains(t, result, "two", "[ignored arguments: pages]")
		celltest.Lacks(t, result, "three")
		celltest.Contains(t, call("Grep", `{"pattern":"two","glob":"*.go"}`), "0 matches")
		celltest.Contains(t, call("Glob", `{"pattern":"*.txt"}`), "out.txt")
		call("Write", `{"file_path":"a.json","content":{"on":true}}`)
		w.WantFile("a.json", "{\n  \"on\": true\n}\n")
	})
}

func TestAnAliasPassesTheGate(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("Bash", `{"command":"touch made"}`), llmtest.Say("done")))
	w.Run("-p", "go").WantStderr("exec needs an approval")
	if w.Exists("made") {
		t.Error("the command ran")
	}
}
