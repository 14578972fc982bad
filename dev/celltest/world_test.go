package celltest

import (
	"net/http"
	"strings"
	"testing"

	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/config"
)

func TestConfigPointsAtTheServer(t *testing.T) {
	EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := New(t, nil, Style(style))
		w.Set("thread_pool_size", 3)
		w.Set("thread_pool_size", 4)
		c, warnings, err := config.Load(w.CellHome)
		if err != nil || len(warnings) > 0 {
			t.Fatal(err, warnings)
		}
		p := c.Provider(c.CurrentProvider)
		if p == nil || p.Base != w.Server.Base(style) || p.APIStyle != string(style) || c.ThreadPoolSize != 4 {
			t.Errorf("the config is %+v", c)
		}
	})
}

func TestRealKeysAndProxiesStayOut(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "dummy-secret")
	t.Setenv("HTTPS_PROXY", "dummy-proxy")
	w := New(t, nil)
	env := strings.Join(w.Environ(), "\n")
	Lacks(t, env, "dummy-secret", "dummy-proxy")
	Contains(t, env, "HOME="+w.Home)
	if platform.Has(platform.Go) {
		Contains(t, env, "GOCACHE=")
	}
}

func TestAudit(t *testing.T) {
	t.Parallel()
	w := New(t, llmtest.Always(llmtest.Say("ok")))
	ask := func(messages string) {
		body := `{"model":"m","stream":true,"messages":[` + messages + `]}`
		response, err := http.Post(w.Server.URL+"/v1/chat/completions", "application/json", strings.NewReader(body))
		check(t, err)
		response.Body.Close()
	}
	want := func(problem string) {
		t.Helper()
		got := strings.Join(w.audit(), "\n")
		if Contains(t, got, problem); problem == "" && got != "" {
			t.Errorf("want no problem, got %s", got)
		}
	}
	const talk = `{"role":"user","content":"a"},{"role":"assistant","content":"ok"},{"role":"user","content":"b"}`
	const line = `{"role":"user","content":"note","break":"setup"}` + "\n"

	ask(talk)
	want("")
	ask(`{"role":"system","content":"new"},` + talk)
	want("the system message changed")
	w.Write("~/.cell/sessions/k/id/saved/msg-1.jsonl", line)
	want("")
	ask(`{"role":"system","content":"newer"},` + talk)
	w.Write("~/.cell/sessions/k/id/messages.jsonl", line)
	want("record 1 breaks")
	w.Write("~/.cell/sessions/k/id/tw-1/worker.jsonl", strings.Replace(line, "note", "other", 1))
	want("")

	clean := w.Server
	w.Server = must(llmtest.Start(llmtest.Sequence(), llmtest.Options{}))(t)
	ask(`{"role":"assistant","content":"ok"}`)
	want("no user message")
	w.Server.Close()
	w.Server = clean
}
