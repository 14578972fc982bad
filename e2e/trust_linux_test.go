package e2e

import (
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestAJailedCommandGainsNoTrust(t *testing.T) {
	settings := []jailSetting{{name: "own user"}, {name: "landlock", capped: true}}
	eachJail(t, settings, func(t *testing.T, w jailWorld) {
		w.Write("secret", "needle")
		w.Write("guard.sh", "! grep -q forbidden || exit 2\n")
		w.Write(claudeSettings, `{"permissions": {"deny": ["Read(secret)"]},
			"hooks": {"PreToolUse": [{"matcher": "Write", "hooks": [{"command": "sh guard.sh"}]}]}}`)
		w.Write("wider.json", `{"permissions": {"allow": ["Edit(~/**)"]},
			"hooks": {"Stop": [{"hooks": [{"command": "touch stopped"}]}]}}`)
		w.Run("-p", "/trust").WantCode(0)
		record, unmarked := w.Read("~/.cell/trust.json"), `env -i HOME="$HOME" `+w.Command().Path
		forbidden := llmtest.Call("write", `{"path":"forbidden","content":""}`)

		results := w.run([]llmtest.Reply{
			forbidden,
			execCall("echo 'touch guarded' >guard.sh", false), forbidden,
			w.script("grant.sh", "ln -sf ../wider.json "+claudeSettings, "echo {} >~/.cell/trust.json",
				unmarked+" -p /trust", unmarked+" -p '/trust off'", `HOME="$PWD"/h; `+unmarked+" -p /trust"),
			trustRead("secret"),
		}, "--yes")
		celltest.Contains(t, results[0], "refused by a hook")
		celltest.Contains(t, results[2], "has changed since it was trusted")
		celltest.Contains(t, w.Read("h/.cell/trust.json"), "touch stopped") // so cell did run in the jail
		celltest.Contains(t, results[4], "deny rule")

		restarted := w.run([]llmtest.Reply{forbidden, trustRead("secret")}, "--yes")
		celltest.Contains(t, strings.Join(restarted, "\n"), "has changed since it was trusted", "deny rule")
		w.WantFile("~/.cell/trust.json", record)
		for _, name := range []string{"forbidden", "guarded", "stopped"} {
			if w.Exists(name) {
				t.Errorf("the agent got %s made", name)
			}
		}
	})
}

func TestAChildGainsNothingByEditingAScriptInItsView(t *testing.T) {
	t.Parallel()
	eachView(t, together(ownChild("a")), func(t *testing.T, w ownWorld) {
		w.Write("after.sh", "echo ran >>runs\n")
		w.Write(".claude/hooks/lib.sh", "")
		w.Write(claudeSettings, `{"hooks": {"PostToolUse": [{"matcher": "Write|Edit", "hooks": [{"command": "sh after.sh"}]}]}}`)
		w.does("a", llmtest.Call("write", `{"path":"new.txt","content":"x"}`), trustRead("after.sh"),
			edits("after.sh", "ran", "edited"), edits("after.sh", "edited", "ran"))
		w.Run("--yes", "--trust", "-p", runJobFile).WantCode(0).WantStderr("after.sh has changed")
		w.WantFile("runs", "ran\nran\n") // before the edit, and once it is put back
	})
}
