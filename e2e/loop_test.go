package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestReadListedAfterAnEditSeesIt(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Calls(
			llmtest.Call("read", `{"path":"a.txt"}`),
			llmtest.Call("ls", `{}`),
			llmtest.Call("edit", `{"path":"a.txt","search":"old","content":"new"}`),
			llmtest.Call("read", `{"path":"a.txt"}`),
		),
		llmtest.Say("done"),
	))
	w.Write("a.txt", "old\n")
	w.Run("-p", "go").WantAnswer("done")

	for i, want := range []string{"1: old", "[file] a.txt", `tool="edit"`, "1: new"} {
		celltest.Contains(t, w.LastRequest().Results()[i].Text, want)
	}
}

func TestTheModelsMistakesAreResults(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, llmtest.Sequence(
			llmtest.Calls(
				llmtest.Call("browse", `{}`),
				llmtest.Call("read", `{"path": "a`),
				llmtest.Call("read", ``),
				llmtest.Call("read", `["a"]`),
				llmtest.Call("read", `{"path":"../outside"}`),
				llmtest.Call("read", `{"path":"~/.cell/config.json"}`),
			),
			llmtest.Say("mended"),
		), celltest.Style(style))
		w.Run("-p", "go").WantAnswer("mended")

		for i, want := range []string{`no tool "browse"`, "not valid JSON", `"path" is required`, "must be a JSON object", "absolute path", "protected"} {
			celltest.Contains(t, w.LastRequest().Results()[i].Text, want)
		}
	})
}

func TestIdenticalRoundsStall(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Call("ls", `{}`)))
	if end := w.Run("-p", "go", "--json").WantCode(4).End(); end.Reason != "stalled" {
		t.Errorf("ended as %s", end.Line)
	}
	requests := w.Requests()
	if len(requests) != 6 {
		t.Fatalf("%d requests, want 6", len(requests))
	}
	celltest.Lacks(t, requests[2].Text(), "same results")
	celltest.Contains(t, requests[3].Text(), "same results 3 rounds")
}

func TestPollingABackgroundJobIsNotALoop(t *testing.T) {
	t.Parallel()
	output := regexp.MustCompile(`read its output in (\S+)`)
	w := celltest.New(t, func(r *llmtest.Request) llmtest.Reply {
		switch r.Round() {
		case 0:
			return llmtest.Call("exec", `{"cmd":"sleep 100","background":true}`)
		case 9:
			return llmtest.Say("still running")
		}
		return llmtest.Call("read", fmt.Sprintf(`{"path":%q}`, output.FindStringSubmatch(r.Text())[1]))
	})
	w.Run("-p", "go", "--yes").WantAnswer("still running")
}

func TestMaxRounds(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("ls", `{}`), llmtest.Call("ls", `{"page":2}`)))
	w.Run("-p", "go", "--max-rounds", "2").WantCode(4).WantStderr("2 rounds")
}

func TestACallCutByTheOutputLimitNeverRuns(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, llmtest.Sequence(
			llmtest.Call("write", `{"path":"a.txt","content":"a long, long, long, long, long text"}`).Saying("Writing.").CutOff(),
			llmtest.Say("ok"),
		), celltest.Style(style))
		w.Run("-p", "go").WantCode(0)
		if w.Exists("a.txt") {
			t.Error("the call ran")
		}
		celltest.Contains(t, w.LastRequest().Last().Text, "cut off by the output limit")
	})
}

func TestADroppedStreamIsRetriedAndKeptOnce(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, llmtest.Sequence(llmtest.Say("first try").Drop(), llmtest.Say("second try")), celltest.Style(style))
		r := w.Run("-p", "go", "--json").WantCode(0)
		if len(r.Events("retry")) != 1 || r.End().Text != "second try" {
			t.Error(r)
		}
		celltest.Lacks(t, w.Read(w.SessionFile(w.Session(), "messages.jsonl")), "first try")
	})
}

func TestAPermanentFailureEndsAtOnce(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Fail(http.StatusUnauthorized, "bad key dummy-key-1 \x1b[2J")))
	w.Setenv("OPENAI_API_KEY", "dummy-key-1")
	r := w.Run("-p", "go").WantCode(1).WantStderr("bad key")
	celltest.Lacks(t, r.Stderr+w.Read("~/.cell/logs/cell.log")+w.Read(w.SessionFile(w.Session(), "messages.jsonl")), "\x1b", "dummy-key-1")
	if r.Stdout != "" {
		t.Error(r)
	}
}

func TestARejectedImageDoesNotWedgeTheSession(t *testing.T) {
	t.Parallel()
	const gif = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, llmtest.Sequence(llmtest.Call("read", `{"path":"a.gif"}`), llmtest.Say("blind"), llmtest.Say("still here")),
			celltest.Style(style), celltest.Serving(llmtest.Options{RejectsImages: true}))
		w.Write("a.gif", gif)
		w.Run("-p", "look").WantAnswer("blind")
		w.Run("-c", "-p", "again").WantAnswer("still here")
		if n := len(w.Server.Rejected()); n != 1 {
			t.Errorf("the image was sent %d times", n)
		}
	})
}

func TestOneMessageTakesAQuarterOfTheWindow(t *testing.T) {
	t.Parallel()
	pointer := regexp.MustCompile(`All of it is in (\S+);`)
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Calls(llmtest.Call("read", `{"path":"big"}`), llmtest.Call("read", `{"path":"big","offset":1}`)),
		llmtest.Say("ok"),
	))
	const window = 16000
	w.SetProvider("model_context_windows", map[string]int{llmtest.Model: window})
	big := strings.Repeat("a line of text\n", 20000)
	w.Write("big", big)
	w.Pipe(big, "-p", "look").WantAnswer("ok")

	message, results := w.Requests()[0].Last().Text, w.LastRequest().Results()
	if together := len(results[0].Text) + len(results[1].Text); len(message) > window || together > window {
		t.Errorf("the message has %d bytes, and the results %d", len(message), together)
	}
	w.WantFile(pointer.FindStringSubmatch(message)[1], "look\n\n"+big)
}
