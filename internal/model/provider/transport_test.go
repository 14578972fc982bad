package provider

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

// echo answers with one model, whose name is what say finds in the request.
func echo(say func(*http.Request) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, _ := json.Marshal(say(r))
		_, _ = w.Write([]byte(`{"data":[{"id":` + string(name) + `}]}`))
	}
}

func TestAProxyCarriesTheRequest(t *testing.T) {
	t.Parallel()
	proxy := serve(t, echo(func(r *http.Request) string {
		return r.RequestURI + " " + r.Header.Get("Proxy-Authorization")
	}))
	p := newProvider(t, "", "http://llm.invalid/v1", "")
	p.Proxy = strings.Replace(proxy, "http://", "u:pw@", 1)
	if got, err := newPool(t).DefaultModel(t.Context(), p); got != "http://llm.invalid/v1/models Basic dTpwdw==" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWhichProxyIsChosen(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ setting, variables, target, want string }{
		{"socks5://own:1", "HTTPS_PROXY=env:1 NO_PROXY=*", "https://llm.invalid", "socks5://own:1"},
		{"", "https_proxy=env:1", "https://llm.invalid", "http://env:1"},
		{"", "ALL_PROXY=socks5://env:1", "https://llm.invalid", "socks5://env:1"},
		{"", "HTTP_PROXY=env:1", "https://llm.invalid", ""},
		{"", "HTTPS_PROXY=env:1 no_proxy=.invalid", "https://llm.invalid", ""},
		{"own:1", "", "http://LocalHost:1", ""},
		{"own:1", "", "http://127.0.0.2:1", ""},
		{"own:1", "", "http://[::1]:1", ""},
	} {
		client, err := newPool(t, strings.Fields(c.variables)...).client(c.setting)
		must(t, err)
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.target, nil) // never sent
		must(t, err)
		got, err := client.Transport.(*http.Transport).Proxy(req)
		if err != nil || (got == nil) != (c.want == "") || got != nil && got.String() != c.want {
			t.Errorf("%v: got %v, %v", c, got, err)
		}
	}
}

func TestNoKeyFollowsARedirectToAnotherHost(t *testing.T) {
	t.Parallel()
	secrets := echo(func(r *http.Request) string {
		var all strings.Builder
		_ = r.Header.Write(&all)
		return "headers: " + all.String()
	})
	other := serve(t, secrets)
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		first, _, _ := strings.Cut(r.URL.Path[1:], "/")
		switch first {
		case "away":
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		case "near":
			http.Redirect(w, r, "/here", http.StatusTemporaryRedirect)
		default:
			secrets(w, r)
		}
	})
	for _, style := range []string{"openai-chat", "anthropic"} {
		for path, want := range map[string]bool{"/away": false, "/near": true} {
			pool, p := newPool(t), newProvider(t, "work", home+path, style)
			p.Headers = map[string]string{"X-Token": "dummy-header"}
			pool.UseKey("work", "dummy-key")
			got, err := pool.DefaultModel(t.Context(), p)
			must(t, err)
			if strings.Contains(got, "dummy-key") != want || strings.Contains(got, "dummy-header") != want {
				t.Errorf("%s%s got %s", style, path, got)
			}
		}
	}
}
