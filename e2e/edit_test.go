package e2e

import (
	"fmt"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
)

func TestEditByANumberThatTheReplyHasMoved(t *testing.T) {
	t.Parallel()
	read := llmtest.Call("read", `{"path":"f"}`)
	w := celltest.New(t, llmtest.Sequence(read,
		llmtest.Calls(
			llmtest.Call("edit", `{"path":"f","from":1,"content":"a1\na2\na3"}`), read,
			llmtest.Call("edit", `{"path":"f","from":3,"content":"C"}`)),
		llmtest.Call("edit", `{"path":"f","from":5,"content":"C"}`),
		llmtest.Say("done")))
	w.Write("f", "a\nb\nc\n")
	w.Run("-p", "go", "--yes").WantAnswer("done")
	celltest.Contains(t, w.Requests()[2].LastResult(), "moved line 3 to line 5")
	w.WantFile("f", "a1\na2\na3\nb\nC\n")
}

func TestEditAfterOutputHasShownTheLines(t *testing.T) {
	t.Parallel()
	shows := map[string]llmtest.Reply{"rg": llmtest.Call("rg", `{"pattern":"old"}`)}
	for _, line := range []string{"cat f", "sed -n 2,3p f", "grep -rn old .", "cat -n f", "git diff"} {
		shows[line] = execCall(line, false)
	}
	for name, show := range shows {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			edit := llmtest.Call("Edit", `{"file_path":"f","old_string":"old","new_string":"new","replace_all":true}`)
			w := celltest.New(t, llmtest.Sequence(edit, show, edit, llmtest.Say("done")))
			w.Write("f", "top\n\told(1)\n")
			w.Git("init", "-q")
			w.Git("add", "f")
			w.Write("f", "top\n\told(1)\n  old: 2\n")
			w.Run("-p", "go", "--yes").WantAnswer("done")
			celltest.Contains(t, w.Requests()[1].LastResult(), "not read lines 2-3")
			w.WantFile("f", "top\n\tnew(1)\n  new: 2\n")
		})
	}
}

func TestLookAlikeNameIsJudgedAsTheFileThatOpens(t *testing.T) {
	t.Parallel()
	platform.Need(t, platform.Symlinks)
	var replies []llmtest.Reply
	for _, name := range []string{"my notes", "my secret", "my link"} {
		replies = append(replies, llmtest.Call("read", fmt.Sprintf(`{"path":%q}`, name)))
	}
	w := celltest.New(t, llmtest.Sequence(append(replies, llmtest.Say("done"))...))
	w.Set("protected_paths", []string{"my\u00a0secret"})
	w.Write("my\u00a0notes", "harmless\n")
	w.Write("my\u00a0secret", "dummy-secret\n")
	w.Write(".env", "KEY=dummy-secret\n")
	w.Launch(w.Program("ln", "-s", ".env", "my\u00a0link")).Wait().WantCode(0)
	w.Run("-p", "go")
	celltest.Contains(t, w.Requests()[1].LastResult(), "no such name", "harmless")
	celltest.Contains(t, w.Requests()[3].LastResult(), "approval")
	celltest.Lacks(t, w.LastRequest().Text(), "dummy-secret")
}
