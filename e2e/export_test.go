package e2e

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

const sampleWorkflow = `{"stages": [
	{"name": "research", "mode": "parallel", "agents": [
		{"name": "callers", "works": "Find every caller of Width."},
		{"name": "unicode", "works": "Check which ranges are two columns wide."}]},
	{"name": "test", "gate": true, "check": "sh check.sh", "agents": [
		{"name": "tester", "works": "Add a Japanese case.", "editable": ["cases.txt"], "edit_rules": "Only add cases."}]},
	{"name": "release", "agents": [{"name": "notes", "reuse": "callers", "works": "Write the release note."}]}
]}`

const sampleAnswer = "## The columns line up again\n\n`Width` counted **bytes**, but a terminal gives 汉字 two columns each.\n\n" +
	"| Text | Before | Now | Where it showed |\n|---|--:|--:|---|\n| `total` | 5 | 5 | nowhere |\n" +
	"| 合计 | 6 | 4 | `internal/report/monthly_summary_table.go` |\n| こんにちは | 15 | 10 | the greeting |\n\n" +
	"```go\nfunc Pad(s string, columns int) string { return s + strings.Repeat(\" \", max(0, columns-Width(s))) }\n```\n\n" +
	"- [x] A new case covers Japanese.\n- [ ] The release note waits at the gate.\n\n" +
	"The widths follow [UAX #11](https://www.unicode.org/reports/tr11/). 表格现在对齐了。"

// sampleSession has a little of all that a page can show. Its workflow waits at the gate.
func sampleSession(t *testing.T) teamWorld {
	w := newTeam(t, sampleWorkflow)
	w.Write("width.go", "package table\n\n// Width is the number of columns that s takes.\nfunc Width(s string) int {\n\treturn len(s)\n}\n")
	w.Write("cases.txt", "total 5\n合计 4\n")
	w.Write("check.sh", "grep こんにちは cases.txt\n")
	w.Write("screenshot.png", raggedBars(t))

	w.play("callers", llmtest.Sequence(reads("width.go"), llmtest.Say("Only `Pad` calls `Width`, so **no caller** relies on bytes.")))
	w.play("unicode", llmtest.Sequence(reads("EastAsianWidth.txt"), llmtest.Say("Han, kana and Hangul (한글) are wide.")))
	w.play("tester", llmtest.Sequence(reads("cases.txt"), edits("cases.txt", "合计 4", "合计 4\nこんにちは 10"), llmtest.Say("I added こんにちは.")))
	w.play(supervisorRole, llmtest.Sequence(
		llmtest.Calls(reads("screenshot.png"), reads("table/width.go")).
			Thinking("Only rows with Chinese text are off, so the padding may count bytes.").Saying("I'll look at the picture and the code."),
		reads("width.go").Thinking("There is no table folder. Try the root."),
		edits("width.go", "\treturn len(s)", "\t// 汉字 and kana take two columns.\n\treturn runewidth.StringWidth(s)"),
		llmtest.Say("`Width` counted bytes. It now counts columns."),
	))
	w.Run("--yes", "-p", "The table is ragged in screenshot.png: 中文列没有对齐。Find out why, and fix it.").WantCode(0)

	w.supervises(twNew, twRun)
	w.Run("--yes", "-c", "-p", "Have the team in job.json test it.").WantCode(3)
	w.play(supervisorRole, llmtest.Always(llmtest.Say(sampleAnswer)))
	w.Run("-c", "-p", "Sum it up.").WantCode(0)
	return w
}

