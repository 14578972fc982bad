package e2e

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

const dummyKey = "dummy-key-4711"

// slashOK runs a command that must succeed and print the parts, however aligned.
func slashOK(t *testing.T, w *celltest.World, input string, parts ...string) celltest.Result {
	t.Helper()
	r := w.Run("-c", "-p", input).WantCode(0)
	celltest.Contains(t, strings.Join(strings.Fields(r.Stdout), " "), parts...)
	celltest.Lacks(t, r.Stdout+r.Stderr, dummyKey)
	return r
}

// dataFiles returns the text of the data folder's files, by name.
func dataFiles(w *celltest.World) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(w.CellHome, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[entry.Name()] += w.Read(path)
		}
		return nil
	})
	return files
}

func TestCommandRules(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	slashOK(t, w, "/help", "/provide NAME", "/think [auto|off|", "/usages")
	w.Run("-p", "/thnik high").WantCode(1).WantStderr("did you mean /think?")
	slashOK(t, w, `/think "low"`, "think: low")
	w.Run("-p", "/usr/bin/x crashes").WantAnswer("ok")
	if len(w.Requests()) != 1 || w.LastRequest().Last().Text != "/usr/bin/x crashes" {
		t.Errorf("want only the message sent, got %d requests", len(w.Requests()))
	}
}

func TestSettingsCommandsNeedNoProvider(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil, celltest.NoConfig())
	w.Setenv("CELL_JAIL", "none")
	for _, step := range [][]string{
		{"/think", "think: auto"}, {"/think high", "think: high"}, {"/think", "think: high"},
		{"/tool", "tools: on"}, {"/tool off", "tools: off"}, {"/context", "tools 0", "no provider"},
		{"/sandbox edit", "sandbox: edit-only"}, {"/autoallow on", "autoallow: on"},
		{"/sandbox", "edit-only autoallow: on jail: "}, {"/sandbox full", "unconfined"}, {"/autoallow", "autoallow: off"},
		{"/provides", "no providers"}, {"/provide", "no providers"}, {"/model", "none"},
		{"/allow", "no rules"}, {"/usages", "nothing used"}, {"/jobs", "no background"},
	} {
		slashOK(t, w, step[0], step[1:]...)
	}
	for _, input := range []string{"/models", "/model x", "/context 32k"} {
		w.Run("-p", input).WantCode(1).WantStderr("/provide add")
	}
}

func TestAFailedCommandChangesNothing(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	base, key := "openai:"+w.Server.Base(llmtest.Chat), " key:"+dummyKey
	slashOK(t, w, "/provide add "+base+" name:b"+key)
	before := dataFiles(w)
	for input, want := range map[string]string{
		"/think hard": "hard", "/think low high": "usage: /think", "/tool maybe": "usage: /tool", "/sandbox open": "open",
		"/autoallow on off": "usage", "/allow rm": "usage", "/allow rm ls": "no rule", "/allow ls; rm x": "not a rule",
		"/context 12": "not a window", "/jobs all": "usage", "/model a b": "usage", "/model a api_style:grpc": "unknown API style",
		"/provide nobody": "test, b", "/provide rm nobody": "test, b", "/provide add": "usage", "/provide update b": "usage",
		"/provide" + key: "no provider has", "/provide add" + key: "STYLE:URL", "/provide add openai:ftp://x" + key: "bad base",
		"/provide add " + base + " name:b" + key:                "already",
		"/provide add " + base + " key: " + dummyKey:            "straight after",
		"/provide add " + base + " " + dummyKey:                 "the options are",
		"/provide update b name:test key:other":                 "already",
		"/provide update b name:c key:other base:ftp://x":       "bad base",
		"/provide update b key:***":                             "type it again",
		`/provide update b name:"a b"`:                          "spaces",
		"/provide update b proxy:ftp://me:" + dummyKey + "@x:1": "bad proxy",
	} {
		r := w.Run("-p", input).WantCode(1).WantStderr(want)
		celltest.Lacks(t, r.Stdout+r.Stderr, dummyKey)
	}
	w.Setenv("CELL_VAULT_PASSPHRASE", "not the one")
	w.Run("-p", "/provide update b name:c key:other").WantCode(1)

	after := dataFiles(w)
	for _, name := range []string{"config.json", ".crypt", "rules.json"} {
		if after[name] != before[name] {
			t.Errorf("%s became %s", name, after[name])
		}
	}
}

