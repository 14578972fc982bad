package command

import (
	"slices"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestEditsInMidSessionLeaveTheSystemMessage(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	w.Write("AGENTS.md", "Use tabs.")
	a, run := openApp(t, w)
	run("/ins one")
	w.Write("AGENTS.md", "Use spaces.")
	w.Write(".agents/skills/ship.md", "---\n---\nTag it.")
	got := Complete(a, "/skill s")
	if !slices.Equal(got, []string{"ship"}) {
		t.Errorf("completed %q, want the new skill", got)
	}
	run("/skill ship")
	run("/ins two")
	celltest.Lacks(t, w.LastRequest().System, "Use spaces.", "ship.md")
	celltest.Contains(t, w.LastRequest().Text(), "Tag it.")

	run("/new")
	run("/ins three")
	celltest.Contains(t, w.LastRequest().System, "Use spaces.", "ship.md")
}

func TestSkillReachesARunningTurn(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	w.Write(".agents/skills/ship.md", "---\n---\nTag it.")
	_, run := openApp(t, w)
	w.Server.SetScript(func(r *llmtest.Request) llmtest.Reply {
		if r.Round() > 0 {
			return llmtest.Say("ok")
		}
		run("/skill ship")
		return llmtest.Call("ls", `{}`)
	})
	run("/ins go")
	celltest.Contains(t, w.LastRequest().Last().Text, "Tag it.")
}
