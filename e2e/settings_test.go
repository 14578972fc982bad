package e2e

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"cell/dev/celltest"
	"cell/dev/celltest/platform"
	"cell/internal/model/llm/llmtest"
)

const configFile = "~/.cell/config.json"

func TestSettingUpFromFlags(t *testing.T) {
	t.Parallel()
	const key = "dummy-key-123"
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")), celltest.NoConfig(), celltest.Serving(llmtest.Options{Key: key}))
	w.Run("-p", "hi").WantCode(1).WantStderr("cell --provider")

	base := w.Server.Base(llmtest.Chat) + "/chat/completions"
	w.Run("--base", base, "--key", key, "--no-save", "-p", "hi").WantAnswer("ok")
	if w.Exists(configFile) || w.Exists("~/.cell/.crypt") {
		t.Error("--no-save saved")
	}
	w.Pipe(key+"\nhello", "--base", base, "--key", "-", "--sandbox", "read-only", "--system", "Be terse.").WantAnswer("ok")
	celltest.Contains(t, w.LastRequest().System+w.LastRequest().Text(), "Be terse.", "read-only", "hello")

	w.Run("-p", "hi").WantAnswer("ok")
	celltest.Lacks(t, w.LastRequest().System, "Be terse.", "read-only")

	_ = filepath.WalkDir(w.CellHome, func(path string, entry fs.DirEntry, _ error) error {
		if info, _ := entry.Info(); platform.Has(platform.FileModes) && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		if !entry.IsDir() && strings.Contains(w.Read(path), key) {
			t.Errorf("%s holds the key", path)
		}
		return nil
	})
}

func TestAKeyInTheEnvironmentIsEnough(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("exec", `{"cmd":"env"}`), llmtest.Say("ok")),
		celltest.NoConfig(), celltest.Serving(llmtest.Options{Key: "dummy-key"}))
	w.Setenv("ANTHROPIC_API_KEY", "dummy-key")
	w.Setenv("ANTHROPIC_BASE_URL", w.Server.Base(llmtest.Anthropic))
	w.Run("-p", "hi", "--yes").WantAnswer("ok")
	celltest.Contains(t, w.LastRequest().LastResult(), "PATH=")
	celltest.Lacks(t, w.LastRequest().LastResult(), "dummy-key")
}

func TestLeavingAProviderFromTheEnvironmentDropsItsModel(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"openai": "chosen", "local": "scripted"} {
		w := celltest.New(t, llmtest.Always(llmtest.Say("ok")), celltest.NoConfig(), celltest.Serving(llmtest.Options{Models: []string{"scripted"}}))
		base := w.Server.Base(llmtest.Chat)
		w.Setenv("OPENAI_API_KEY", "dummy-key")
		w.Setenv("OPENAI_BASE_URL", base)
		w.Run("--model", "chosen").WantCode(0)
		w.Run("--provider", name, "--base", base).WantCode(0)
		w.Run("-p", "hi").WantAnswer("ok")
		if got := w.LastRequest().Model; got != want {
			t.Errorf("%s was asked for %s, want %s", name, got, want)
		}
	}
}

func TestHandEditedConfig(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Always(llmtest.Say("ok")))
	members := strings.Trim(w.Read(configFile), "{}")

	w.Write(configFile, "{\n"+members+",\n}")
	w.Run("-p", "hi").WantAnswer("ok")

	broken := "{\n" + members + ",\n\"tools\": true\n"
	w.Write(configFile, broken)
	w.Run("-p", "hi", "--model", "other").WantCode(1).WantStderr("config.json:4")
	w.WantFile(configFile, broken)
}

func TestLogAndUsage(t *testing.T) {
	t.Parallel()
	w := celltest.New(t, llmtest.Sequence(llmtest.Call("ls", `{}`), llmtest.Say("ok")))
	w.Run("-p", "hi", "--verbose").WantAnswer("ok").WantStderr("round=2 model=test:scripted")
	celltest.Contains(t, w.Read("~/.cell/logs/cell.log"), "INFO  [llm  ] round=1 model=test:scripted ctx_msgs=2 tok_in=", "tools=1 attempts=1")
	celltest.Contains(t, strings.Join(strings.Fields(w.Read("~/.cell/usages.json")), ""), w.Session(), `"test:scripted":{`, `"requests":2`)

	w.Run("-p", "/think high").WantCode(0)
	w.Run("-p", "/autoallow on").WantCode(0)
	celltest.Contains(t, w.Read("~/.cell/logs/cell.log"), "[boot ] pid=", "[user ] message bytes=2",
		"[think] level=high", "[sandbox] mode=full-access autoallow=true")
}