func TestProvide(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")), celltest.NoConfig(), celltest.Serving(llmtest.Options{Key: dummyKey}))
	base := w.Server.Base(llmtest.Chat)
	slashOK(t, w, "/provide add openai:"+base+` key:"`+dummyKey+`"`, "* openai openai-chat "+base+" key: stored", "1 model")
	slashOK(t, w, "/model scripted")
	slashOK(t, w, "/provide openai")
	slashOK(t, w, "/model", "model: scripted")
	slashOK(t, w, "/provide add openai:"+base, "* openai-1", "key: none").WantStderr("was added, but", "401")
	slashOK(t, w, "/model", "the default (openai-1")
	slashOK(t, w, "/provide rm openai-1", "removed")

	slashOK(t, w, "/compact model openai:small")
	slashOK(t, w, "/provide update openai name:mine base:anthropic:"+base+" proxy:http://me:hunter2@127.0.0.1:1", "* mine anthropic", "me:***@")
	slashOK(t, w, "/compact model", "mine:small")
	celltest.Lacks(t, slashOK(t, w, "/provides", "key: stored", "proxy:").Stdout, "hunter2")
	celltest.Lacks(t, slashOK(t, w, "/provide update mine proxy:").Stdout, "proxy")
	w.Run("-p", "hi").WantAnswer("ok")
	celltest.Lacks(t, w.Read("~/.cell/.crypt"), "provider:openai")

	slashOK(t, w, "/provide update mine base:http://127.0.0.1:1", "key: none").WantStderr("unbound")
	slashOK(t, w, "/provide update mine base:"+base+" key:"+dummyKey, "key: stored")
	slashOK(t, w, "/models", "scripted")
	slashOK(t, w, "/provide ollama", "* ollama")
	slashOK(t, w, "/provide rm mine")
	slashOK(t, w, "/compact model", "inherit")
	celltest.Lacks(t, w.Read("~/.cell/.crypt"), "provider:mine")
	for _, text := range dataFiles(w) {
		celltest.Lacks(t, text, dummyKey, "hunter2")
	}
}

func TestAProbeHidesTheKeyThatAServerQuotes(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	}))
	defer server.Close()
	w := celltest.New(t, nil, celltest.NoConfig())
	slashOK(t, w, "/provide add openai:"+server.URL+" key:"+dummyKey).WantStderr("refused Bearer ***")
	celltest.Lacks(t, dataFiles(w)["cell.log"], dummyKey)
}

func TestCommandsUnderNoSave(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil, celltest.NoConfig(), celltest.Serving(llmtest.Options{Key: dummyKey}))
	base := w.Server.Base(llmtest.Chat)
	for input, want := range map[string]string{
		"/provide add openai:" + base + " key:" + dummyKey: "1 model",
		"/provide update openai name:b":                    "key: this run",
		"/provide update openai base:http://127.0.0.1:1":   "key: none",
		"/provide update openai key:other":                 "key: this run",
		"/provide rm openai":                               "removed", "/model scripted": "scripted",
		"/context 8k": "8000", "/think max": "max", "/allow ls": "this run",
	} {
		w.Run("--no-save", "--base", base, "--key", dummyKey, "-p", input).WantCode(0).WantStdout(want)
	}
	for _, name := range []string{"config.json", ".crypt", ".key", "rules.json"} {
		if w.Exists("~/.cell/" + name) {
			t.Errorf("--no-save wrote %s", name)
		}
	}
}

