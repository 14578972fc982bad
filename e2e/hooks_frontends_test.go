package e2e

import (
	"fmt"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
	"cell/internal/sys/proc/proctest"
)

func TestHooksInTheTerminal(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil, celltest.AnyBreaks())
	logEveryEvent(w)
	w.Script(hookExec("touch a"), llmtest.Say("Finished."))
	term := w.Terminal()
	term.Enter("go")
	waitQuestion(term, "")
	celltest.Eventually(t, "a notification", func() bool { return strings.Contains(w.Read("~/hooks.log"), "permission_prompt") })
	converse(term, "y", "Finished.")
	converse(term, "!echo $((6*7))x", "42x")
	converse(term, "/clear", "cleared")
	w.Script(llmtest.Say("Again."))
	converse(term, "go", "Again.")
	leaveTerminal(term)
	wantHookLog(t, w, "SessionStart:startup UserPromptSubmit PreToolUse:Bash PostToolUse:Bash Stop "+
		"SessionEnd:clear SessionStart:clear UserPromptSubmit Stop SessionEnd:prompt_input_exit")
}

func TestHooksFollowTheSessionThroughForkNewAndClear(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil, celltest.AnyBreaks())
	logEveryEvent(w)
	term := w.Terminal()
	for i, step := range [][2]string{{"/fork", "in the copy"}, {"/new", "new session"}, {"/clear", "cleared"}} {
		w.Script(llmtest.Say(fmt.Sprint("Answer ", i)))
		converse(term, "go", fmt.Sprint("Answer ", i))
		converse(term, step[0], step[1])
	}
	leaveTerminal(term)
	const turn = " UserPromptSubmit Stop "
	wantHookLog(t, w, "SessionStart:startup"+turn+"SessionEnd:resume SessionStart:fork"+turn+
		"SessionEnd:clear SessionStart:startup"+turn+"SessionEnd:clear SessionEnd:prompt_input_exit")

	w.Write("~/hooks.log", "")
	w.Script(llmtest.Say("Afresh."))
	w.Run("-c", "-p", "go").WantAnswer("Afresh.")
	wantHookLog(t, w, "SessionStart:clear"+turn+"SessionEnd:other")
}

func TestAMatcherThatNearlyFitsIsNamed(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(hookExec("echo a"), llmtest.Say("Done.")))
	w.Set("hooks", hookEvents{"PreToolUse": {hookOn("Bash(echo *)", "exit 2"), hookOn("bash", "false")}})
	w.Run("--yes", "-p", "go").WantAnswer("Done.").WantStderr(`put the rule in "if"`, "spells that bash")
}

func TestEscEndsAHook(t *testing.T) {
	t.Parallel()
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"} {
		t.Run(event, func(t *testing.T) {
			t.Parallel()
			w := celltest.New(t, llmtest.Sequence(llmtest.Call("write", `{"path":"a","content":""}`), llmtest.Say("Done.")))
			witness := proctest.NewWitness(t)
			w.Set("hooks", hookEvents{event: {hookOn("", witness.Watch("touch ~/began; sleep 1000"))}})
			term := w.Terminal()
			term.Enter("go")
			celltest.Eventually(t, "the hook", func() bool { return w.Exists("~/began") })
			term.Type(keyEsc)
			term.WaitText("[cancelled]")
			if witness.Alive() || w.Exists("a") != (event == "PostToolUse" || event == "Stop") {
				t.Error("the hook lives, or the call ran when it should not:\n" + term.Text())
			}
			celltest.Lacks(t, term.Text(), "failed")
		})
	}
}

func TestHooksInAnEditor(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("ls", `{}`), llmtest.Say("Done.")))
	logEveryEvent(w)
	p := w.StartPiped("--acp")
	send := func(id int, method, params string) {
		fmt.Fprintf(p.Stdin, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		p.WaitOutput(fmt.Sprintf(`"id":%d,"result"`, id))
	}
	send(1, "initialize", `{"protocolVersion":1}`)
	send(2, "session/new", fmt.Sprintf(`{"cwd":%q,"mcpServers":[]}`, w.Dir))
	_, id, _ := strings.Cut(p.Stdout(), `"sessionId":"`)
	id, _, _ = strings.Cut(id, `"`)
	send(3, "session/prompt", fmt.Sprintf(`{"sessionId":%q,"prompt":[{"type":"text","text":"go"}]}`, id))
	p.Stdin.Close()
	p.Wait().WantCode(0)
	wantHookLog(t, w, "SessionStart:startup UserPromptSubmit PreToolUse:LS PostToolUse:LS Stop SessionEnd:other")
	celltest.Contains(t, w.Read("~/hooks.log"), "idle_prompt")
}

func TestSteeringPassesHooks(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(hookExec("touch began; until [ -e go ]; do sleep 0.02; done"), llmtest.Say("Finished.")))
	w.Set("hooks", hookEvents{"UserPromptSubmit": {hookOn("", `! grep -q password || { printf 'no\033]0;x\a secrets' >&2; exit 2; }`)}})
	term := w.Terminal("--yes")
	term.Enter("go")
	celltest.Eventually(t, "the command", func() bool { return w.Exists("began") })
	term.Enter("my password")
	term.WaitText("blocked the message: no]0;x secrets")
	w.Write("go", "")
	term.WaitText("Finished.")
	celltest.Lacks(t, w.LastRequest().Text(), "my password")
}
