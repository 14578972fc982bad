package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/config"
)

// The client makes most of the assertions. This side plays the person at the login.
func TestACPLoginPickersCostAndCommands(t *testing.T) {
	t.Parallel()
	const key = "sk-dummy-right"
	node, peers := celltest.Need(t, "node"), celltest.NodePeers(t)
	script, _ := filepath.Abs("testdata/acp-options.mjs")
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")), celltest.NoConfig(), celltest.AnyBreaks(),
		celltest.Serving(llmtest.Options{Key: key, Models: []string{"small", "big"}}))
	cmd := w.Program(node, script, peers, celltest.Binary(t))
	goOn, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	editor := w.Launch(cmd)
	logIn := func() *firstRun {
		return &firstRun{Terminal: w.LaunchOnTerminal(w.Command("--acp", "--login"), 80, 24), world: w}
	}

	editor.WaitOutput("log in: no provider")
	r := logIn()
	r.answer("Service [1]: ", r.url())
	r.answer("Key (hidden): ", "")
	r.answer("What now [1]: ", "4")
	r.answer("Model: ", "small")
	r.commands(t, "2\r")
	r.Wait().WantCode(0)
	w.SetProvider("model_prices", map[string]config.Price{"big": {Input: 2, Output: 8, CacheRead: 2}})
	fmt.Fprintln(goOn)

	editor.WaitOutput("log in: a refused key")
	r = logIn()
	r.answer("Key (hidden): ", "sk-dummy-wrong")
	r.await("401")
	r.await("Key (hidden): ")
	r.Type("\x04")
	r.Wait().WantCode(1)
	if w.Exists("~/.cell/.crypt") {
		t.Error("a refused key was saved")
	}
	r = logIn()
	r.answer("Key (hidden): ", key)
	celltest.Lacks(t, r.Wait().WantCode(0).Stdout, key)
	fmt.Fprintln(goOn)

	if run := editor.Wait().WantCode(0); run.Stderr != "" {
		t.Error(run)
	}
	var used []string
	for _, request := range w.Requests() {
		used = append(used, request.Field("model")+request.Field("reasoning_effort"))
	}
	celltest.Contains(t, strings.ReplaceAll(strings.Join(used, " "), `"`, ""), "small bighigh bighigh", "biglow")
	celltest.Contains(t, w.LastRequest().Text(), "Greet Ada warmly.")
	celltest.Lacks(t, w.Read(configFile), `"plan"`, `"current_model": "big"`)
	w.Run("--login").WantCode(1).WantStderr("needs a terminal")
	w.Run("--login", "-p", "hello").WantCode(1).WantStderr("only signs in")
}
