package llm_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"cell/internal/model/llm"
)

func TestRedirectStaysOnTheOrigin(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a request reached another origin")
	}))
	defer other.Close()
	for _, c := range []struct {
		status   int
		to       string
		followed bool
	}{
		{307, "/moved", true},
		{308, "/moved", true},
		{301, "/moved", false}, // it would turn into a GET
		{307, "/again", false},
		{307, other.URL, false},
		{302, other.URL, false},
	} {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/moved" {
				http.Redirect(w, r, c.to, c.status)
				return
			}
			body, _ := io.ReadAll(r.Body)
			key := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") // only one is sent
			if !strings.Contains(string(body), "Hello") || key != "Bearer k" && key != "k" {
				t.Errorf("%+v: got %v and %q", c, r.Header, body)
			}
			serving(200, emptyReply)(w, r)
		}))
		for style, newClient := range styles {
			e := llm.Endpoint{Base: s.URL, HTTP: s.Client(), Key: func() (string, error) { return "k", nil }}
			_, err := newClient(e).Stream(t.Context(), llm.Request{Messages: opening()}, ignore)
			if c.followed && err != nil ||
				!c.followed && (llm.FaultOf(err) != llm.Permanent || !strings.Contains(fmt.Sprint(err), "redirects")) {
				t.Errorf("%s %+v: got %v", style, c, err)
			}
		}
		s.Close()
	}
}
