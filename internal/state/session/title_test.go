package session

import (
	"os"
	"strings"
	"testing"
)

func TestStoredTitles(t *testing.T) {
	t.Parallel()
	fixture, err := os.ReadFile("testdata/title.json")
	if err != nil {
		t.Fatal(err)
	}
	sessions := NewStore(t.TempDir())
	s, err := sessions.Create(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, c := range []struct{ stored, title, problem string }{
		{stored: string(fixture), title: "Fix the 解析器"},
		{stored: "\uFEFF" + string(fixture) + "\r\n", title: "Fix the 解析器"},
		{stored: `{"version":2,"title":"later"}`, problem: "version"},
		{stored: `{"version":1,"ti`, problem: "damaged"},
	} {
		if err := os.WriteFile(sessions.titlePath(s.ID), []byte(c.stored), 0o600); err != nil {
			t.Fatal(err)
		}
		got := sessions.Summaries("")[0].Title
		if got != c.title {
			t.Errorf("%q has the title %q", c.stored, got)
		}
		_, err := s.Rename("another")
		if (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("renaming over %q: %v", c.stored, err)
		}
	}
}
