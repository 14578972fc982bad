package oauth

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"cell/internal/state/vault"
)

func accountWith(t *testing.T, entry string) *Account {
	t.Helper()
	root := t.TempDir()
	a := Store{Vault: vault.New(root, ""), Locks: root}.Account("https://example.com/mcp")
	if err := a.vault.Set("mcp:c3d80a4ed901ee05b21755a88273b4a4bf0323a8c5149ca19d176e4bc405ba9f", entry); err != nil {
		t.Fatal(err)
	}
	return a
}

func TestStoredGrant(t *testing.T) {
	t.Parallel()
	fixture, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	token, err := accountWith(t, string(fixture)).Token(t.Context(), "")
	if token != "dummy-access" || err != nil {
		t.Errorf("got %q and %v", token, err)
	}
	for entry, want := range map[string]string{`{"version":2}`: "version 2", `{`: "damaged"} {
		_, err := accountWith(t, entry).Token(t.Context(), "")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}

func TestGrantOutlivesAnOutage(t *testing.T) {
	t.Parallel()
	down := true
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down {
			down = false
			http.Error(w, r.FormValue("refresh_token"), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"access_token":"new"}`))
	}))
	defer web.Close()
	a := accountWith(t,
		`{"version":1,"access_token":"old","refresh_token":"dummy-refresh","auth_style":1,"token_url":"`+web.URL+`"}`)
	_, err := a.Token(t.Context(), "old")
	if err == nil || !strings.Contains(err.Error(), "503") || strings.Contains(err.Error(), "dummy-refresh") {
		t.Errorf("during the outage: %v", err)
	}
	token, err := a.Token(t.Context(), "old")
	if token != "new" || err != nil {
		t.Fatalf("after it: %q and %v", token, err)
	}
	g, err := a.load()
	if err != nil || g.RefreshToken != "dummy-refresh" {
		t.Errorf("a refresh that brought no refresh token left %+v and %v", g, err)
	}
}

func TestResourceMayBeSpelledDifferently(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"resource":"http://` + r.Host + r.FormValue("named") + `"}`))
	}))
	defer web.Close()
	for named, want := range map[string]string{
		"/mcp": "/mcp", "/mcp?team=1": "/mcp?team=1", "/mcp/": "/mcp/", "": "", "/": "/", "/other": "/mcp",
	} {
		c := Challenge{`Bearer resource_metadata="` + web.URL + "/?named=" + named + `"`}
		got, err := c.resource(t.Context(), web.URL+"/mcp?team=1", web.Client())
		if got != web.URL+want || (err != nil) != (named == "/other") {
			t.Errorf("metadata that names %q gave %s and %v", named, got, err)
		}
	}
}
