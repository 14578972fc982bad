package provider

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"cell/internal/model/llm"
	"cell/internal/state/config"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// pages is a server's answers, by path and query.
type pages map[string]string

func (p pages) serve(w http.ResponseWriter, r *http.Request) {
	if body, ok := p[r.URL.RequestURI()]; ok {
		_, _ = io.WriteString(w, body)
	} else {
		http.NotFound(w, r)
	}
}

func TestEachServicesEntry(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		host, entry string
		want        ModelInfo
	}{
		{"api.openai.com", `{"id":"m"}`, ModelInfo{}},
		{"generativelanguage.googleapis.com", `{"id":"models/m"}`, ModelInfo{}},
		{"api.anthropic.com", `{"id":"m","max_input_tokens":9,"max_tokens":5,"capabilities":{"effort":{"supported":true},
			"thinking":{"types":{"adaptive":{"supported":true},"enabled":{"supported":false}}}}}`,
			ModelInfo{Window: 9, MaxOutput: 5, Thinking: &llm.ThinkingSupport{Adaptive: true, Effort: true}}},
		{"openrouter.ai",
			`{"id":"m","context_length":9,"top_provider":{"max_completion_tokens":5},"pricing":{"prompt":"0.000003","completion":"0.000015"}}`,
			ModelInfo{Window: 9, MaxOutput: 5, Price: &config.Price{Input: 3, Output: 15}}},
		{"openrouter.ai", `{"id":"m","top_provider":{"max_completion_tokens":null},"pricing":{"prompt":"-1"}}`, ModelInfo{}},
		{"api.moonshot.ai", `{"id":"m","context_length":9,"pricing":{"prompt":3}}`, ModelInfo{Window: 9}},
		{"api.mistral.ai", `{"id":"m","max_context_length":9}`, ModelInfo{Window: 9}},
		{"api.groq.com", `{"id":"m","context_window":9,"max_completion_tokens":5}`, ModelInfo{Window: 9, MaxOutput: 5}},
		{"llama", `{"id":"m","meta":{"n_ctx_train":99,"n_ctx":9}}`, ModelInfo{Window: 9}},
		{"llama", `{"id":"m","meta":{"n_ctx_train":99}}`, ModelInfo{}},
		{"vllm", `{"id":"m","max_model_len":9}`, ModelInfo{Window: 9}},
	} {
		c.want.ID = "m"
		d := cmp.Diff(c.want, link{host: c.host}.parseModel(gjson.Parse(c.entry)), cmpopts.EquateApprox(1e-9, 0))
		if d != "" {
			t.Errorf("%s:\n%s", c.entry, d)
		}
	}
}

func TestModelsReadsAllPages(t *testing.T) {
	t.Parallel()
	const second = `{"data":[{"id":"c"}],"has_more":true,"last_id":"c"}`
	p := newProvider(t, "", serve(t, pages{
		"/v1/models?limit=1000":                `{"data":[{"id":"claude-haiku-4-5"},{"id":"b&b","max_input_tokens":9}],"has_more":true,"last_id":"b&b"}`,
		"/v1/models?after_id=b%26b&limit=1000": second,
		"/v1/models?after_id=c&limit=1000":     second,
	}.serve), "anthropic")
	p.SetWindow("c", 7)
	got, err := newPool(t).Models(t.Context(), p)
	must(t, err)
	d := cmp.Diff([]ModelInfo{
		{ID: "claude-haiku-4-5", Window: 200_000}, {ID: "b&b", Window: 9}, {ID: "c", Window: 7},
	}, got)
	if d != "" {
		t.Error(d)
	}
}

func TestDefaultModel(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, list, want, wantError string }{
		{"work", `{"data":[{"id":"only"}]}`, "only", ""},
		{"work", `[{"id":"only"}]`, "only", ""},
		{"work", `{"data":[{"id":"a"},{"id":"b"}]}`, "", `--model NAME ("a", "b")`},
		{"ollama", `{"data":null}`, "", "lists no models"},
		{"work", `<html>`, "", "check the base URL"},
		{"openai", `{"data":[{"id":"only"}]}`, "only", ""},
		{"openai", `{"data":[{"id":"a"},{"id":"b"}]}`, "", "--model NAME"},
		{"deepseek", `{"data":[{"id":"a"},{"id":"deepseek-v4-pro"}]}`, "deepseek-v4-pro", ""},
		{"deepseek", `<html>`, "deepseek-v4-pro", ""},
	} {
		got, err := newPool(t).DefaultModel(t.Context(), newProvider(t, c.name, serve(t, pages{"/models": c.list}.serve), ""))
		if c.wantError != "" {
			wantError(t, err, c.wantError)
		} else if got != c.want || err != nil {
			t.Errorf("%v: got %q, %v", c, got, err)
		}
	}
}

func TestTheWindowThatALocalServerLoaded(t *testing.T) {
	t.Parallel()
	for name, answers := range map[string]pages{
		"llama.cpp": {"/props": `{"default_generation_settings":{"n_ctx":9}}`},
		"Ollama":    {"/api/ps": `{"models":[{"name":"x","context_length":5},{"name":"m:latest","context_length":9}]}`},
		"LM Studio": {
			"/api/v1/models": `{"models":[{"key":"m","max_context_length":99,"loaded_instances":[{"config":{"context_length":9}}]}]}`,
		},
		"LM Studio, idle": {
			"/props":         `{"error":"?"}`,
			"/api/v1/models": `{"models":[{"key":"m","max_context_length":9,"loaded_instances":[]}]}`,
		},
	} {
		l, err := newPool(t).link(newProvider(t, "", serve(t, answers.serve)+"/v1", ""))
		must(t, err)
		window, truncates := l.loadedWindow(t.Context(), "m")
		if window != 9 || truncates != (name == "Ollama") {
			t.Errorf("%s: got %d, %v", name, window, truncates)
		}
	}
}

func TestCatalogue(t *testing.T) {
	t.Parallel()
	want := ModelInfo{
		ID:        "claude-haiku-4-5",
		Window:    200_000,
		MaxOutput: 64_000,
		Price:     &config.Price{Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25},
		Efforts:   []string{"none", "on"},
	}
	d := cmp.Diff(want, lookUp("api.anthropic.com", want.ID))
	if d != "" {
		t.Error(d)
	}
	for _, name := range []string{"claude", "unheard-of", "#", ""} {
		info := lookUp("api.anthropic.com", name)
		if info.Window != 0 {
			t.Errorf("%q: got %+v", name, info)
		}
	}
	for _, preset := range Presets() {
		if !preset.Local && lookUp(hostname(preset.Base), preset.Model).MaxOutput == 0 {
			t.Errorf("%s's default model is not in the catalogue", preset.Name)
		}
	}
}
