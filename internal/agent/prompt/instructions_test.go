package prompt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/internal/sys/workspace"
)

func TestTrustThatComesInMidSession(t *testing.T) {
	w, err := workspace.New(workspace.Options{Dir: t.TempDir(), Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	deep := filepath.Join(w.Dir, "deep")
	if err := os.Mkdir(deep, 0o700); err != nil {
		t.Fatal(err)
	}
	for dir, content := range map[string]string{w.Dir: "@~/AGENTS.md", deep: "Also @~/AGENTS.md", w.Home: "Outside."} {
		if err := os.WriteFile(filepath.Join(dir, "AGENTS.md"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	trusted := false
	s := ReadInstructions(w, func(string) bool { return trusted })
	history, leftOut := s.Deeper(deep, nil)
	if s.Stale() || len(history) != 1 || len(leftOut) != 1 {
		t.Fatalf("before trust: stale %t, sent %v, left out %v", s.Stale(), history, leftOut)
	}
	trusted = true
	due, _ := s.Deeper(deep, history)
	if !s.Stale() || len(due) != 1 || !strings.Contains(due[0].Content, "Outside.") {
		t.Errorf("after trust: stale %t, sent %v", s.Stale(), due)
	}
}
