package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestTerminalShowsWhatHappened(t *testing.T) {
	t.Parallel()
	world := func(t *testing.T) *celltest.World {
		w := celltest.New(t, nil)
		w.Write("查询.sql", "SELECT 1;\n-- comment\nSELECT old FROM 表;\n")
		w.Write("gone.txt", "SELECT\n")
		w.Write("old.txt", "moved\n")
		w.Write("t.sh", "seq 100 130; echo '  a_test.go:5: 得到 5, want 4'; seq 200 230; exit 3\n")
		w.Setenv("PAGER", "")
		return w
	}
	atEachWidth(t, world, func(t *testing.T, w *celltest.World, term sizedTerminal) {
		term.Type(ctrl('O'))
		term.WaitText("no result to open")

		const long = "一个很长很长很长很长很长的文件夹名字"
		w.Script(
			llmtest.Call("read", `{"path":"查询.sql"}`),
			llmtest.Call("read", `{"path":"查询.sql","offset":1,"limit":1}`),
			llmtest.Call("rg", `{"pattern":"SELECT"}`),
			llmtest.Call("find", `{"pattern":"*.txt"}`),
			llmtest.Call("ls", `{}`),
			llmtest.Call("write", `{"path":"查询.sql","content":"SELECT 1;\nSELECT new FROM 表;\n"}`),
			execCall("rm gone.txt; mv old.txt new.txt; mkdir "+long+"; seq 3 > "+long+"/made.txt", false),
			execCall("sh t.sh", false),
			llmtest.Say("Finished."),
		)
		converse(term.Terminal, "go", "Finished.")
		term.resizeAndBack()
		celltest.Contains(t, term.Text(),
			"● read 查询.sql · 3 lines\n● read 查询.sql · line 2 of 3\n● rg SELECT · 3 matches in 2 files\n",
			"● find *.txt · 2 files\n● ls . · 4 items\n",
			"  1  SELECT 1;\n  2 --- comment\n  3 -SELECT old FROM 表;\n  2 +SELECT new FROM 表;\n",
			"✗ exec sh t.sh · exit 3\n    a_test.go:5: 得到 5, want 4\n  … 62 more lines")
		celltest.Contains(t, strings.Join(strings.Fields(term.Text()), " "),
			"deleted gone.txt -1", "renamed old.txt → new.txt", "名字/made.txt +3", "changed 查询.sql +1 -2")
		celltest.Contains(t, term.Stdout(),
			"\x1b[31m  2 --- comment", "\x1b[7;31mold", "\x1b[7;32mnew", "\x1b[35mSELECT")

		term.Type(ctrl('O'))
		term.WaitText("115\n116\n", "exitcode=3")

		// A turn lists its own changes only, and not what it changed back.
		w.Script(execCall("echo x > tmp.txt", false),
			execCall("rm tmp.txt; echo y >> new.txt", false), llmtest.Say("Again."))
		converse(term.Terminal, "more", "Again.")
		_, ending, _ := strings.Cut(term.Text(), "Again.")
		celltest.Contains(t, ending, "changed new.txt +1\n")
		celltest.Lacks(t, ending, "tmp.txt", "查询")

		converse(term.Terminal, "/diff", "gone.txt (deleted)\n  1 -SELECT\n")
	}, "--yes")
}

func TestTerminalApprovalShowsEveryByteOfAChange(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(t.TempDir(), "x.sh")
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Call("write", fmt.Sprintf(`{"path":%q,"content":"if a\u001b[8m\u200b\rb\n++ c"}`, outside))))
	term := w.Terminal("--sandbox", "full-access")
	term.Enter("go")
	term.WaitText(`  1 +if a\x1b[8m\u200b\rb`, "  2 +++ c", `\ No newline`)
	celltest.Lacks(t, term.Stdout(), "\x1b[8m", "\u200b")
}

func TestTerminalPages(t *testing.T) {
	t.Parallel()
	world := func(t *testing.T) *celltest.World {
		w := celltest.New(t, llmtest.Sequence(
			execCall("seq -f 行%g 60 > n.txt; seq -f out%g 30000", false), llmtest.Say("Finished.")))
		w.Setenv("PAGER", "sh pager.sh")
		return w
	}
	atEachWidth(t, world, func(t *testing.T, w *celltest.World, term sizedTerminal) {
		converse(term.Terminal, "go", "Finished.")

		w.Write("pager.sh", "cat > paged; echo paged-$(wc -l < paged | tr -d ' ')")
		term.Type(ctrl('O'))
		term.WaitText("paged-30001") // more than the model got
		term.WaitPrompt()
		converse(term.Terminal, "/diff", "paged-64")
		celltest.Contains(t, w.Read("paged"), "60 +行60")
		celltest.Lacks(t, term.Text(), "行60")

		w.Write("pager.sh", `stty raw -echo < /dev/tty; printf '\033[?1049h\033[?7l\033[?25l'; kill -9 $$`)
		converse(term.Terminal, "/diff", "60 +行60")
		term.WaitText("the pager (sh pager.sh) failed")

		if _, err := exec.LookPath("less"); err == nil {
			w.Write("pager.sh", "exec less")
			term.Type(ctrl('O'))
			term.WaitText("out9\n")
			term.Resize(60, sizedHeight+6)
			term.WaitText("out27\n") // less drops a key that comes while it redraws
			term.Type("q")
			term.WaitPrompt()
			celltest.Lacks(t, term.Screen(), "out9\n")
		}
		leaveTerminal(term.Terminal)
		term.WantSane()
	}, "--yes")
}
