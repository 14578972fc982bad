package e2e

import (
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestTitlesAndTailsWithoutATerminal(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("Finished.")))
	w.Run("-p", "first words").WantCode(0)
	id := w.Session()
	tail := id[len(id)-8:]
	on := func(line string) celltest.Result { return w.Run("--session", tail, "-p", line) }

	on("/rename  the \n 解析器").WantCode(0).WantStdout("title: the 解析器")
	on("/rename " + strings.Repeat("长", 201)).WantCode(1).WantStderr("at most 200")
	on("/rename a\x1b[2Jb").WantCode(1).WantStderr("control characters")
	on("/sessions").WantStdout("the 解析器")
	on("/fork").WantCode(0)
	on("/sessions").WantStdout("the 解析器 (fork)")
	on(`/rename ""`).WantCode(0).WantStdout("title: none")
	on("/sessions").WantStdout("first words")
	on("/resume").WantCode(1).WantStderr("/resume ID")
	on("/rewind").WantCode(1).WantStderr("/undo N")

	w.Run("-p", "/resume "+tail).WantCode(0).WantStdout("now in " + id)
	w.Run("-p", "/notices send "+tail+" hello").WantCode(0).WantStdout("to " + id)
	w.Run("-p", "/session rm "+tail).WantCode(0).WantStdout("deleted " + id)
}
