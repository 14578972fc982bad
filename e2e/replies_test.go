package e2e

import (
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

const writeAsText = "<function=write>\n<parameter=path>\na.txt\n</parameter>\n<parameter=content>\nhi\n</parameter>\n</function>"

func TestACallWrittenAsTextIsRunAndStoredAsACall(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, llmtest.Sequence(
			llmtest.Say("Writing it.\n"+writeAsText).Thinking("A file."),
			llmtest.Say(`<tool_call>[{"name":"Read","arguments":{"file_path":"a.txt"}},{"name":"ls"}]</tool_call>`).Thinking("Check."),
			llmtest.Say("done"),
			llmtest.Say("again"),
		), celltest.Style(style))
		w.Run("-p", "go", "--yes").WantAnswer("done")
		w.WantFile("a.txt", "hi")
		results := w.LastRequest().Results()
		celltest.Contains(t, results[0].Text, "1: hi")
		celltest.Contains(t, results[1].Text, "[file] a.txt")

		w.Run("-c", "-p", "more").WantAnswer("again")
		celltest.Contains(t, w.LastRequest().Text(), "Writing it.")
		celltest.Lacks(t, w.LastRequest().Text(), "<function=", "<tool_call>")
	})
}

func TestAQuotedCallIsAnAnswer(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"Like so:\n```\n" + writeAsText + "\n```", writeAsText + "\nThat is the form."} {
		w := celltest.New(t, llmtest.Sequence(llmtest.Say(text)))
		w.Run("-p", "go", "--yes").WantAnswer(text)
		if w.Exists("a.txt") {
			t.Errorf("%q was run", text)
		}
	}
}

func TestABrokenTextCallIsNeitherRunNorAnAnswer(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		head, tail := writeAsText[:70], writeAsText[70:]
		w := celltest.New(t, llmtest.Sequence(
			llmtest.Say(writeAsText).CutOff(), llmtest.Call("ls", `{}`).Saying("Looking."),
			llmtest.Say(head).CutOff(), llmtest.Say(tail), llmtest.Say(head), llmtest.Say(""),
		), celltest.Style(style))
		w.Run("-p", "go", "--yes").WantCode(1).WantStderr("could not be run")
		celltest.Contains(t, w.LastRequest().Text(), "split over two replies", "is not closed. Send it again")
		if w.Exists("a.txt") {
			t.Error("the call ran")
		}
	})
}

func TestAnEmptyReplyIsAskedAgain(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		nothing, thought, mark := llmtest.Say(""), llmtest.Say("").Thinking("Hm."), llmtest.Say("[DONE]")
		ls := llmtest.Call("ls", `{}`)
		w := celltest.New(t, llmtest.Sequence(
			nothing, thought, ls, mark, llmtest.Say("done"),
			ls, thought, nothing, mark,
			ls.Saying("Listing."), nothing, nothing, nothing,
			mark,
		), celltest.Style(style))
		w.Run("-p", "go").WantAnswer("done")
		celltest.Contains(t, w.LastRequest().Last().Text, "no text and no call")
		w.Run("-p", "go").WantCode(1).WantStderr("gave no answer")
		w.Run("-p", "go").WantCode(0).WantStderr("last reply has no text")
		w.Run("-p", "say [DONE]").WantAnswer("[DONE]")
	})
}
