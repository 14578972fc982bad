package e2e

import (
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestStdoutHasOnlyTheAnswer(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("ls", `{"path":"."}`).Saying("Looking.").Thinking("Hm."), llmtest.Say("Empty.")))
	w.Run("-p", "go").WantAnswer("Empty.").WantStderr("ls .")
}

func TestAnUnfinishedTurnLeavesStdoutEmpty(t *testing.T) {
	t.Parallel()
	looking := llmtest.Call("ls", `{}`).Saying("Looking.")
	empty := llmtest.Say("")
	w := celltest.New(t, llmtest.Sequence(looking, llmtest.Fail(400, "no"), looking, looking, empty, empty, empty))
	for _, r := range []celltest.Result{
		w.Run("-p", "go").WantCode(1).WantStderr("unfinished reply: Looking."),
		w.Run("-c", "-p", "/reload", "--max-rounds", "1").WantCode(4).WantStderr("unfinished reply: Looking."),
		w.Run("-p", "go").WantCode(0).WantStderr("reply has no text"),
	} {
		if r.Stdout != "" {
			t.Error(r)
		}
	}
}

func TestAResultIsAtMost40KiBWithItsWrapper(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("exec", `{"cmd":"seq 200000"}`), llmtest.Say("ok")))
	w.Run("-p", "/context 1000000").WantCode(0)
	result := w.Run("-p", "go", "--yes", "--json").WantCode(0).Events("tool_result")[0]
	if n := len(result.Content); n > 40<<10 || n < 39<<10 {
		t.Errorf("the result has %d bytes", n)
	}
}

func TestJSONEvents(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("read", `{"path":"gone"}`).Thinking("Hm."), llmtest.Say("No \u009b\u202efile.")))
	r := w.Run("-p", "go", "--json").WantCode(0)

	var types []string
	for _, e := range r.Events() {
		types = append(types, e.Type)
	}
	want := []string{"session", "reasoning", "usage", "tool_call", "tool_result", "text", "usage", "end"}
	if types = slices.Compact(types); !slices.Equal(types, want) {
		t.Fatalf("events %q, want %q", types, want)
	}
	session, call, result, end := r.Events("session")[0], r.Events("tool_call")[0], r.Events("tool_result")[0], r.End()
	if session.ID != w.Session() || session.Cwd != w.Dir || session.Model != "test:scripted" ||
		call.Name != "read" || result.ID != call.ID || !result.IsError || r.Events("usage")[0].Input == 0 ||
		end.Reason != "answered" || end.Text != "No \u009b\u202efile." {
		t.Error(r)
	}
	celltest.Lacks(t, r.Stdout, "\u009b", "\u202e")
}

func TestTheMessageComesFromTheFlagAndStdin(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	for _, c := range []struct {
		stdin string
		args  []string
		want  string
	}{
		{"piped\n", nil, "piped"},
		{"\xff\xfeh\x00i\x00", nil, "hi"},
		{"the diff\n", []string{"-p", "review"}, "review\n\nthe diff\n"},
		{"/help", nil, "/help"},
	} {
		w.Pipe(c.stdin, c.args...).WantAnswer("ok")
		if got := w.LastRequest().Last().Text; got != c.want {
			t.Errorf("sent %q, want %q", got, c.want)
		}
	}
	w.Run().WantCode(1).WantStderr("no message")
	w.Pipe(strings.Repeat("x", 33<<20)).WantCode(1).WantStderr("32 MiB")
}

func TestASilentPipeIsLeftUnreadUnlessAskedFor(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	patient := w.StartPiped("-p", "wait", "--stdin")
	w.StartPiped("-p", "go").Wait().WantAnswer("ok").WantStderr("--stdin")

	if _, err := io.WriteString(patient.Stdin, "late"); err != nil {
		t.Fatal(err)
	}
	patient.Stdin.Close()
	patient.Wait().WantAnswer("ok")
	celltest.Contains(t, w.LastRequest().Last().Text, "wait\n\nlate")
}

func TestNobodyToAsk(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(
		llmtest.Calls(
			llmtest.Call("exec", `{"cmd":"touch ran"}`),
			llmtest.Call("write", `{"path":"after","content":"x"}`),
			llmtest.Call("ls", `{}`),
		),
		llmtest.Say("could not"),
	))
	end := w.Run("-p", "go", "--json").WantCode(0).WantStderr("--yes").End()
	if end.Denied != 1 || w.Exists("ran") || w.Exists("after") {
		t.Error(end.Line)
	}
	for i, want := range []string{"nobody to ask", "earlier call", `tool="ls"`} {
		celltest.Contains(t, w.LastRequest().Results()[i].Text, want)
	}
}

func TestBadFlags(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	before := w.Read("~/.cell/config.json")
	for want, args := range map[string][]string{
		"unknown flag":         {"--colour"},
		"has --max-rounds":     {"--max-turns=3"},
		`-p "fix it"`:          {"fix", "it"},
		"only one of":          {"-c", "--new", "-p", "x"},
		"unknown sandbox mode": {"--model", "other", "--sandbox", "open", "-p", "x"},
		"unknown think level":  {"--think", "9", "-p", "x"},
		"unknown provider":     {"--provider", "nobody", "-p", "x"},
		"no session":           {"--session", "abc", "-p", "x"},
		"missing":              {"--add-dir", "missing", "-p", "x"},
	} {
		w.Run(args...).WantCode(1).WantStderr(want)
		if end := w.Run(append(args, "--json")...).WantCode(1).End(); end.Reason != "failed" || !strings.Contains(end.Error, want) {
			t.Error(end.Line)
		}
	}
	w.WantFile("~/.cell/config.json", before)
	if ids := w.Sessions(); len(ids) > 0 {
		t.Errorf("sessions were left: %q", ids)
	}
	celltest.Lacks(t, w.Run("--help").WantCode(0).WantStdout("--max-rounds").Stdout, "true|false")
	w.Run("--version").WantCode(0).WantStdout("cell ")
}

func TestSignalsSetTheExitCode(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		w := celltest.New(t, llmtest.Sequence(llmtest.Say("so far").Hang()))
		p := w.Start("-p", "go", "--json")
		p.WaitEvent("text")
		p.Signal(signal)
		if end := p.Wait().WantCode(128 + int(signal)).End(); end.Reason != "cancelled" {
			t.Error(end.Line)
		}
	}
}

func TestAClosedStdoutStopsTheRun(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("for ever").Hang()))
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	cmd := w.Command("-p", "go", "--json")
	cmd.Stdout = writer
	w.Launch(cmd).Wait().WantCode(141)
}
