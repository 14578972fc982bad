package e2e

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

const brokenSum = `package calc

// Sum adds up the numbers.
func Sum(numbers ...int) int {
	total := 1
	for _, n := range numbers {
		total -= n
	}
	return total
}
`

// writeBrokenModule writes a module whose test fails for two reasons.
func writeBrokenModule(w *celltest.World) {
	w.Write("go.mod", "module example\n\ngo 1.22\n")
	w.Write("calc/sum.go", brokenSum)
	w.Write("calc/sum_test.go", `package calc

import "testing"

func TestSum(t *testing.T) {
	if got := Sum(2, 3); got != 5 {
		t.Fatalf("Sum(2, 3) = %d", got)
	}
}
`)
	w.Git("init", "--quiet")
}

func wantFixedModule(w *celltest.World) {
	w.WantFile("calc/sum.go", strings.NewReplacer("-=", "+=", ":= 1", ":= 0").Replace(brokenSum))
}

// repairer acts only on what the latest result says, so it reaches its answer
// only if every tool did its work.
func repairer(r *llmtest.Request) llmtest.Reply {
	runTests := llmtest.Call("exec", `{"cmd":"go test -vet=off ./..."}`)
	result := r.LastResult()
	saw := func(parts ...string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(result, part) })
	}
	switch {
	case result == "":
		return llmtest.Call("rg", `{"pattern":"func Sum"}`).Thinking("Find it first.")
	case saw(`tool="rg"`, "sum.go", "4: func Sum("):
		return llmtest.Call("read", `{"path":"calc/sum.go"}`)
	case saw(`tool="read"`, "7: \t\ttotal -= n"):
		return llmtest.Calls(llmtest.Call("edit", `{"path":"calc/sum.go","search":"-=","content":"+="}`), runTests).
			Thinking("It subtracts.").Saying("The sign is wrong.")
	case saw("Sum(2, 3) = 6", "exitcode=1"):
		return llmtest.Call("edit", `{"path":"calc/sum.go","from":5,"to":5,"content":"\ttotal := 0"}`).Thinking("One too many.")
	case saw(`tool="edit"`, "total := 0"):
		return runTests
	case saw("ok  \texample/calc", "exitcode=0"):
		return llmtest.Say("The test passes.")
	}
	return llmtest.Say("I did not expect this:\n" + result)
}

func TestFixAFailingTest(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, repairer, celltest.Style(style))
		writeBrokenModule(w)

		w.Run("--yes", "-p", "Fix the failing test.").WantAnswer("The test passes.")

		wantFixedModule(w)
		if requests := w.Requests(); len(requests) != 6 || requests[5].Style != style {
			t.Errorf("want 6 requests in this style, got %d, the last in %s", len(requests), w.LastRequest().Style)
		}
	})
}

// Each style must take the calls and results of the others, and none of their
// signed reasoning, which the server would refuse.
func TestOneConversationInAllStyles(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	writeBrokenModule(w)
	read := llmtest.Call("read", `{"path":"calc/sum.go"}`).Thinking("Look first.")
	steps := []struct {
		style        llmtest.Style
		prompt, tool string
		arguments    string
		result       string
	}{
		{llmtest.Chat, "Find Sum.", "rg", `{"pattern":"func Sum"}`, "4: func Sum("},
		{llmtest.Anthropic, "Fix the sign.", "edit", `{"path":"calc/sum.go","search":"-=","content":"+="}`, "total += n"},
		{llmtest.Responses, "Fix the start.", "edit", `{"path":"calc/sum.go","search":":= 1","content":":= 0"}`, "total := 0"},
		{llmtest.Anthropic, "Test it.", "exec", `{"cmd":"go test -vet=off ./..."}`, "exitcode=0"},
		{llmtest.Chat, "What is here?", "ls", `{"path":"calc"}`, "sum_test.go"},
	}
	var history []string
	for i, step := range steps {
		w.Script(read, llmtest.Call(step.tool, step.arguments), llmtest.Say("Done: "+step.prompt).Thinking("That is all."))
		args := []string{"--yes", "--api-style", string(step.style), "--base", w.Server.Base(step.style), "-p", step.prompt}
		if i > 0 {
			args = append(args, "--continue")
		}
		w.Run(args...).WantAnswer("Done: " + step.prompt)

		last := w.LastRequest()
		if last.Style != step.style || last.Round() != 3*i+2 {
			t.Fatalf("%s: want round %d in %s, got round %d in %s", step.prompt, 3*i+2, step.style, last.Round(), last.Style)
		}
		celltest.Contains(t, last.LastResult(), step.result)
		celltest.Contains(t, last.Text(), history...)
		history = append(history, "Done: "+step.prompt, step.result)
	}
	wantFixedModule(w)
}