// raggedBars is a PNG that is wider than a phone.
func raggedBars(t *testing.T) string {
	picture := image.NewRGBA(image.Rect(0, 0, 640, 180))
	draw.Draw(picture, picture.Rect, image.NewUniform(color.Gray{Y: 32}), image.Point{}, draw.Src)
	for row, width := range []int{560, 560, 470, 560, 400} {
		bar := image.Rect(0, 0, width, 16).Add(image.Pt(40, 22+30*row))
		draw.Draw(picture, bar, image.NewUniform(color.RGBA{R: 110, G: 170, B: 220, A: 255}), image.Point{}, draw.Src)
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

// exported runs "/export ARGUMENTS out.html" on the newest session, and returns the page.
func exported(w *celltest.World, arguments string) string {
	w.Run("-c", "-p", "/export "+arguments+" out.html").WantCode(0).WantStdout("out.html")
	return w.Read("out.html")
}

// With CELL_TEST_KEEP=DIR, the page is kept as DIR/sample.html, to be looked at.
func TestExportShowsTheWholeSession(t *testing.T) {
	t.Parallel()
	w := sampleSession(t)
	asked := len(w.Requests())
	page := exported(w.World, "")
	if dir := os.Getenv("CELL_TEST_KEEP"); dir != "" {
		w.Write(filepath.Join(dir, "sample.html"), page)
	}
	celltest.Contains(t, page, "中文列没有对齐", "may count bytes", "table/width.go", "2 failures", "runewidth.StringWidth(s)",
		`src="data:image/png;base64,`, "<table>", "<strong>bytes</strong>",
		"sh check.sh", `class="gate" data-status="waiting"`, "<strong>no caller</strong>", "EastAsianWidth.txt")
	if len(w.Requests()) != asked {
		t.Error("the export asked the model")
	}
}

func TestExportOfAnArchive(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	w.Run("-p", "apples").WantCode(0)
	w.Run("-c", "-p", "/clear").WantCode(0)
	w.Run("-c", "-p", "plums").WantCode(0)

	w.Run("-c", "-p", "/export saved nothing out.html").WantCode(1).WantStderr("nothing")
	if w.Exists("out.html") {
		t.Error("a failed export left a file")
	}
	archive := exported(w, "saved msg")
	celltest.Contains(t, archive, "apples", "archive msg-")
	celltest.Lacks(t, archive, "plums")
	current := exported(w, "")
	celltest.Contains(t, current, "plums")
	celltest.Lacks(t, current, "apples")
}

func TestExportTakesTheSessionsTitle(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	w.Run("-p", "apples").WantCode(0)
	w.Run("-c", "-p", "/clear").WantCode(0)
	w.Run("-c", "-p", "plums").WantCode(0)

	w.Run("-c", "-p", "/rename 水果 </title> & more").WantCode(0)
	const title = "水果 &lt;/title&gt; &amp; more"
	for _, arguments := range []string{"", "saved msg"} {
		celltest.Contains(t, exported(w, arguments), "<title>"+title+"</title>", "<h1>"+title+"</h1>")
	}

	w.Write(w.SessionFile(w.Session(), "title.json"), "{")
	w.Run("-c", "-p", "/export out.html").WantCode(0).WantStderr("the title cannot be read")
	celltest.Contains(t, w.Read("out.html"), "<title>plums</title>", "Not shown: the title cannot be read")
}

// cellCppSession is a session of cell.cpp's, with its jobs.
func cellCppSession(t *testing.T) *celltest.World {
	w := celltest.New(t, nil, celltest.NoConfig())
	id, _ := cellCppFolder(t, w)
	if err := os.CopyFS(w.SessionFile(id, ""), os.DirFS("../internal/team/job/testdata/cellcpp")); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestExportOfACellCppSession(t *testing.T) {
	t.Parallel()
	page := exported(cellCppSession(t), "")
	celltest.Contains(t, page, "What is here?", "Reading.", "apples", "a.wav", "the nightly run failed",
		"tw-1788623888-0", "tw-20260910-124236", "Retries have no limit.", "Full transcript")
	for _, part := range []string{"<p>Fruit.</p>", "base64,cGl4ZWxz"} {
		if n := strings.Count(page, part); n != 3 {
			t.Errorf("%q shows %d times, want once for each shape", part, n)
		}
	}
}
