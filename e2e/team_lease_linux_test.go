package e2e

import (
	"strings"
	"sync"
	"testing"

	"cell/dev/celltest"
	"cell/internal/model/llm/llmtest"
)

func TestLeaseBindsCommands(t *testing.T) {
	settings := []jailSetting{{name: "namespaces"}, {name: "landlock", capped: true}}
	eachJail(t, settings, func(t *testing.T, jailed jailWorld) {
		w := teamWorld{jailed.World, t, new(sync.Map)}
		w.Server.SetScript(w.reply)
		w.Set("sandbox_mode", "full-access")
		w.Write("job.json", together(grantedChild("a", "kept.txt")))
		w.Write("kept.txt", "kept\n")
		w.Write("~/outside.txt", "kept\n")
		w.does("a", writes("own.txt", "kept\n"),
			jailed.script("change.sh", "echo x >>kept.txt", "echo x >own.txt", "echo x >new.txt", "echo x >~/outside.txt", "mv kept.txt moved.txt", "echo ran$((6*7))"),
			runs("cat kept.txt"), llmtest.Call("exec", `{"cmd":"rm kept.txt","unjailed":true}`))
		w.Run("-p", runJobFile).WantCode(0)
		w.wantResults("a", "ran42", "kept\n", "cannot leave the jail")
		for _, name := range []string{"kept.txt", "own.txt", "~/outside.txt"} {
			w.WantFile(name, "kept\n")
		}
		if w.Exists("new.txt") || w.Exists("moved.txt") {
			t.Error("a child's command made a file")
		}
		changing := w.requestsOf("a")[2].LastResult()
		if strings.HasSuffix(t.Name(), "landlock") {
			celltest.Contains(t, changing, "change nothing in "+w.Dir)
			celltest.Lacks(t, changing, "not kept")
		} else {
			celltest.Contains(t, changing, "not kept: made moved.txt, new.txt; changed own.txt; deleted kept.txt]")
		}
		celltest.Lacks(t, w.requestsOf("a")[3].LastResult(), "not kept", "jail")
	})
}
