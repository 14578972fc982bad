package command

import (
	"context"
	"slices"
	"testing"

	"cell/dev/celltest"
	"cell/internal/app"
	"cell/internal/chat"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/config"
)

// openApp is for what a headless run cannot show: several inputs to one process.
func openApp(t *testing.T, w *celltest.World) (a *app.App, run func(string) string) {
	t.Helper()
	cfg, _, err := config.Load(w.CellHome)
	if err != nil {
		t.Fatal(err)
	}
	host := app.NewHost(w.CellHome, w.Home, w.Environ(), cfg, nil)
	t.Cleanup(host.Close)
	a, err = app.Open(t.Context(), host, cfg, app.Options{
		Dir: w.Dir, Sink: func(chat.Event) {},
		Ask: func(context.Context, chat.Question) chat.Answer { return chat.Answer{Verdict: chat.Yes} },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	return a, func(input string) string {
		t.Helper()
		result, err := Run(t.Context(), a, input)
		if err != nil {
			t.Fatalf("%s: %v", input, err)
		}
		return result.Printed
	}
}

func TestCompletingSettings(t *testing.T) {
	t.Parallel()
	a, run := openApp(t, celltest.New(t, nil, celltest.Serving(llmtest.Options{Models: []string{"big", "small"}})))
	got := Complete(a, "/model b")
	if len(got) > 0 {
		t.Errorf("completion asked the server, and got %q", got)
	}
	run("/models")
	run("/allow go test")
	for input, want := range map[string][]string{
		"/model b": {"big"}, "/model big api_style:a": {"api_style:anthropic"}, "/think h": {"high"},
		"/tool o":    {"on", "off"},
		"/provide t": {"test"}, "/provide rm ": {"test"}, "/provide update test b": {"base:"},
		"/provide add a": {"anthropic:"},
		"/allow rm ":     {"go"}, "/allow rm go t": {"test"}, "/context a": {"auto"}, "/sandbox e": {"edit-only"},
	} {
		got := Complete(a, input)
		if !slices.Equal(got, want) {
			t.Errorf("Complete(%q) = %q, want %q", input, got, want)
		}
	}
}

func TestJobsAreListed(t *testing.T) {
	t.Parallel()
	_, run := openApp(t, celltest.New(t,
		llmtest.Sequence(llmtest.Call("exec", `{"cmd":"sleep 999","background":true}`), llmtest.Say("ok"))))
	run("/ins start it")
	celltest.Contains(t, run("/jobs"), "job-1  running  sleep 999")
}

func TestRedact(t *testing.T) {
	t.Parallel()
	for input, want := range map[string]string{
		"/provide add openai:http://h/v1 key:sk-1 name:a": "/provide add openai:http://h/v1 key:*** name:a",
		`/provide update a key:"s k" proxy:me:p@ss@h:1`:   "/provide update a key:*** proxy:me:***@h:1",
		`/provid a KEY: sk-1 api_key=sk-2 "key:sk-3"`:     `/provid a KEY: *** api_key=*** "key:***`,
		`/provide a proxy:"socks5://me:p w@h"`:            `/provide a proxy:"socks5://me:***@h"`,
		"/provide add openai:https://me:pw@h proxy:h:1":   "/provide add openai:https://me:***@h proxy:h:1",
		"sort by key: name":                               "sort by key: name",
	} {
		got := Redact(input)
		if got != want {
			t.Errorf("Redact(%q) = %q, want %q", input, got, want)
		}
	}
}