func TestCommandsOnAProviderFromTheEnvironment(t *testing.T) {
	t.Parallel()
	for input, saved := range map[string]string{
		"/model scripted": "", "/provide rm openai": "", "/provide openai": `"openai"`,
		"/context 32k": "32000", "/provide update openai name:b": `"b"`, "/model api_style:openai-responses": "responses",
	} {
		w := celltest.New(t, llmtest.Always(llmtest.Say("ok")), celltest.NoConfig(), celltest.Serving(llmtest.Options{Key: dummyKey}))
		w.Setenv("OPENAI_API_KEY", dummyKey)
		w.Setenv("OPENAI_BASE_URL", w.Server.Base(llmtest.Chat))
		slashOK(t, w, input)
		if stored := dataFiles(w)["config.json"]; !strings.Contains(stored, saved) || strings.Contains(stored, "providers") != (saved != "") {
			t.Errorf("%s saved %s", input, stored)
		}
		w.Run("-p", "hi").WantAnswer("ok")
	}
}

func TestModelCommands(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")), celltest.Serving(llmtest.Options{Models: []string{"scripted", "big:70b"}, Window: 50_000}))
	slashOK(t, w, "/models", "* scripted 50000 tokens big:70b")
	slashOK(t, w, "/model bog:70b", "model: bog:70b").WantStderr("did you mean big:70b?")
	celltest.Lacks(t, slashOK(t, w, "/model big:70b api_style:openai-responses").Stderr, "did you mean")
	w.Run("-p", "hi").WantAnswer("ok")
	if r := w.LastRequest(); r.Model != "big:70b" || r.Style != llmtest.Responses {
		t.Errorf("asked %s in the style %s", r.Model, r.Style)
	}
	slashOK(t, w, "/context 32k", "window 32000 for big:70b, from config")
	slashOK(t, w, "/context", "window 32000")
	slashOK(t, w, "/context auto", "window 50000 for big:70b, from the server")
}

func TestAllow(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("exec", `{"cmd":"echo hello there"}`), llmtest.Say("ok")))
	w.Set("allow", []string{"go vet"})
	slashOK(t, w, `/allow "echo hello"`, "allowed echo hello (this workspace)")
	w.Run("--allow", "make", "-p", "/allow").WantAnswer("go vet      config.json\necho hello  this workspace\nmake        this run")
	w.Run("-p", "hi").WantAnswer("ok")
	celltest.Contains(t, w.LastRequest().LastResult(), "hello there", "exitcode=0")

	here := w.Dir
	w.Dir = filepath.Dir(w.Write("~/other/file", ""))
	w.Run("-p", "/allow").WantAnswer("go vet  config.json")
	w.Dir = here
	w.Run("--no-save", "-p", "/allow rm echo hello").WantCode(1)
	slashOK(t, w, "/allow rm echo hello", "removed")
	slashOK(t, w, "/allow rm 'go vet'", "removed")
	slashOK(t, w, "/allow", "no rules")
}

func TestContextAndUsages(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("ls", `{}`), llmtest.Say("ok")))
	celltest.Lacks(t, strings.Join(strings.Fields(slashOK(t, w, "/context", "user 0 assistant 0 results 0", "from a default").Stdout), " "), "system 0", "tools 0")
	w.Run("-p", "hi").WantAnswer("ok")
	celltest.Lacks(t, slashOK(t, w, "/context", "results").Stdout, " 0\n")

	id := w.Session()
	slashOK(t, w, "/usages", "test:scripted 2", "* "+id+" 2")
	if err := os.RemoveAll(w.SessionFile(id, "")); err != nil {
		t.Fatal(err)
	}
	celltest.Lacks(t, slashOK(t, w, "/usages", "test:scripted 2").Stdout+w.Read("~/.cell/usages.json"), id)
}
