package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"cell/dev/celltest"
	"cell/internal/chat"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/config"
	"cell/internal/state/session"
	"cell/internal/state/vault"
)

func storedConfig(t *testing.T, w *celltest.World) *config.Config {
	t.Helper()
	cfg, warnings, err := config.Load(w.CellHome)
	if err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	return cfg
}

func TestTwoProcessesChangeDifferentKeys(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, nil)
	var processes []*celltest.Process
	for _, command := range []string{"/think high", "/sandbox read-only"} {
		processes = append(processes, w.Start("-p", command))
	}
	for _, p := range processes {
		p.Wait().WantCode(0)
	}
	if cfg := storedConfig(t, w); cfg.Think != chat.ThinkHigh || cfg.Mode != chat.ReadOnly {
		t.Errorf("a change was lost: %s", w.Read("~/.cell/config.json"))
	}
}

func TestTwentyProcessesShareADataFolder(t *testing.T) {
	t.Parallel()
	const count = 20
	// No reply comes until all have asked, so that all save at the same moment.
	var asked sync.WaitGroup
	asked.Add(count)
	everyone := make(chan struct{})
	go func() { asked.Wait(); close(everyone) }()
	w := celltest.New(t, func(r *llmtest.Request) llmtest.Reply {
		asked.Done()
		select {
		case <-everyone:
		case <-t.Context().Done():
		}
		return llmtest.Say("Done with " + r.Last().Text)
	})

	// Each adds a provider and its key, in a directory that it shares with one other.
	var processes []*celltest.Process
	for i := range count {
		w.Dir = filepath.Dir(w.Write(fmt.Sprintf("~/project%d/file", i/2), ""))
		name := fmt.Sprint("p", i)
		processes = append(processes, w.Start("--provider", name, "--base", w.Server.Base(w.Style), "--key", "dummy-"+name,
			"--model", llmtest.Model, "--json", "-p", name))
	}
	var ids []string
	for _, p := range processes {
		ids = append(ids, p.Wait().WantCode(0).Events("session")[0].ID)
	}

	var index map[string]string
	if err := json.Unmarshal([]byte(w.Read("~/.cell/sessions/sessions.json")), &index); err != nil {
		t.Fatal(err)
	}
	cfg, usage := storedConfig(t, w), readUsages(t, w)
	for i, id := range ids {
		name := fmt.Sprint("p", i)
		celltest.Contains(t, w.Read(w.SessionFile(id, "messages.jsonl")), `"Done with `+name+`"`)
		if got, want := index[session.KeyOf(id)], w.Path(fmt.Sprint("~/project", i/2)); got != want {
			t.Errorf("the index has %q for %q", got, want)
		}
		if usage.Sessions[id].Requests != 1 || usage.Models[name+":"+llmtest.Model].Requests != 1 {
			t.Errorf("the usage of %s was lost: %+v", name, usage)
		}
		if p := cfg.Provider(name); p == nil {
			t.Errorf("the provider %s was lost", name)
		} else if key, _, err := vault.New(w.CellHome, "").Get(p.Key); key != "dummy-"+name {
			t.Errorf("the key of %s is %q: %v", name, key, err)
		}
	}
}
