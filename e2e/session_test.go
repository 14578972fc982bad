package e2e

import (
	"path/filepath"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestContinueAndSession(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	w.Run("-p", "apples").WantAnswer("ok")
	first, project := w.Session(), w.Dir

	w.Run("-p", "pears").WantAnswer("ok")
	celltest.Lacks(t, w.LastRequest().Text(), "apples")
	w.Run("-c", "-p", "more").WantAnswer("ok")
	celltest.Contains(t, w.LastRequest().Text(), "pears", "more")

	w.Dir = filepath.Dir(w.Write("~/elsewhere/file", ""))
	w.Run("--session", first[:16], "-p", "which").WantCode(1).WantStderr("2 sessions")
	if s := w.Run("--session", first[:len(first)-2], "-p", "back", "--json").WantCode(0).Events("session")[0]; s.ID != first || s.Cwd != project {
		t.Error(s.Line)
	}
	w.Dir = project
	w.Run("-c", "-p", "last used").WantAnswer("ok")
	celltest.Contains(t, w.LastRequest().Text(), "apples", "back")
}

func TestOneProcessWritesASession(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Say("busy").Hang()))
	w.Start("-p", "go", "--json").WaitEvent("text")
	w.Run("-c", "-p", "me too").WantCode(1).WantStderr("open in another cell")
}

func TestNewStateIsANoteAndNewInstructionsABreak(t *testing.T) {
	t.Parallel()
	celltest.EachStyle(t, func(t *testing.T, style llmtest.Style) {
		w := celltest.New(t, llmtest.Always(llmtest.Say("ok").Thinking("Hm.")), celltest.Style(style))
		w.Git("init", "-q", "-b", "first")
		w.Run("-p", "one").WantAnswer("ok")
		system := w.LastRequest().System
		celltest.Contains(t, system, w.Dir, "first", "full-access")

		w.Git("checkout", "-q", "-b", "second")
		w.Run("-c", "-p", "two", "--sandbox", "read-only").WantAnswer("ok")
		celltest.Contains(t, w.LastRequest().Text(), "second", "read-only")
		if w.LastRequest().System != system || len(w.Server.Discontinuities()) > 0 {
			t.Error("the request does not extend the one before")
		}

		w.Run("-c", "-p", "three", "--system", "Be terse.").WantAnswer("ok")
		celltest.Contains(t, w.LastRequest().System, "Be terse.")
		for _, m := range w.LastRequest().Messages {
			for _, r := range m.Reasoning {
				if r.Signature != "" {
					t.Error("signed reasoning was replayed after a break")
				}
			}
		}
	})
}

func TestSessionCommands(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")), celltest.AnyBreaks())
	w.Run("-p", "apples").WantAnswer("ok")
	first := w.Session()

	w.Run("-c", "-p", "/fork").WantCode(0)
	fork := w.Session()
	w.Run("-c", "-p", "pears").WantAnswer("ok")
	celltest.Contains(t, w.LastRequest().Text(), "apples", "pears")
	celltest.Lacks(t, w.Read(w.SessionFile(first, "messages.jsonl")), "pears")
	w.Run("-c", "-p", "/sessions").WantCode(0).WantStdout("> "+w.Dir, "  "+first, "* "+fork, "just now  apples")
	w.Run("-c", "-p", "/save").WantAnswer("saved " + fork)

	w.Run("-c", "-p", "/clear").WantCode(0)
	w.Run("-c", "-p", "plums").WantAnswer("ok")
	celltest.Lacks(t, w.LastRequest().Text(), "apples")
	w.Run("-c", "-p", "/saved").WantCode(0).WantStdout("msg-")
	w.Run("-c", "-p", "/saved show msg").WantCode(0).WantStdout("[user] pears")
	w.Run("-c", "-p", "/saved rm nothing").WantCode(1)
	w.Run("-c", "-p", "/saved rm msg").WantCode(0)
	w.Run("-c", "-p", "/saved list").WantAnswer("no archives")

	w.Run("-p", "/session "+first).WantCode(0).WantStdout(first)
	w.Run("-p", "/session rm "+fork).WantAnswer("deleted " + fork)
	celltest.Lacks(t, w.Read("~/.cell/usages.json"), fork)
	w.Run("-c", "-p", "/ins /more").WantAnswer("ok")
	celltest.Contains(t, w.LastRequest().Text(), "apples", "/more")

	w.Run("-c", "-p", "/new").WantCode(0)
	w.Run("-c", "-p", "afresh").WantAnswer("ok")
	celltest.Lacks(t, w.LastRequest().Text(), "apples")
	if ids := w.Sessions(); len(ids) != 2 {
		t.Errorf("the sessions are %q", ids)
	}
}
