package e2e

import (
	"encoding/json"
	"path/filepath"
	"syscall"
	"testing"

	"cell/dev/celltest"
)

func TestMCPRulesAndModes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, flags, key string
		value            any
		refusal          string
	}{
		{name: "no rule", refusal: "nobody to ask"},
		{name: "flag", flags: "--allow mcp:odd/echo"},
		{name: "whole server", key: "allow", value: []string{"mcp:odd/*"}},
		{name: "another tool", flags: "--allow mcp:odd/ech", refusal: "nobody to ask"},
		{name: "another server", flags: "--allow mcp:other/echo", refusal: "nobody to ask"},
		{name: "deny", flags: "--yes", key: "deny", value: []string{"mcp:odd/echo"}, refusal: "deny rule"},
		{name: "read-only", flags: "--yes --allow mcp:odd/echo --sandbox read-only", refusal: "read-only"},
		{name: "autoallow", flags: "--sandbox edit", key: "autoallow", value: true, refusal: "nobody to ask"},
		{name: "autoallow with full access", flags: "--sandbox full-access", key: "autoallow", value: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := oddWorld(t)
			if c.key != "" {
				w.Set(c.key, c.value)
			}
			call, log := oddEcho(), "start echo"
			if c.refusal != "" {
				call, log = mcpFails(call.call, c.refusal), "start"
			}
			mcpTurn(t, w, c.flags, mcpGives(mcpList("odd", ""), "echo"), mcpGives(mcpDescribe("odd", "echo"), "Does echo."), call)
			wantOddLog(t, w, log)
		})
	}
}

func TestMCPCallAsks(t *testing.T) {
	t.Parallel()
	w := oddWorld(t)
	w.Script(mcpCall("odd", "echo", `{"n":"first"}`), mcpCall("odd", "last", `{"n":"second"}`))
	term := w.Terminal()
	term.Enter("go")
	for _, c := range []struct{ shown, key string }{{"first", "y"}, {"second", "n"}} {
		term.WaitText(c.shown)
		waitQuestion(term, "")
		term.Enter(c.key)
	}
	term.WaitPrompt()
	wantOddLog(t, w, "start echo")
}

func TestMCPSignalEndsServer(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			w := oddWorld(t)
			w.Script(mcpCall("odd", "hang", `{}`))
			cell := w.Start("--yes", "-p", "go")
			cell.WaitFor("the call", func() bool { return oddLog(w) == "start hang" })
			cell.Signal(signal)
			cell.Wait()
			waitOddGone(t, w)
		})
	}
}

func TestMCPProjectFileNeedsApproval(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Set("autoallow", true)
	server := oddServer(t, w)
	save := func() {
		file, _ := json.Marshal(map[string]mcpServers{"mcpServers": {"odd": server}})
		w.Write(".mcp.json", string(file))
	}
	wantUnused := func(log string) {
		t.Helper()
		mcpTurn(t, w, "--allow mcp:odd/* --sandbox full-access",
			mcpFails(mcpList("odd", "")), mcpFails(mcpDescribe("odd", "echo")), mcpFails(oddEcho().call))
		wantOddLog(t, w, log)
	}
	approve := func() { w.Run("-p", "/mcp approve").WantCode(0) }

	save()
	wantUnused("")
	approve()
	wantOddLog(t, w, "")
	mcpTurn(t, w, "--allow mcp:odd/echo", oddEcho())

	server.Env = map[string]string{"CHANGED": "1"}
	save()
	wantUnused("start echo")
	approve()
	mcpTurn(t, w, "--allow mcp:odd/echo", oddEcho())

	w.Dir = filepath.Dir(w.Write("~/copy/.mcp.json", w.Read(".mcp.json")))
	wantUnused("start echo start echo")

	mcpTurn(t, w, "--yes", oddEcho()) // for that run alone
	wantUnused("start echo start echo start echo")
}
