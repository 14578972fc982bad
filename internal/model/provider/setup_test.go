package provider

import (
	"fmt"
	"strings"
	"testing"

	"cell/internal/state/config"
)

func env(pairs ...string) func(string) string {
	return func(name string) string {
		for _, pair := range pairs {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func describe(c *config.Config) string {
	p := c.Current()
	return strings.Join(strings.Fields(fmt.Sprintln(p.Name, p.APIStyle, Base(*p), p.Key, p.Proxy, c.CurrentModel)), " ")
}

func TestSetup(t *testing.T) {
	t.Parallel()
	work := Setup{Provider: "work", Base: "https://a.example/v1", Model: "m", BindKey: true}
	for _, c := range []struct {
		name  string
		steps []Setup
		want  string
		notes int
	}{
		{"preset", []Setup{{Provider: "deepseek"}}, "deepseek openai-chat https://api.deepseek.com", 0},
		{"OpenAI's host", []Setup{{Base: "api.openai.com/v1"}}, "openai openai-responses https://api.openai.com/v1", 0},
		{"another host", []Setup{{Base: "localhost:9/v1/"}}, "openai openai-chat http://localhost:9/v1", 0},
		{
			"pasted path", []Setup{
				{Base: " https://a.example/v1/chat/completions/ "},
			}, "openai openai-chat https://a.example/v1", 0,
		},
		{
			"pasted Messages path", []Setup{{Base: "https://a.example/x/v1/messages"}},
			"anthropic anthropic https://a.example/x", 0,
		},
		{
			"/v1 on Anthropic", []Setup{
				{Base: "https://a.example/v1/", APIStyle: "anthropic"},
			}, "anthropic anthropic https://a.example", 0,
		},
		{"same provider", []Setup{work, {Provider: "work"}}, "work openai-chat https://a.example/v1 provider:work m", 0},
		{"change drops the model", []Setup{work, {Provider: "ollama"}}, "ollama openai-chat http://localhost:11434/v1", 0},
		{
			"model applies afterwards", []Setup{work, {Provider: "ollama", Model: "n"}},
			"ollama openai-chat http://localhost:11434/v1 n", 0,
		},
		{
			"same host", []Setup{work, {Base: "https://A.example:443/v2"}},
			"work openai-chat https://A.example:443/v2 provider:work m", 0,
		},
		{"move unbinds", []Setup{work, {Base: "https://b.example/v1"}}, "work openai-chat https://b.example/v1 m", 1},
		{"plain HTTP unbinds", []Setup{work, {Base: "http://a.example/v1"}}, "work openai-chat http://a.example/v1 m", 1},
		{
			"move with a key", []Setup{
				work, {Base: "https://b.example", BindKey: true},
			}, "work openai-chat https://b.example provider:work m", 0,
		},
		{
			"move off OpenAI", []Setup{
				{Provider: "openai"}, {Base: "https://b.example/v1"},
			}, "openai openai-chat https://b.example/v1", 0,
		},
		{
			"style there and back", []Setup{
				work, {APIStyle: "anthropic"}, {APIStyle: "openai-responses"},
			}, "work openai-responses https://a.example/v1 provider:work m", 0,
		},
		{
			"proxy on an implied provider", []Setup{
				{Proxy: "socks5://p:1", Getenv: env("ANTHROPIC_API_KEY=k")},
			}, "anthropic anthropic https://api.anthropic.com socks5://p:1", 0,
		},
	} {
		settings, notes := config.Default(), []string(nil)
		for _, step := range c.steps {
			var err error
			notes, err = step.Apply(settings)
			must(t, err)
		}
		got := describe(settings)
		if got != c.want || len(notes) != c.notes {
			t.Errorf("%s: got %q and notes %q, want %q", c.name, got, notes, c.want)
		}
	}
}

func TestBadSetup(t *testing.T) {
	t.Parallel()
	for want, s := range map[string]Setup{
		"choose from anthropic, openai": {Provider: "nope"},
		"leave out colons":              {Provider: "a:b", Base: "a.example"},
		`"http://localhost:/v1"`:        {Base: "http://localhost:/v1"},
		`"ftp://u:***@a.example"`:       {Base: "ftp://u:dummy@a.example"},
		"# part":                        {Base: "https://a.example/v1#top"},
		"bad query":                     {Base: "https://a.example/v1?a=%zz"},
		"key in its query":              {Base: "https://a.example/v1?key=dummy"},
		"unknown API style":             {Provider: "ollama", APIStyle: "grpc"},
		`"http://u:***@p:1"`:            {Provider: "ollama", Proxy: "u:dum/my@p:1"},
		"no provider is set up":         {BindKey: true},
	} {
		_, err := s.Apply(config.Default())
		wantError(t, err, want)
	}
}

func TestFromEnvironment(t *testing.T) {
	t.Parallel()
	for variables, want := range map[string]string{
		"OPENAI_API_KEY=k":                                            "openai openai-responses https://api.openai.com/v1",
		"OPENAI_API_KEY=k ANTHROPIC_API_KEY=k":                        "anthropic anthropic https://api.anthropic.com",
		"OPENAI_API_KEY=k OPENAI_BASE_URL=https://a.example/v1/":      "openai openai-chat https://a.example/v1",
		"ANTHROPIC_API_KEY=k ANTHROPIC_BASE_URL=https://a.example/v1": "anthropic anthropic https://a.example",
	} {
		c, getenv := config.Default(), env(strings.Fields(variables)...)
		if !FromEnvironment(c, getenv) || FromEnvironment(c, getenv) || describe(c) != want {
			t.Errorf("%s: got %+v, want %q once", variables, c.Providers, want)
		}
	}
	if FromEnvironment(config.Default(), env("OPENAI_BASE_URL=https://a.example")) {
		t.Error("made a provider without a key")
	}
}

func TestRedact(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"http://p:1": "http://p:1", "http://u:pw@p:1": "http://u:***@p:1", "http://token@p": "http://***@p",
		"u:p@w@p:1": "u:***@p:1", "u:p://w@p": "u:***@p",
	} {
		got := Redact(text)
		if got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}
