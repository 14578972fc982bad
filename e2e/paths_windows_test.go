package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

// gitBashPath spells C:\a as /c/a.
func gitBashPath(path string) string {
	return "/" + strings.ToLower(path[:1]) + filepath.ToSlash(path[2:])
}

// wantWindowsResults makes each call, given as a tool's name and arguments, and looks for a text in its result.
func wantWindowsResults(t *testing.T, w *celltest.World, calls [][3]string) {
	t.Helper()
	var replies []llmtest.Reply
	for _, c := range calls {
		replies = append(replies, llmtest.Call(c[0], c[1]))
	}
	w.Script(append(replies, llmtest.Say("Done."))...)
	w.Run("--yes", "-p", "Go on.").WantCode(0)
	for i, c := range calls {
		if got := w.Requests()[i+1].LastResult(); !strings.Contains(got, c[2]) {
			t.Errorf("%s %s gave %q, want %q in it", c[0], c[1], got, c[2])
		}
	}
}

func TestToolsTakeGitBashPaths(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Write("src/a.txt", "alpha\n")
	w.Setenv("TMP", filepath.Dir(w.Write("../tmp/log.txt", "logged\n")))
	src := gitBashPath(w.Path("src"))
	wantWindowsResults(t, w, [][3]string{
		{"read", fmt.Sprintf(`{"path":"%s/a.txt"}`, src), "alpha"},
		{"read", fmt.Sprintf(`{"path":"/cygdrive%s/../src/a.txt"}`, src), "alpha"},
		{"read", `{"path":"/tmp/log.txt"}`, "logged"},
		{"ls", fmt.Sprintf(`{"path":%q}`, src), "a.txt"},
		{"rg", fmt.Sprintf(`{"pattern":"alp","path":%q}`, src), "=== src/a.txt"},
		{"find", fmt.Sprintf(`{"pattern":"*.txt","path":%q}`, src), "src/a.txt"},
		{"write", fmt.Sprintf(`{"path":"%s/b.txt","content":"beta\n"}`, src), "src/b.txt"},
	})
	w.WantFile("src/b.txt", "beta\n")
}

func TestAFileIsTheSameInAnyCase(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil, celltest.AnyBreaks())
	w.Write("src/a.txt", "alpha\n")
	wantFileAlone := func(content string) {
		t.Helper()
		w.WantFile("src/a.txt", content)
		if entries, err := os.ReadDir(w.Path("src")); err != nil || len(entries) != 1 || entries[0].Name() != "a.txt" {
			t.Errorf("src holds %v (%v), want a.txt", entries, err)
		}
	}
	lowerDrive := strings.ToLower(w.Path("src/a.txt"))
	wantWindowsResults(t, w, [][3]string{
		{"read", `{"path":"src\\a.txt"}`, "alpha"},
		{"edit", `{"path":"SRC/A.TXT","old_string":"alpha","new_string":"beta"}`, "src/a.txt"},
		{"edit", fmt.Sprintf(`{"path":%q,"old_string":"beta","new_string":"gamma"}`, lowerDrive), "src/a.txt"},
	})
	wantFileAlone("gamma\n")
	w.Run("-c", "-p", "/undo").WantCode(0)
	wantFileAlone("alpha\n")
}

func TestNamesThatWindowsForbidsAreExplained(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Write("a.go", "package a\n")
	wantWindowsResults(t, w, [][3]string{
		{"rg", `{"pattern":"package","path":"*.go"}`, "not a glob"},
		{"find", `{"pattern":"a.go","path":"src/**"}`, "not a glob"},
		{"read", `{"path":"a.go"}`, "package a"},
		{"read", `{"path":"?.go"}`, "not a glob"},
		{"ls", `{"path":"*"}`, "not a glob"},
		{"read", `{"path":"a.go"}`, "package a"},
		{"write", `{"path":"a<b.txt","content":"x"}`, "Windows allows no '<'"},
		{"write", `{"path":"a.go:hidden","content":"x"}`, "Windows allows no ':'"},
		{"write", `{"path":"C:b.txt","content":"x"}`, "Windows allows no ':'"},
	})
	if entries, err := os.ReadDir(w.Dir); err != nil || len(entries) != 1 {
		t.Errorf("the workspace holds %v (%v), want only a.go", entries, err)
	}
}
