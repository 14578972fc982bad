package e2e

import (
	"encoding/json"
	"os"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
)

// oneCall runs a turn of one call, and returns the run and the call's result.
func oneCall(w *celltest.World, name string, arguments map[string]any, flags ...string) (celltest.Result, string) {
	encoded, _ := json.Marshal(arguments)
	w.Script(llmtest.Call(name, string(encoded)), llmtest.Say("ok"))
	r := w.Run(append(flags, "-p", "go")...).WantAnswer("ok")
	return r, w.LastRequest().LastResult()
}

func TestAllowRules(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Git("init", "-q")
	w.Git("commit", "-q", "--allow-empty", "-m", "first")
	w.Set("allow", []string{"git"})

	r, _ := oneCall(w, "exec", map[string]any{"cmd": "git log | head -3"})
	r.WantStderr("--allow 'head'")
	_, result := oneCall(w, "exec", map[string]any{"cmd": "git log | head -3"}, "--allow", "head")
	celltest.Contains(t, result, "Author:", "exitcode=0")

	for _, line := range []string{"git log && touch x", "git log $(touch x)", "git log\ntouch x"} {
		r, result := oneCall(w, "exec", map[string]any{"cmd": line}, "--allow", "head")
		r.WantStderr("--allow 'touch'")
		celltest.Contains(t, result, "nobody to ask")
	}
	if w.Exists("x") {
		t.Error("touch ran")
	}
	w.Run("--allow", "a | b", "-p", "go").WantCode(1).WantStderr("not a rule")
}

func TestYesDoesNotOpenTheGates(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Symlinks)
	w := celltest.New(t, nil)
	w.Set("deny", []string{"touch"})
	w.Set("protected_paths", []string{"*.pem"})
	w.Write("a.pem", "dummy secret")
	w.Write("plain", "dummy text")
	if err := os.Symlink(w.Write("~/.ssh/id_rsa", "dummy secret"), w.Path("link")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		tool      string
		arguments map[string]any
		mode      string
		want      string
	}{
		{"read", map[string]any{"path": "link"}, "full", "protected"},
		{"read", map[string]any{"path": "a.pem"}, "full", "protected_paths"},
		{"rg", map[string]any{"pattern": "dummy"}, "full", "dummy text"},
		{"rg", map[string]any{"pattern": "dummy", "path": w.Root}, "full", "dummy text"},
		{"rg", map[string]any{"pattern": "dummy", "path": "~/.ssh"}, "full", "tool_output"},
		{"exec", map[string]any{"cmd": "cat link"}, "full", "protected"},
		{"exec", map[string]any{"cmd": "ls; touch x"}, "full", "deny rule"},
		{"exec", map[string]any{"cmd": "mkdir x"}, "readonly", "read-only"},
		{"write", map[string]any{"path": "x", "content": "x"}, "readonly", "read-only"},
		{"write", map[string]any{"path": "~/x", "content": "x"}, "edit", "--add-dir"},
		{"exec", map[string]any{"cmd": "mkdir x", "unjailed": true}, "edit", "nobody to ask"},
	} {
		_, result := oneCall(w, c.tool, c.arguments, "--yes", "--sandbox", c.mode)
		celltest.Contains(t, result, c.want)
		celltest.Lacks(t, result, "dummy secret")
	}
	if w.Exists("x") || w.Exists("~/x") {
		t.Error("a refused call ran")
	}
	oneCall(w, "write", map[string]any{"path": "~/x", "content": "x"}, "--sandbox", "edit", "--add-dir", w.Home)
	w.WantFile("~/x", "x")
}

func TestOrdinaryCommandsRun(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Set("autoallow", true)
	for _, line := range []string{"go test ./...", "git diff main..HEAD", "tail app/logs/x.log"} {
		_, result := oneCall(w, "exec", map[string]any{"cmd": line})
		celltest.Contains(t, result, "exitcode=")
	}
}
