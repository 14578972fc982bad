package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"cell/dev/celltest"
	"cell/internal/chat"
	"cell/internal/model/llm/llmtest"
	"cell/internal/state/config"
)

// firstRun is cell with an empty data folder, in a narrow window.
type firstRun struct {
	*celltest.Terminal
	world *celltest.World
	seen  int // bytes of output
}

func startFirstRun(t *testing.T, server llmtest.Options, args ...string) *firstRun {
	t.Helper()
	w := celltest.New(t, llmtest.Always(llmtest.Say("Good day.")), celltest.NoConfig(), celltest.Serving(server))
	return &firstRun{Terminal: w.LaunchOnTerminal(w.Command(args...), 40, 24), world: w}
}

func (r *firstRun) await(text string) { r.seen = r.WaitBytes(r.seen, text) }

func (r *firstRun) answer(question, answer string) {
	r.await(question)
	r.Enter(answer)
}

func (r *firstRun) url() string { return r.world.Server.Base(llmtest.Chat) }

func (r *firstRun) settings(t *testing.T) *config.Config {
	t.Helper()
	r.WaitPrompt()
	cfg, _, err := config.Load(r.world.CellHome)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// commands answers the last question, which only a machine with a jail is asked.
func (r *firstRun) commands(t *testing.T, keys string) {
	t.Helper()
	const question, noJail = "Commands [1]: ", "cell will ask before"
	r.Until("the last question", func() bool { return strings.Contains(r.Stdout(), question) || strings.Contains(r.Stdout(), noJail) })
	if strings.Contains(r.Stdout(), noJail) {
		celltest.Unavailable(t, "this machine has no jail")
	}
	r.Type(keys)
}

func TestSetupMendsBadAnswers(t *testing.T) {
	t.Parallel()
	const key = "sk-dummy-right"
	models := []string{"odd\x1b]0;title\a\nname"}
	for i := range 40 {
		models = append(models, fmt.Sprint("acme/Coder-", i))
	}
	r := startFirstRun(t, llmtest.Options{Key: key, Models: models})
	r.answer("Service [1]: ", "99")
	r.answer("Service [1]: ", "16")
	r.answer("URL: ", "")
	r.answer("URL: ", "ftp://localhost")
	r.answer("URL: ", r.url())
	r.answer("Key (hidden): ", "sk-dummy-wrong")
	r.await("401")
	r.answer("What now [1]: ", "3")
	r.answer("Key (hidden): ", " "+key+"x\x7f ")
	r.await("26 more")
	r.answer("Model [1]: ", "nothing like it")
	r.answer("Model [1]: ", "coder 39")
	r.answer("Model [1]: ", "")
	if r.world.Exists("~/.cell/config.json") {
		t.Error("settings were saved before the last answer")
	}
	r.commands(t, "\r")

	if cfg := r.settings(t); cfg.CurrentModel != "acme/Coder-39" || cfg.Mode != chat.Auto || cfg.Autoallow {
		t.Errorf("saved the model %q, mode %s and autoallow %t", cfg.CurrentModel, cfg.Mode, cfg.Autoallow)
	}
	celltest.Contains(t, r.Stdout(), r.world.CellHome)
	celltest.Lacks(t, r.Stdout()+r.world.Read("~/.cell/config.json"), "sk-dummy", "\x1b]0;title")
	r.world.Run("-p", "Hello.").WantAnswer("Good day.") // so the key was stored
}

func TestSetupTakesAPortAndLeavesTypingAhead(t *testing.T) {
	t.Parallel()
	r := startFirstRun(t, llmtest.Options{})
	r.answer("Service [1]: ", "Ollama")
	r.answer("URL [http://localhost:11434/v1]: ", "70000")
	port := r.world.Server.URL[strings.LastIndexByte(r.world.Server.URL, ':')+1:]
	r.answer("11434/v1]: ", port)
	r.answer("Key (hidden): ", "")
	r.answer("Model [1]: ", "")
	r.commands(t, "2\rahead")
	r.WaitRow("> ahead", 7)
	r.Type("\x15")
	if cfg := r.settings(t); cfg.Autoallow || cfg.Current().Name != "ollama" || cfg.Current().Base != "http://localhost:"+port+"/v1" {
		t.Errorf("saved autoallow %t and %+v", cfg.Autoallow, cfg.Current())
	}
}

func TestSetupWithoutAList(t *testing.T) {
	t.Parallel()
	r := startFirstRun(t, llmtest.Options{Key: "sk-dummy"})
	r.answer("Service [1]: ", r.url())
	r.answer("Key (hidden): ", "")
	r.answer("What now [1]: ", "2")
	r.answer("/v1]: ", r.url()+"/other")
	r.answer("What now [1]: ", "4")
	r.answer("Model: ", "unlisted")
	r.commands(t, "2\r")
	if cfg := r.settings(t); cfg.CurrentModel != "unlisted" || cfg.Current().Base != r.url()+"/other" {
		t.Errorf("saved the model %q of %+v", cfg.CurrentModel, cfg.Current())
	}
}

func TestSetupDoesNotAskForAModeThatWasGiven(t *testing.T) {
	t.Parallel()
	r := startFirstRun(t, llmtest.Options{}, "--sandbox", "auto")
	r.answer("Service [1]: ", r.url())
	r.answer("Key (hidden): ", "")
	r.answer("Model [1]: ", "")
	if mode := r.settings(t).Mode; mode != chat.Auto {
		t.Errorf("saved the mode %s", mode)
	}
}

func TestLeavingSetupSavesNothing(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*firstRun){
		"Ctrl+D":  func(r *firstRun) { r.Type("\x04") },
		"Ctrl+C":  func(r *firstRun) { r.Type("\x03") },
		"SIGTERM": func(r *firstRun) { r.Signal(syscall.SIGTERM) },
	} {
		for _, at := range []string{"Key (hidden): ", "Model [1]: "} {
			t.Run(name+" at "+at, func(t *testing.T) {
				t.Parallel()
				r := startFirstRun(t, llmtest.Options{})
				r.answer("Service [1]: ", r.url())
				if at != "Key (hidden): " {
					r.answer("Key (hidden): ", "sk-dummy")
				}
				r.await(at)
				leave(r)
				if run := r.Wait(); run.Code <= 0 {
					t.Errorf("want an orderly failure, but %s", run)
				}
				r.WantSane()
				if r.world.Exists("~/.cell/config.json") || r.world.Exists("~/.cell/.crypt") {
					t.Error("something was saved")
				}
			})
		}
	}
}