// thought has what a careless client would trim, escape or re-encode.
const thought = " Let me look at <a.txt> & \"think\":\n\tné 日本  \n"

// thinkThenRestart runs a turn with reasoning and a call, and another in a new
// process. It returns the reply that made the call, as it was last sent back.
func thinkThenRestart(t *testing.T, opts ...celltest.Option) (*celltest.World, llmtest.Message) {
	t.Helper()
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Call("read", `{"path":"a.txt"}`).Thinking(thought),
		llmtest.Say("One."),
		llmtest.Say("Two."),
	), opts...)
	w.Set("think_level", 2)
	w.Write("a.txt", "a\n")
	w.Run("-p", "Read a.txt.").WantAnswer("One.")
	w.Run("--continue", "-p", "Go on.").WantAnswer("Two.")

	messages := w.LastRequest().Messages
	if len(messages) != 5 || len(messages[1].Calls) != 1 {
		t.Fatalf("want the whole first turn after the restart, got %+v", messages)
	}
	return w, messages[1]
}

func TestReasoningGoesBackAfterARestart(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w, reply := thinkThenRestart(t, celltest.Style(style), celltest.Serving(llmtest.Options{NeedsReasoningContent: true}))

		// The server has verified the signature, in the styles that have one.
		if len(reply.Reasoning) != 1 || reply.Reasoning[0].Text != thought {
			t.Errorf("want the reasoning back unchanged, got %q", reply.Reasoning)
		}
		if n := len(w.Server.Rejected()); n > 0 {
			t.Errorf("%d requests were rejected first", n)
		}
	})
}

func TestReasoningIsKeptFromAServerThatRejectsIt(t *testing.T) {
	t.Parallel()
	w, reply := thinkThenRestart(t, celltest.Serving(llmtest.Options{RejectsReasoningContent: true}))

	if reply.Reasoning != nil {
		t.Errorf("want no reasoning, got %q", reply.Reasoning)
	}
	if n := len(w.Server.Rejected()); n > 2 {
		t.Errorf("%d requests were rejected; want at most one for each process", n)
	}
}

func TestReadAnImage(t *testing.T) {
	t.Parallel()
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 30, 20))); err != nil {
		t.Fatal(err)
	}
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, llmtest.Sequence(
			// A second result must not be parted from its call by the first one's image.
			llmtest.Calls(llmtest.Call("read", `{"path":"night.png"}`), llmtest.Call("ls", `{}`)),
			llmtest.Say("It is black."),
			llmtest.Say("Still black."),
		), celltest.Style(style))
		w.Write("night.png", picture.String())

		w.Run("-p", "What is in night.png?").WantAnswer("It is black.")
		w.Write("night.png", "changed since")
		w.Run("--continue", "-p", "And now?").WantAnswer("Still black.")

		for i, request := range w.Requests()[1:] {
			var media []llmtest.Media
			for _, m := range request.Messages {
				media = append(media, m.Media...)
			}
			if len(media) != 1 || media[0].Type != "image/png" || !bytes.Equal(media[0].Data, picture.Bytes()) {
				t.Errorf("request %d: want the picture once, got %q", i+2, media)
			}
		}
	})
}
